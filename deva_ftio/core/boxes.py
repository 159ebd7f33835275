"""Boxes in a frame, as the slices that cut them out."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from deva_ftio.core.label_map import Box, LabelMap, Labels, Mask, Shape

__all__ = [
    "Box",
    "Patch",
    "box_around",
    "box_of_mask",
    "corners_of",
    "enclosing",
    "shifted",
    "within",
]


class Patch(NamedTuple):
    """A mask, cut to a box."""

    box: Box
    mask: Mask

    @classmethod
    def around(cls, mask: Mask) -> "Patch | None":
        """None for an empty mask."""
        box = box_of_mask(mask)
        return cls(box, mask[box]) if box[0].stop else None


def enclosing(corners: ArrayLike, shape: Shape, margin: int = 0) -> Box:
    """The box around rows of left, top, right and bottom, widened by `margin` inside the frame."""
    lefts, tops, rights, bottoms = np.reshape(corners, (-1, 4)).T.tolist()
    return (
        slice(max(0, min(tops) - margin), min(shape[0], max(bottoms) + margin)),
        slice(max(0, min(lefts) - margin), min(shape[1], max(rights) + margin)),
    )


def box_around(runs: LabelMap, labels: Sequence[int] | Labels, margin: int = 0) -> Box:
    """At least one of `labels` must be in the frame."""
    return enclosing(runs.regions.of(labels).boxes, runs.shape, margin)


def box_of_mask(mask: Mask) -> Box:
    """An empty mask has an empty box."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def corners_of(box: Box) -> tuple[int, int, int, int]:
    """Left, top, right and bottom; the last two are exclusive."""
    rows, columns = box
    return columns.start, rows.start, columns.stop, rows.stop


def shifted(box: Box, right: int, down: int) -> Box:
    rows, columns = box
    return np.s_[rows.start + down : rows.stop + down, columns.start + right : columns.stop + right]


def within(inner: Box, outer: Box) -> Box:
    """`inner`, counted from the top left corner of `outer`."""
    return shifted(inner, -outer[1].start, -outer[0].start)
