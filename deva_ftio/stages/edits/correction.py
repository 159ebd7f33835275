"""Following the mistake that a fix corrects, from its own frame to the next.

Any two trackers disagree here and there, and the old masks are often the finer ones. So a
difference counts only if it reaches well beyond the outline, and lies where the mistake last was.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from deva_ftio.core import binary_masks
from deva_ftio.core.boxes import Box, box_around
from deva_ftio.core.label_map import LabelMap, Mask
from deva_ftio.stages.edits.outlines import grown, outline_width

_LEAST_CHANGE = 0.02  # of the pixels in either mask
_COMPARABLE = 0.25  # of the change that the user made
_SAME_OBJECT = 0.5  # the IoU under which nothing of the old mask is worth keeping
_SLACK = 2  # times the outline: how far a mistake may stray, besides moving with the object


@dataclass(frozen=True)
class Correction:
    """What was changed on one frame."""

    mask: LabelMap  # the result
    added: LabelMap
    removed: LabelMap
    least_share: float  # of the pixels in either mask: a smaller change is not this mistake

    @classmethod
    def made_by_user(cls, old: LabelMap, new: LabelMap) -> "Correction | None":
        """None if they only touched up the outline. `new` must not be empty."""
        box = box_around(binary_masks.union(old, new), [1])
        added, removed = _beyond(new, old, box), _beyond(old, new, box)
        if not (share := _share(added | removed, old, new)):
            return None
        least_share = max(_LEAST_CHANGE, _COMPARABLE * share)
        return cls(new, _as_runs(added, box, new), _as_runs(removed, box, new), least_share)

    def carried_to(self, old: LabelMap, new: LabelMap) -> "Correction | None":
        """On a frame where the tracker gave `new`, not empty; None if `old` lacks the mistake."""
        moved = np.abs(new.regions.centroids - self.mask.regions.centroids).max()
        slack = _SLACK * outline_width(old.shape) + int(moved)
        box = box_around(binary_masks.union(old, new), [1], slack)
        added, removed = _beyond(new, old, box), _beyond(old, new, box)
        if binary_masks.iou(old, new) < _SAME_OBJECT:
            mask = new
        else:
            added = _pieces_near(added, self.added.mask_of(1, box), slack)
            removed = _pieces_near(removed, self.removed.mask_of(1, box), slack)
            mask = old.painted(box, added, 1).painted(box, removed, 0)
        if _share(added | removed, old, new) < self.least_share:
            return None
        return replace(
            self, mask=mask, added=_as_runs(added, box, new), removed=_as_runs(removed, box, new)
        )


def _beyond(mask: LabelMap, other: LabelMap, box: Box) -> Mask:
    """The parts of `mask` outside `other` that stand out from its outline."""
    inside, others, reach = mask.mask_of(1, box), other.mask_of(1, box), outline_width(mask.shape)
    far = inside & ~grown(others, reach)
    return inside & ~others & grown(far, reach + 1)


def _pieces_near(mask: Mask, place: Mask, pixels: int) -> Mask:
    _, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return np.isin(pieces, pieces[mask & grown(place, pixels)])


def _share(change: Mask, old: LabelMap, new: LabelMap) -> float:
    return np.count_nonzero(change) / binary_masks.area(binary_masks.union(old, new))


def _as_runs(mask: Mask, box: Box, like: LabelMap) -> LabelMap:
    return binary_masks.empty(like.shape).painted(box, mask, 1)
