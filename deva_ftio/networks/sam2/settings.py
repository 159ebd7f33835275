"""The settings of all that runs SAM 2."""

from typing import Annotated, Literal

from msgspec import Meta

from deva_ftio.core.settings import Count, Proportion, Settings

ImageSize = Annotated[int, Meta(ge=128, le=2048, multiple_of=32)]
RecentFrames = Annotated[int, Meta(ge=1, le=6)]  # in an object's memory; SAM 2's own has 6
Stride = Annotated[int, Meta(ge=1, le=8)]


class NetworkSettings(Settings, frozen=True):
    # SAM 2.1, by its name on the Hugging Face hub or as a folder
    weights: Annotated[str, Meta(min_length=1)] = "facebook/sam2.1-hiera-tiny"
    # the side of the square in which SAM 2 sees a whole frame; auto is 1024 with CUDA, else less
    image_size: ImageSize | Literal["auto"] = "auto"


class DetectorSettings(NetworkSettings, frozen=True):
    # points tried on each frame; auto is 80 on a CPU and 320 on a GPU
    prompts: Annotated[int, Meta(ge=1, le=1024)] | Literal["auto"] = "auto"
    min_score: Proportion = 0.25  # of a segment: SAM's estimate of its IoU, times its stability


class TrackerSettings(NetworkSettings, frozen=True):
    recent_frames: RecentFrames = 2  # frames in an object's memory, besides the prompted ones
    # SAM 2 runs on one frame in this many, and optical flow fills in; auto is 1 with CUDA, else 2
    stride: Stride | Literal["auto"] = "auto"
    zoom: bool = True  # track objects in magnified crops, which gives finer masks
    # a crop has the pixels of a square of this side; auto is 7/8 of image_size
    crop_size: ImageSize | Literal["auto"] = "auto"


class RetrackSettings(TrackerSettings, frozen=True):
    objects: Count = 3  # how many of the best objects are tracked again
