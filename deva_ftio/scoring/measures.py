"""J and F of every proposal against every object of the truth, in one frame (equation 1)."""

import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import LabelMap, overlaps
from deva_ftio.scoring.boundaries import boundary_of, count_near, tolerance

Table = NDArray[np.float64]


def frame_measures(result: LabelMap, truth: LabelMap, size: tuple[int, int]) -> tuple[Table, Table]:
    """J and F as `[result label, truth label]` tables of `size`; row and column 0 mean nothing."""
    return region_similarity(result, truth, size), boundary_accuracy(result, truth, size)


def region_similarity(result: LabelMap, truth: LabelMap, size: tuple[int, int]) -> Table:
    """J: intersection over union, and 1 where both masks are empty."""
    shared = overlaps(result, truth, size)
    return _ratio(shared, shared.sum(1, keepdims=True) + shared.sum(0) - shared, otherwise=1)


def boundary_accuracy(result: LabelMap, truth: LabelMap, size: tuple[int, int]) -> Table:
    """F: the harmonic mean of the boundaries' precision and recall."""
    ours, theirs = boundary_of(result.to_array()), boundary_of(truth.to_array())
    radius = tolerance(truth.shape)
    our_lengths = np.bincount(ours.labels, minlength=size[0])[:, None]
    their_lengths = np.bincount(theirs.labels, minlength=size[1])
    precision = _ratio(count_near(ours, theirs, radius, size), our_lengths, otherwise=1)
    recall = _ratio(count_near(theirs, ours, radius, size[::-1]).T, their_lengths, otherwise=1)
    return _ratio(2 * precision * recall, precision + recall, otherwise=0)


def _ratio(above: np.ndarray, below: np.ndarray, *, otherwise: float) -> Table:
    return np.divide(above, below, out=np.full(above.shape, float(otherwise)), where=below != 0)
