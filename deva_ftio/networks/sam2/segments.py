"""An object's mask on one frame, held as a patch of logits that can be drawn at any size."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.boxes import box_of_mask, corners_of, enclosing
from deva_ftio.core.label_map import Labels, Mask, Shape
from deva_ftio.networks.sam2.bounds import (
    Bounds,
    area_of,
    bounds_of,
    intersects,
    located,
    placed,
    shape_of,
    slices_of,
    whole_pixels,
)

Logits = NDArray[np.float32]

LIMIT = 8.0  # logits are clipped to this, and are its negative outside the patch
_STEPS = 127 / LIMIT  # stored values for each unit of logit
_BORDER = 2  # cells kept around the mask, over which its logits fall


@dataclass(frozen=True, eq=False)
class Segment:
    """`patch` covers `bounds` of a picture of `shape`, and is empty if the object is absent."""

    shape: Shape
    patch: NDArray[np.int8]
    bounds: Bounds
    confidence: float  # SAM's estimate of the mask's IoU

    @classmethod
    def absent(cls, shape: Shape) -> "Segment":
        return cls(shape, np.zeros((0, 0), np.int8), (0, 0, 0, 0), 0.0)

    @classmethod
    def from_logits(
        cls, logits: Logits, bounds: Bounds, shape: Shape, confidence: float
    ) -> "Segment":
        """Keep the part of `logits`, which cover `bounds`, that holds the mask."""
        stored = np.rint(logits.clip(-LIMIT, LIMIT) * _STEPS).astype(np.int8)
        if stored.max() <= 0:
            return cls.absent(shape)
        box = enclosing(corners_of(box_of_mask(stored > 0)), stored.shape, _BORDER)
        kept = placed(corners_of(box), stored.shape, bounds)
        return cls(shape, stored[box].copy(), kept, confidence)

    @classmethod
    def from_mask(cls, mask: Mask) -> "Segment":
        height, width = mask.shape
        logits = np.where(mask, np.float32(LIMIT), np.float32(-LIMIT))
        return cls.from_logits(logits, (0, 0, width, height), (height, width), 1.0)

    @property
    def is_empty(self) -> bool:
        return not self.patch.size

    @cached_property
    def area(self) -> float:
        """In the picture's pixels, as measured on the patch."""
        return 0.0 if self.is_empty else area_of(self.bounds) * float(np.mean(self.patch > 0))

    @cached_property
    def box(self) -> Bounds | None:
        if self.is_empty:
            return None
        return placed(corners_of(box_of_mask(self.patch > 0)), self.patch.shape, self.bounds)

    @property
    def stability(self) -> float:
        """The IoU of the masks at thresholds just above and below 0. Speckle lowers it."""
        return int(np.sum(self.patch > 0)) / max(int(np.sum(self.patch >= 0)), 1)

    def logits(self, bounds: Bounds, shape: Shape) -> Logits:
        """The logits over `bounds` of the picture, as an array of `shape`."""
        result = np.full(shape, -LIMIT, np.float32)
        left, top, right, bottom = whole_pixels(located(self.bounds, bounds, shape), shape)
        if self.is_empty or left >= right or top >= bottom:
            return result
        covered = placed((left, top, right, bottom), shape, bounds)
        x, y, x_end, y_end = located(covered, self.bounds, self.patch.shape)
        x_step, y_step = (x_end - x) / (right - left), (y_end - y) / (bottom - top)
        to_patch = [[x_step, 0, x + (x_step - 1) / 2], [0, y_step, y + (y_step - 1) / 2]]
        result[top:bottom, left:right] = cv2.warpAffine(
            self.patch / np.float32(_STEPS),
            np.array(to_patch),
            (right - left, bottom - top),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return result

    def mask(self, shape: Shape | None = None) -> Mask:
        """The whole picture's mask, at its own size or at `shape`."""
        return self.logits(bounds_of(self.shape), shape or self.shape) > 0

    def contains(self, x: float, y: float) -> bool:
        return bool(self.logits((x, y, x + 1, y + 1), (1, 1))[0, 0] > 0)

    def overlap(self, other: "Segment") -> float:
        """The pixels in both masks, as measured on the smaller one's patch."""
        small, large = sorted((self, other), key=lambda one: one.area)
        if small.is_empty or not intersects(small.bounds, large.bounds):
            return 0.0
        is_shared = (small.patch > 0) & (large.logits(small.bounds, small.patch.shape) > 0)
        return area_of(small.bounds) * float(is_shared.mean())

    def iou(self, other: "Segment") -> float:
        """0 if both are empty."""
        shared = self.overlap(other)
        return shared / (self.area + other.area - shared) if shared else 0.0


def smallest_first(segments: Mapping[int, Segment]) -> dict[int, Segment]:
    """Front to back: SAM readily takes a rider for part of the mount, and seldom the reverse."""
    return dict(sorted(segments.items(), key=lambda item: item[1].area))


def paint(segments: Mapping[int, Segment], shape: Shape) -> Labels:
    """The masks as one label map. Where they overlap, the earlier one shows."""
    labels = np.zeros(shape, np.min_scalar_type(max(segments, default=0)))
    for label, segment in reversed(list(segments.items())):
        if not segment.is_empty:
            box = whole_pixels(segment.bounds, shape)
            labels[slices_of(box)][segment.logits(box, shape_of(box)) > 0] = label
    return labels
