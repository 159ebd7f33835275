"""What the detector sees in one frame, and the class that many sightings of an object give."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

CONFIDENT = 0.85  # a score from which a box is nearly always an object
_LEAST_VOTE = 0.8  # the mean probability that a class needs along a track


@dataclass(frozen=True)
class Detections:
    """A row for each box, highest score first."""

    boxes: Floats  # left, top, right, bottom, in pixels
    probabilities: Floats  # (boxes, classes); what a row lacks of 1 is "no object"

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def scores(self) -> Floats:
        """The probability of an object of any class, which holds for unknown kinds as well."""
        return self.probabilities.sum(axis=1)

    def at_least(self, score: float) -> "Detections":
        rows = self.scores >= score
        return Detections(self.boxes[rows], self.probabilities[rows])


def sure_class(votes: Floats) -> int | None:
    """The class of an object's mean `Detections.probabilities`, or None if that is unsure."""
    best = int(np.argmax(votes))
    return best if votes[best] >= _LEAST_VOTE else None


def box_intersections(first: Floats, second: Floats) -> Floats:
    """`[i, j]` is the area that box i of `first` shares with box j of `second`."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:], second[:, 2:])
    return np.maximum(high - low, 0).prod(axis=2)


def box_areas(boxes: Floats) -> Floats:
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def box_ious(first: Floats, second: Floats) -> Floats:
    shared = box_intersections(first, second)
    unions = box_areas(first)[:, None] + box_areas(second) - shared
    return np.asarray(shared / np.maximum(unions, 1), np.float32)
