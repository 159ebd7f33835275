"""What a fix corrects on its own frame, and so should correct on others.

Any two trackers disagree along the outline, where the old masks are often the finer ones. Only
differences that reach well away from the other mask count, and only those of the user's kind.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from deva_ftio.core import binary_masks
from deva_ftio.core.boxes import Patch, box_around
from deva_ftio.core.label_map import LabelMap, Mask

_OUTLINE = 1 / 120  # of the frame's shorter side: 4 pixels at 480p
_LEAST_OUTLINE = 2  # pixels
_LEAST_CHANGE = 0.02  # of the pixels in either mask
_COMPARABLE = 0.25  # of the change that the user made
_SAME_OBJECT = 0.5  # the IoU under which nothing of the old mask is worth keeping


class _Difference(NamedTuple):
    added: Patch
    removed: Patch
    added_share: float  # of the pixels in either mask
    removed_share: float


@dataclass(frozen=True)
class Correction:
    adds: bool
    removes: bool
    least_share: float

    @classmethod
    def between(cls, old: LabelMap, new: LabelMap) -> "Correction | None":
        """None if the user only touched up the outline. `new` must not be empty."""
        difference = _difference(old, new)
        comparable = _COMPARABLE * (difference.added_share + difference.removed_share)
        if not comparable:
            return None
        return cls(
            adds=difference.added_share >= comparable,
            removes=difference.removed_share >= comparable,
            least_share=max(_LEAST_CHANGE, comparable),
        )

    def applied(self, old: LabelMap, new: LabelMap) -> LabelMap | None:
        """`old`, corrected from a `new` mask that is not empty; None if it lacks this mistake."""
        difference = _difference(old, new)
        share = self.adds * difference.added_share + self.removes * difference.removed_share
        if share < self.least_share:
            return None
        if binary_masks.iou(old, new) < _SAME_OBJECT:
            return new
        mask = old.painted(*difference.added, 1) if self.adds else old
        return mask.painted(*difference.removed, 0) if self.removes else mask


def _difference(old: LabelMap, new: LabelMap) -> _Difference:
    box = box_around(binary_masks.union(old, new), [1])
    before, after = old.mask_of(1, box), new.mask_of(1, box)
    reach = max(_LEAST_OUTLINE, round(_OUTLINE * min(old.shape)))
    added, removed = _beyond(after, before, reach), _beyond(before, after, reach)
    either = np.count_nonzero(before | after)
    shares = (np.count_nonzero(part) / either for part in (added, removed))
    return _Difference(Patch(box, added), Patch(box, removed), *shares)


def _beyond(mask: Mask, other: Mask, reach: int) -> Mask:
    """The parts of `mask` outside `other` that stand out from it by more than `reach` pixels."""
    far = mask & ~_grown(other, reach)
    return mask & ~other & _grown(far, reach + 1)


def _grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).astype(bool)
