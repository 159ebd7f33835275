"""The annotations that a result is scored against."""

from dataclasses import dataclass
from typing import Literal

from deva_ftio.core.tracks import Tracks

Task = Literal["unsupervised", "semi-supervised"]


@dataclass(frozen=True)
class Truth:
    """Annotations of some or all frames of a video, at the input's size."""

    tracks: Tracks  # a label map for each annotated frame
    frame_indices: tuple[int, ...]  # the frames that those are
    objects: dict[int, int]  # for each id that is scored, its label in `tracks`
    void: int | None = None  # the label of pixels that are not to be judged
