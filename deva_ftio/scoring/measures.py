"""J and F of every proposal against every object of the truth (equation 1)."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels, Mask, Shape
from deva_ftio.core.threads import map_ahead
from deva_ftio.scoring.boundaries import (
    Boundary,
    boundary_of,
    count_near,
    roughly_near,
    tolerance,
)
from deva_ftio.scoring.frame_measures import FrameMeasure, Memo, Values, remembered
from deva_ftio.scoring.segments import Runs, superimpose


class Layer(NamedTuple):
    """Masks that do not overlap. Most videos have one layer of proposals and one of truth."""

    maps: Sequence[LabelMap]
    numbers: Labels  # by label, the number of the proposal or object; 0 leaves it out

    def runs(self, frame: int) -> Runs:
        runs = self.maps[frame]
        return Runs(runs.starts(), self.numbers.take(runs.labels))


class Measure:
    """J or F of all pairs in all frames.

    Either is 1 where both masks are empty and 0 where they are apart, so only the pairs that
    meet are stored. Memory then follows the masks, and not frames × proposals × objects.
    """

    def __init__(self, frames: Sequence[FrameMeasure]) -> None:
        self._frames = frames
        self.has_proposal = np.array([frame.has_proposal for frame in frames])
        self.has_object = np.array([frame.has_object for frame in frames])

    def means(self, counted: Mask) -> Values:
        """`[proposal, object]`: the mean over the frames that are `counted[frame, object]`."""
        lacks_proposal, lacks_object = ~self.has_proposal, counted & ~self.has_object
        sums = (lacks_proposal.T.astype(np.float32) @ lacks_object).astype(np.float64)
        for frame, is_counted in zip(self._frames, counted, strict=True):
            sums[frame.proposals, frame.objects] += frame.values * is_counted[frame.objects]
        return sums / np.maximum(counted.sum(axis=0), 1)

    def by_frame(self, partners: Labels) -> Values:
        """`[frame, object]`: the value of each object with the proposal `partners[object]`."""
        table = (~self.has_proposal[:, partners] & ~self.has_object).astype(np.float64)
        for frame, row in zip(self._frames, table, strict=True):
            matched = partners[frame.objects] == frame.proposals
            row[frame.objects[matched]] = frame.values[matched]
        return table


def measure(
    proposals: Sequence[Layer],
    objects: Sequence[Layer],
    size: tuple[int, int],
    memo: Memo | None = None,
) -> tuple[Measure, Measure]:
    """J and F, for the numbers of proposals and objects below `size`. Number 0 means nothing.

    Results that are measured against one truth can share a `memo` of their frames.
    """
    shape = objects[0].maps[0].shape

    def measure_frame(frame: int) -> list[FrameMeasure]:
        ours, theirs = ([layer.runs(frame) for layer in side] for side in (proposals, objects))

        def measured() -> list[FrameMeasure]:
            return [
                one(ours, theirs, shape, size) for one in (_region_similarity, _boundary_accuracy)
            ]

        if memo is None or len(ours) > 1:
            return measured()
        return remembered(memo, frame, ours[0], size, measured)

    regions, boundaries = zip(*map_ahead(measure_frame, range(len(objects[0].maps))), strict=True)
    return Measure(regions), Measure(boundaries)


def foreground_iou(
    result: Sequence[LabelMap], truth: Sequence[LabelMap], void: int | None
) -> float:
    """In percent, the IoU of all object pixels of `result` with all of `truth`."""
    shared = total = 0.0
    for ours, theirs in zip(result, truth, strict=True):
        is_object = (theirs.labels != 0) & (theirs.labels != (void or 0))
        # How many of our object pixels come before a place is linear within each run.
        places, before = (
            np.append(0, lengths).cumsum()
            for lengths in (ours.lengths, ours.lengths * (ours.labels != 0))
        )
        starts, lengths = theirs.starts()[is_object], theirs.lengths[is_object]
        at_starts, at_ends = np.interp([starts, starts + lengths], places, before).sum(axis=1)
        shared += at_ends - at_starts
        total += before[-1] + lengths.sum(dtype=np.int64)
    return float(100 * shared / (total - shared)) if total else 100.0


def _region_similarity(
    ours: list[Runs], theirs: list[Runs], shape: Shape, size: tuple[int, int]
) -> FrameMeasure:
    """J: intersection over union."""
    shared = np.zeros(size[0] * size[1])
    for one, other in product(ours, theirs):
        _, lengths, proposals, objects = superimpose(one, other, shape[0] * shape[1])
        shared += np.bincount(proposals.astype(np.int64) * size[1] + objects, lengths, len(shared))
    table = shared.reshape(size)
    # Each pixel was counted once for each layer of the other side.
    our_areas, their_areas = table.sum(axis=1) / len(theirs), table.sum(axis=0) / len(ours)
    proposals, objects = _meeting(table)
    common = table[proposals, objects]
    values = common / (our_areas[proposals] + their_areas[objects] - common)
    return FrameMeasure(our_areas > 0, their_areas > 0, proposals, objects, values)


def _boundary_accuracy(
    our_runs: list[Runs], their_runs: list[Runs], shape: Shape, size: tuple[int, int]
) -> FrameMeasure:
    """F: the harmonic mean of the boundaries' precision and recall."""
    ours, theirs = _boundary(our_runs, shape), _boundary(their_runs, shape)
    our_lengths = np.bincount(ours.labels, minlength=size[0])
    their_lengths = np.bincount(theirs.labels, minlength=size[1])
    radius = tolerance(shape)
    ours = roughly_near(ours, theirs, radius, shape)
    precise = count_near(ours, theirs, radius, size)
    recalled = count_near(theirs, ours, radius, size[::-1])
    proposals, objects = _meeting(precise)
    precision = precise[proposals, objects] / our_lengths[proposals]
    recall = recalled[objects, proposals] / their_lengths[objects]
    values = 2 * precision * recall / (precision + recall)
    return FrameMeasure(our_lengths > 0, their_lengths > 0, proposals, objects, values)


def _boundary(layers: list[Runs], shape: Shape) -> Boundary:
    boundaries = (boundary_of(runs, shape) for runs in layers)
    return Boundary(*map(np.concatenate, zip(*boundaries, strict=True)))


def _meeting(table: np.ndarray) -> tuple[Labels, Labels]:
    """The rows and columns of the entries above 0, but for row and column 0."""
    is_met = table > 0
    is_met[0] = is_met[:, 0] = False
    rows, columns = np.divmod(np.flatnonzero(is_met), table.shape[1])
    index_type = np.min_scalar_type(max(table.shape))
    return rows.astype(index_type), columns.astype(index_type)
