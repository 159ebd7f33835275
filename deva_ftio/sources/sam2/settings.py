"""The overrides of `source=sam2`."""

from typing import Literal

from deva_ftio.networks.sam2.settings import ImageSize, TrackerSettings


class Sam2Settings(TrackerSettings, frozen=True, tag_field="name", tag="sam2"):
    """The tracker's settings. Those of the detector are under `detector`."""

    # a subject's crop has the pixels of a square of this side; auto is 576 on a CPU, 1024 with CUDA
    crop_size: ImageSize | Literal["auto"] = "auto"


def fine_crop_size(image_size: int) -> int:
    """An eighth more than the whole frame's side, up to the size that SAM 2 was trained on."""
    return min(image_size * 9 // 8 // 32 * 32, max(image_size, 1024))
