"""The boxes from which a track may start, most promising first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from deva_ftio.networks.detector.detections import Floats
from deva_ftio.sources.sam2.key_frames import KeyFrame
from deva_ftio.sources.sam2.observations import mean_speed, motion_weight, prominence

_MOVING_SCORE = 0.5  # a region that moves counts as an unsure detection
_CUT_OFF = 0.7  # for each side at the picture's edge: a whole view is a better start
_LEAST_SHARE = 1 / 4000  # of the picture; SAM cannot outline less


@dataclass(frozen=True, eq=False)
class Seed:
    key: KeyFrame
    box: Floats
    score: float
    class_id: int | None  # None for a region that moves
    saliency: float

    @property
    def priority(self) -> float:
        return self.saliency * self.score**4


def seeds_of(keys: Sequence[KeyFrame]) -> list[Seed]:
    return sorted((seed for key in keys for seed in _seeds(key)), key=lambda seed: -seed.priority)


def _seeds(key: KeyFrame) -> Iterator[Seed]:
    found = key.detections
    boxes = [*found.boxes, *key.moving]
    scores = [*found.scores.tolist(), *[_MOVING_SCORE] * len(key.moving)]
    classes = [*found.probabilities.argmax(axis=1).tolist(), *[None] * len(key.moving)]
    for box, score, class_id in zip(boxes, scores, classes, strict=True):
        corners = box.reshape(2, 2) / key.shape[::-1]
        if (corners[1] - corners[0]).prod() >= _LEAST_SHARE:
            yield Seed(key, box, score, class_id, _saliency(corners, key))


def _saliency(corners: Floats, key: KeyFrame) -> float:
    """A guess from the box alone, whose `corners` are between 0 and 1."""
    (left, top), (right, bottom) = np.rint(corners * key.speeds.shape[::-1]).astype(int)
    speed = mean_speed(key.speeds[top:bottom, left:right])
    sides_cut_off = int((np.abs(corners - 0.5) > 0.49).sum())
    share, (x, y) = (corners[1] - corners[0]).prod(), corners.mean(axis=0)
    return prominence(share, (x, y)) * motion_weight(speed) * _CUT_OFF**sides_cut_off
