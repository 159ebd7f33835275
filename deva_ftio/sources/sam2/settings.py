"""The settings of all that runs SAM 2."""

from typing import Annotated, Literal

from msgspec import Meta

from deva_ftio.settings import Count, Natural, Settings, Share

RecentFrames = Annotated[int, Meta(ge=1, le=6)]  # SAM 2 was trained with 6


class NetworkSettings(Settings, frozen=True):
    weights: Annotated[str, Meta(min_length=1)] = "facebook/sam2.1-hiera-tiny"  # or a folder
    image_size: Annotated[int, Meta(ge=128, le=2048, multiple_of=32)] = 1024  # as SAM 2 sees it


class DetectorSettings(NetworkSettings, frozen=True):
    prompts: Count = 96  # the most points that are tried on a picture
    min_quality: Share = 0.7  # SAM's own estimate of a mask's IoU
    min_stability: Share = 0.85  # IoU of the mask cut at logits 1 and -1


class Sam2Settings(DetectorSettings, frozen=True, tag_field="name", tag="sam2"):
    tracker: Literal["auto", "flow", "memory"] = "auto"  # auto is flow on a CPU, else memory
    key_interval: Count = 5
    patience: Natural = 3  # key frames in a row on which an object may go undetected
    recent_frames: RecentFrames = 2


class RetrackSettings(NetworkSettings, frozen=True):
    objects: Count = 5  # how many of the best are tracked again
    recent_frames: RecentFrames = 2
