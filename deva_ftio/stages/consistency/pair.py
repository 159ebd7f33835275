"""One object in two adjacent frames, which is what refinement and correction look at."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.core.pictures import Picture
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.consistency.footage import Box, Footage

_MARGIN = 48  # pixels at 480p around both masks: how far the object may have moved


@dataclass(frozen=True)
class Frame:
    index: int
    runs: LabelMap  # as it was when this step began
    areas: Labels  # by label; kept up to date, as `labels` is

    @cached_property
    def labels(self) -> Labels:
        return self.runs.to_array()


@dataclass(frozen=True)
class Pair:
    """`donor` holds the larger mask, L in the paper, and `target` the smaller, S.

    All masks and pictures here are cut to `box`.
    """

    label: int
    donor: Frame
    target: Frame
    footage: Footage
    selected: Tracks  # before any repair

    @cached_property
    def box(self) -> Box:
        boxes = [frame.runs.regions.of([self.label]).boxes for frame in (self.donor, self.target)]
        return enclosing(np.concatenate(boxes), self.footage.scaled(_MARGIN), self.footage.shape)

    @cached_property
    def shift(self) -> tuple[int, int]:
        """Right and down, from the donor's centroid to the target's; none if that is empty."""
        if self.has_vanished:
            return 0, 0
        start, end = (
            f.runs.regions.of([self.label]).centroids[0] for f in (self.donor, self.target)
        )
        return round(float(end[0] - start[0])), round(float(end[1] - start[1]))

    @cached_property
    def larger(self) -> Mask:
        return self.donor.labels[self.box] == self.label

    @cached_property
    def smaller(self) -> Mask:
        return self.target.labels[self.box] == self.label

    @property
    def larger_area(self) -> int:
        return int(self.donor.areas[self.label])

    @property
    def has_vanished(self) -> bool:
        return not self.target.areas[self.label]

    def picture(self, frame: Frame) -> Picture:
        return self.footage.picture(frame.index)[self.box]

    @cached_property
    def missing(self) -> Mask:
        """What the target lacks of the donor's mask, projected by the flow (equation 8)."""
        return self.project(self.larger.view(np.uint8)).view(bool) & ~self.smaller

    def project(self, image: np.ndarray) -> np.ndarray:
        """`image`, which is in the donor's frame, moved to the target's."""
        return cv2.remap(image, self._origins, None, cv2.INTER_NEAREST)

    @cached_property
    def _origins(self) -> np.ndarray:
        return self.footage.destinations(self.target.index, self.donor.index, self.box)


def enclosing(boxes: Labels, margin: int, shape: tuple[int, int]) -> Box:
    left, top, _, _ = boxes.min(axis=0).tolist()
    _, _, right, bottom = boxes.max(axis=0).tolist()
    return (
        slice(max(0, top - margin), min(shape[0], bottom + margin)),
        slice(max(0, left - margin), min(shape[1], right + margin)),
    )
