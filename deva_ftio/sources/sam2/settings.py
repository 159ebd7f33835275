"""The overrides of `source=sam2`."""

from typing import Literal

from deva_ftio.core.settings import Count, Natural
from deva_ftio.networks.sam2.settings import DetectorSettings, RecentFrames


class Sam2Settings(DetectorSettings, frozen=True, tag_field="name", tag="sam2"):
    tracker: Literal["auto", "flow", "memory"] = "auto"
    key_interval: Count = 5
    patience: Natural = 3  # key frames in a row on which an object may go undetected
    recent_frames: RecentFrames = 2
