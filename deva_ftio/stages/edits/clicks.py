"""Correcting a mask with clicks: a point adds what lies under it, and an excluded one removes it.

SAM takes a mask only as a faint hint. Asked for the mask and a click together, it mostly answers
with the clicked part alone, so it is asked for the parts, and they are combined here.
"""

from typing import TYPE_CHECKING

import numpy as np

from deva_ftio.core.edits import Marks, Point
from deva_ftio.core.label_map import Mask
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.stages.edits.outlines import grown, outline_width

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

_APART = 4  # outline widths between a mask and what is no part of it
_MOST_REMOVED = 0.7  # of the mask, by one click, unless a point shows what is to stay


def corrected(tracker: "Tracker", old: Mask, marks: Marks) -> Mask:
    mask = old
    if marks.points:
        prompt = Prompt(marks.frame, points=marks.points, exclude=marks.exclude, mask=old)
        clicked = tracker.segment(prompt).mask()
        mask = clicked if _is_another_object(clicked, old) else old | clicked
    for point in marks.exclude:
        if _holds(mask, point):
            mask = _without(mask, _thing_at(tracker, point, mask, marks))
    return mask


def _is_another_object(clicked: Mask, old: Mask) -> bool:
    """As when the track has jumped to a neighbour, and the user clicks on the right one."""
    is_near = (grown(clicked, _APART * outline_width(old.shape)) & old).any()
    return not is_near and bool(2 * clicked.sum() > old.sum())


def _thing_at(tracker: "Tracker", point: Point, mask: Mask, marks: Marks) -> Mask:
    """The best of SAM's answers that is not the object itself, or else the smallest."""

    def is_the_object(thing: Mask) -> bool:
        if marks.points:
            return any(_holds(thing, kept) for kept in marks.points)
        return bool((thing & mask).sum() > _MOST_REMOVED * mask.sum())

    (answers,) = tracker.candidates([Prompt(marks.frame, points=[point])])
    things = [answer.mask() for answer in answers]
    return next((one for one in things if not is_the_object(one)), min(things, key=np.sum))


def _without(mask: Mask, thing: Mask) -> Mask:
    """Also without the thin rim that is left where the two outlines differ."""
    width, rest = outline_width(mask.shape), mask & ~thing
    solid = grown(~grown(~rest, width // 2), width // 2)
    return rest & (solid | ~grown(thing, width))


def _holds(mask: Mask, point: Point) -> bool:
    x, y = point
    return bool(mask[int(y), int(x)])
