"""The overrides under `detector`."""

from typing import Annotated

from msgspec import Meta

from deva_ftio.core.settings import Count, Settings


class DetectorSettings(Settings, frozen=True):
    # Any object detector that transformers loads: a name on the Hugging Face hub, or a folder.
    weights: Annotated[str, Meta(min_length=1)] = "facebook/detr-resnet-50"
    # The shorter side of the picture that it sees; raise it for small objects.
    size: Annotated[int, Meta(ge=64, le=2048)] = 480
    key_interval: Count = 6  # frames from one that it looks at to the next
