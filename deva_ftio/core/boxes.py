"""The part of a frame that some objects are in."""

from collections.abc import Sequence

import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels

Box = tuple[slice, slice]  # rows, columns


def box_around(runs: LabelMap, labels: Sequence[int] | Labels) -> Box:
    """At least one of `labels` must be in the frame."""
    boxes = runs.regions.of(labels).boxes
    left, top, _, _ = boxes.min(axis=0).tolist()
    _, _, right, bottom = boxes.max(axis=0).tolist()
    return np.s_[top:bottom, left:right]
