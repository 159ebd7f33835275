"""DEVA's vote and merge (its sections 3.2.1 and 3.2.2), by joint histograms.

Upstream compares masks pair by pair. One histogram of two label maps holds all those numbers, so
the results are the same, ties included, at a cost that does not grow with the number of objects.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import LabelMap, Labels, Mask, overlaps

Support = NDArray[np.float32]  # the IoU of each two segments where it is above a half, else 0


class Segments(NamedTuple):
    """A frame of segments labelled 1 to `size`, some of which may have no pixels."""

    map: LabelMap
    size: int

    def areas(self) -> Labels:
        return np.bincount(self.map.labels, self.map.lengths, self.size + 1)[1:].astype(np.int64)


class Merge(NamedTuple):
    labels: Labels  # tracked objects keep their labels, and new ones follow
    is_confirmed: Mask  # for each tracked object, whether a detection matched it
    new: Labels  # for each new object, the index of its detection


def vote(frames: Sequence[Segments], choose: Callable[[Support], Mask]) -> tuple[Segments, Labels]:
    """The consensus of frames that are aligned, and the index of each winner among all segments.

    `choose` solves the integer program: the best supported segments, no two of which match.
    """
    starts = np.cumsum([0, *(frame.size for frame in frames)])
    support = np.zeros((starts[-1], starts[-1]), np.float32)
    for first, second in combinations(range(len(frames)), 2):
        rows, columns, shared, unions = _matches(frames[first], frames[second])
        support[starts[first] + rows, starts[second] + columns] = shared / unions
    winners = np.flatnonzero(choose(support + support.T) if support.any() else [])
    labels = np.zeros(starts[-1], np.int64)
    labels[winners] = np.arange(1, len(winners) + 1)
    areas = np.concatenate([frame.areas() for frame in frames])[winners]
    painted = _paint(frames, np.split(labels, starts[1:-1]), _largest_first(areas) + 1)
    return Segments(LabelMap.from_array(painted), len(winners)), winners


def merge(tracked: Segments, detected: Segments) -> Merge:
    """Unite each detection with the tracked object that it matches, or make it a new object."""
    objects, detections, _, unions = _matches(tracked, detected)
    is_confirmed = np.isin(np.arange(tracked.size), objects)
    unconfirmed = np.flatnonzero(~is_confirmed)
    areas = detected.areas()
    areas[detections] = unions

    by_area = _largest_first(areas)
    new = by_area[~np.isin(by_area, detections)]
    labels = np.zeros(detected.size, np.int64)
    labels[detections] = objects + 1
    labels[new] = tracked.size + np.arange(1, len(new) + 1)

    all_labels = np.concatenate([labels, unconfirmed + 1])
    order = all_labels[_largest_first(np.concatenate([areas, tracked.areas()[unconfirmed]]))]
    painted = _paint([tracked, detected], [np.arange(1, tracked.size + 1), labels], order)
    return Merge(painted, is_confirmed, new)


def _matches(first: Segments, second: Segments) -> tuple[Labels, Labels, Labels, Labels]:
    """The pairs with an IoU above a half: their two indices, intersections and unions.

    Segments of a frame do not overlap, so none is in two pairs.
    """
    shared = overlaps(first.map, second.map, (first.size + 1, second.size + 1))
    unions = (shared.sum(1, keepdims=True) + shared.sum(0) - shared)[1:, 1:]
    shared = shared[1:, 1:]
    rows, columns = np.nonzero(2 * shared > unions)
    return rows, columns, shared[rows, columns], unions[rows, columns]


def _largest_first(areas: Labels) -> Labels:
    return np.argsort(-areas, kind="stable")


def _paint(frames: Sequence[Segments], labels: Sequence[Labels], order: Labels) -> Labels:
    """Paint each frame's segments with its `labels`; those later in `order` cover the earlier."""
    label_at_depth = np.append(0, order)
    depth_of_label = np.argsort(label_at_depth).astype(np.int32)
    depths = [
        frame.map.relabel(depth_of_label[np.append(0, own)]).to_array()
        for frame, own in zip(frames, labels, strict=True)
    ]
    return label_at_depth[np.max(depths, axis=0)]
