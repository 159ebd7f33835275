"""One frame of labels, run-length encoded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Shape = tuple[int, int]  # height, width
Labels = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Box = tuple[slice, slice]  # rows, columns; within the frame


class Regions(NamedTuple):
    """The objects present in one frame, a row each, by rising label."""

    labels: Labels
    areas: Labels
    boxes: Labels  # left, top, right, bottom; the last two exclusive
    centroids: NDArray[np.float32]  # x, y

    def of(self, labels: ArrayLike) -> "Regions":
        """The rows of those `labels` that are present."""
        wanted = np.asarray(labels)
        first, last = self.labels.searchsorted(wanted), self.labels.searchsorted(wanted, "right")
        rows = first[last > first]
        return Regions(self.labels[rows], self.areas[rows], self.boxes[rows], self.centroids[rows])


@dataclass(frozen=True, eq=False)
class LabelMap:
    """Runs of equal label in reading order; none crosses the end of a row. 0 is background.

    A 480p frame of proposals has about 7,000 runs for its 410,000 pixels, so measuring and
    relabelling work on the runs and never build the array.
    """

    shape: Shape
    lengths: NDArray[np.uint16]
    labels: Labels

    @classmethod
    def from_array(cls, array: Labels) -> "LabelMap":
        height, width = array.shape
        flat = array.ravel()
        is_start = np.empty(flat.size, bool)
        np.not_equal(flat[1:], flat[:-1], out=is_start[1:])
        is_start[::width] = True
        (starts,) = is_start.nonzero()
        lengths = np.empty(len(starts), np.uint16)
        lengths[:-1], lengths[-1] = starts[1:] - starts[:-1], flat.size - starts[-1]
        return cls((height, width), lengths, flat[starts])

    def to_array(self, rows: slice = slice(None)) -> Labels:
        """The labels as a new (height, width) array, or only some `rows` of it."""
        top, bottom, _ = rows.indices(self.shape[0])
        runs = self._runs_in(top, bottom) if bottom - top < self.shape[0] else slice(None)
        return self.labels[runs].repeat(self.lengths[runs]).reshape(-1, self.shape[1])

    def crop(self, box: Box) -> Labels:
        """The part of the array inside `box`, without building the rest."""
        labels, lengths, shape = self._clipped(box)
        return labels.repeat(lengths).reshape(shape)

    def mask_of(self, labels: ArrayLike, box: Box) -> Mask:
        """Where any of `labels` is, inside `box`."""
        inside, lengths, shape = self._clipped(box)
        return np.isin(inside, labels, kind="sort").repeat(lengths).reshape(shape)

    def painted(self, box: Box, mask: Mask, label: int) -> "LabelMap":
        """With `label`, which must fit the labels' type, wherever `mask`, cut to `box`, is set."""
        rows, columns = box
        array, old = self.to_array(rows), self._runs_in(rows.start, rows.stop)
        np.copyto(array[:, columns], label, where=mask)
        new = LabelMap.from_array(array)
        return LabelMap(
            self.shape,
            np.concatenate([self.lengths[: old.start], new.lengths, self.lengths[old.stop :]]),
            np.concatenate([self.labels[: old.start], new.labels, self.labels[old.stop :]]),
        )

    def _clipped(self, box: Box) -> tuple[Labels, Labels, Shape]:
        """The labels and lengths of the runs as `box` cuts them, and its shape."""
        rows, columns = box
        runs = self._runs_in(rows.start, rows.stop)
        lengths = self.lengths[runs].astype(np.int32)
        _, left = self.places(lengths.cumsum(dtype=np.int32) - lengths)
        inside = np.minimum(left + lengths, columns.stop) - np.maximum(left, columns.start)
        shape = rows.stop - rows.start, columns.stop - columns.start
        return self.labels[runs], np.maximum(inside, 0), shape

    def _runs_in(self, top: int, bottom: int) -> slice:
        """Those of the rows from `top` to `bottom`."""
        ends, width = self.lengths.cumsum(dtype=np.int64), self.shape[1]
        return slice(*ends.searchsorted((top * width, bottom * width), "right").tolist())

    def with_labels(self, labels: Labels) -> "LabelMap":
        """The same runs, each with another label."""
        return LabelMap(self.shape, self.lengths, labels)

    def areas(self, size: int) -> Labels:
        """The pixels of each label from 0 to `size` − 1."""
        return np.bincount(self.labels, self.lengths, size).astype(np.int32)

    def starts(self) -> Labels:
        """Where each run begins in the flattened frame."""
        return self.lengths.cumsum(dtype=np.int64) - self.lengths

    def places(self, starts: Labels) -> tuple[Labels, Labels]:
        """The rows and columns of `starts`, faster than by NumPy's remainder."""
        rows = starts // self.shape[1]
        return rows, starts - rows * self.shape[1]

    def runs_of(self, label: int) -> tuple[Labels, Labels]:
        """The starts and lengths of one object's runs."""
        (runs,) = (self.labels == label).nonzero()
        return self.starts().take(runs), self.lengths.take(runs)

    def relabel(self, table: Labels) -> "LabelMap":
        """Every label looked up in `table`. Runs that become equal are fused."""
        labels = table.take(self.labels)
        is_start = self.places(self.starts())[1] == 0
        is_start[1:] |= labels[1:] != labels[:-1]
        kept = np.flatnonzero(is_start)
        lengths = np.add.reduceat(self.lengths, kept, dtype=np.uint16)
        return LabelMap(self.shape, lengths, labels[kept])

    def sampled(self, shape: Shape) -> Labels:
        """The array at another size, by nearest neighbour, without building it at this one."""
        (height, width), (new_height, new_width) = self.shape, shape
        rows, left = self.places(self.starts())
        edges = np.ceil((np.arange(width + 1) * new_width) / width - 0.5).astype(np.int64)
        lengths = edges[left + self.lengths] - edges[left]
        wanted_rows = (2 * np.arange(new_height) + 1) * height // (2 * new_height)
        is_wanted = np.zeros(height, bool)
        is_wanted[wanted_rows] = True
        array = np.repeat(self.labels, lengths * is_wanted[rows]).reshape(-1, new_width)
        return array if new_height <= height else array[wanted_rows]

    def resized(self, shape: Shape) -> "LabelMap":
        return self if shape == self.shape else LabelMap.from_array(self.sampled(shape))

    @cached_property
    def regions(self) -> Regions:
        """Area, box and centroid of every object, in one pass over the runs."""
        (runs,) = (self.labels != 0).nonzero()
        runs = runs[np.argsort(self.labels[runs], kind="stable")]
        labels, lengths = self.labels[runs], self.lengths[runs].astype(np.int64)
        rows, left = self.places(self.starts()[runs])
        is_first = np.ones(len(labels), bool)
        is_first[1:] = labels[1:] != labels[:-1]
        (first,) = is_first.nonzero()
        areas = np.add.reduceat(lengths, first)
        boxes = [
            np.minimum.reduceat(left, first),
            rows[first],
            np.maximum.reduceat(left + lengths, first),
            np.maximum.reduceat(rows, first) + 1,
        ]
        sums = [
            np.add.reduceat((2 * left + lengths - 1) * lengths, first) / 2,
            np.add.reduceat(rows * lengths, first),
        ]
        return Regions(
            labels[first],
            areas.astype(np.int32),
            np.array(boxes, np.int16).T,
            (np.array(sums) / areas).astype(np.float32).T,
        )


def overlaps(first: LabelMap, second: LabelMap, size: tuple[int, int]) -> Labels:
    """The joint histogram: `[a, b]` counts the pixels that are a in `first` and b in `second`."""
    first_starts, second_starts = first.starts(), second.starts()
    starts = np.concatenate([first_starts, second_starts])
    order = np.argsort(starts, kind="stable")
    runs_of_second = np.cumsum(order >= len(first_starts))
    runs_of_first = np.arange(1, len(order) + 1) - runs_of_second
    pairs = first.labels[runs_of_first - 1].astype(np.int64) * size[1]
    pairs += second.labels[runs_of_second - 1]
    lengths = np.diff(starts[order], append=first.shape[0] * first.shape[1])
    return np.bincount(pairs, lengths, size[0] * size[1]).astype(np.int64).reshape(size)
