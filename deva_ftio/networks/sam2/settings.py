"""The settings of all that runs SAM 2."""

from typing import Annotated, Literal

from msgspec import Meta

from deva_ftio.core.settings import Count, Settings, Share

ImageSize = Annotated[int, Meta(ge=128, le=2048, multiple_of=32)]
RecentFrames = Annotated[int, Meta(ge=1, le=6)]  # in an object's memory; SAM 2's own has 6
Stride = Annotated[int, Meta(ge=1, le=8)]


class NetworkSettings(Settings, frozen=True):
    weights: Annotated[str, Meta(min_length=1)] = "facebook/sam2.1-hiera-tiny"  # or a folder
    image_size: ImageSize | Literal["auto"] = "auto"  # the side of the square that SAM 2 sees


class DetectorSettings(NetworkSettings, frozen=True):
    prompts: Annotated[int, Meta(ge=1, le=1024)] | Literal["auto"] = "auto"  # points a picture
    min_score: Share = 0.25  # SAM's estimate of a mask's IoU, times the mask's stability


class TrackerSettings(NetworkSettings, frozen=True):
    recent_frames: RecentFrames = 2
    stride: Stride | Literal["auto"] = "auto"  # optical flow fills in the frames between
    zoom: bool = True  # track small objects in a magnified crop


class RetrackSettings(TrackerSettings, frozen=True):
    objects: Count = 5  # how many of the best are tracked again
