"""Correcting a mask with clicks: a point adds what lies under it, and an excluded one removes it.

SAM takes a mask only as a faint hint. Asked for the mask and a click together, it mostly answers
with the clicked part alone, so it is asked for the parts, and they are combined here.
"""

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

import cv2
import numpy as np

from deva_ftio.core.edits import Marks, Point
from deva_ftio.core.label_map import Mask
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.stages.edits.outlines import grown, outline_width

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

_APART = 4  # outline widths between a mask and what is no part of it


def corrected(tracker: "Tracker", old: Mask, marks: Marks) -> Mask:
    mask = old
    if marks.points:
        prompt = Prompt(marks.frame, points=marks.points, exclude=marks.exclude, mask=old)
        clicked = tracker.segment(prompt).mask()
        mask = clicked if _is_another_object(clicked, old) else old | clicked
    for point in marks.exclude:
        if _holds(mask, point):
            on_object = marks.points or [_core(mask, marks.exclude)]
            unwanted = tracker.segment(Prompt(marks.frame, points=[point], exclude=on_object))
            mask = _without(mask, unwanted.mask())
    return mask


def _is_another_object(clicked: Mask, old: Mask) -> bool:
    """As when the track has jumped to a neighbour, and the user clicks on the right one."""
    is_near = (grown(clicked, _APART * outline_width(old.shape)) & old).any()
    return not is_near and bool(2 * clicked.sum() > old.sum())


def _core(mask: Mask, excluded: Sequence[Point]) -> Point:
    """The point most likely to be on the object: deep inside `mask`, and far from `excluded`."""
    depths = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    rows, columns = mask.nonzero()
    distances = reduce(np.minimum, (np.hypot(columns - x, rows - y) for x, y in excluded))
    best = np.argmax(depths[rows, columns] * distances)
    return float(columns[best]), float(rows[best])


def _without(mask: Mask, thing: Mask) -> Mask:
    """Also without the thin rim that is left where the two outlines differ."""
    width, rest = outline_width(mask.shape), mask & ~thing
    solid = grown(~grown(~rest, width // 2), width // 2)
    return rest & (solid | ~grown(thing, width))


def _holds(mask: Mask, point: Point) -> bool:
    x, y = point
    return bool(mask[int(y), int(x)])
