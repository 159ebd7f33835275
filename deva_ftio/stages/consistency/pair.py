"""One object in two adjacent frames, which is what refinement and correction look at."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from deva_ftio.core.boxes import Box, enclosing
from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.core.pictures import Picture
from deva_ftio.stages.consistency.frames import FrameStore, Planes

_MARGIN = 48  # pixels at 480p around both masks: how far the object may have moved


@dataclass
class Frame:
    index: int
    before: LabelMap  # as it was when this visit to the frame began
    runs: LabelMap  # kept up to date, as `areas` is
    areas: Labels  # by label


class Pair:
    """`donor` holds the larger mask, L in the paper, and `target` the smaller, S.

    All masks and pictures here are cut to `box`. `shift` is right and down, from the donor's
    centroid to the target's.
    """

    def __init__(self, label: int, donor: Frame, target: Frame, frames: FrameStore) -> None:
        self.label, self.donor, self.target, self.frames = label, donor, target, frames
        self.larger_area, self.has_vanished = int(donor.areas[label]), not target.areas[label]
        start, end = (frame.before.regions.of([label]) for frame in (donor, target))
        corners = np.concatenate([start.boxes, end.boxes])
        self.box = enclosing(corners, frames.shape, frames.scaled(_MARGIN))
        right, down = (0, 0) if self.has_vanished else (end.centroids - start.centroids)[0].tolist()
        self.shift: tuple[int, int] = round(right), round(down)

    @cached_property
    def larger(self) -> Mask:
        return self.donor.runs.crop(self.box) == self.label

    @cached_property
    def smaller(self) -> Mask:
        if self.has_vanished:
            return np.zeros_like(self.larger)
        return self.target.runs.crop(self.box) == self.label

    def picture(self, frame: Frame) -> Picture:
        return self.frames.picture(frame.index)[self.box]

    @cached_property
    def missing(self) -> Mask:
        """What the target lacks of the donor's mask, projected by the flow (equation 8)."""
        return self.project(self.larger.view(np.uint8)).view(bool) > self.smaller

    def project(self, image: np.ndarray, part: Box = np.s_[:, :]) -> np.ndarray:
        """`image`, which is in the donor's frame, moved to that `part` of the target's."""
        x, y = self._origins
        return cv2.remap(image, x[part], y[part], cv2.INTER_NEAREST)

    @cached_property
    def _origins(self) -> Planes:
        return self.frames.destinations(self.target.index, self.donor.index, self.box)
