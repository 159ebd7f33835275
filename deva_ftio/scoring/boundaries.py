"""Boundary pixels of all objects at once, and which of them lie near each other."""

from functools import cache
from math import ceil, hypot, isqrt
from typing import NamedTuple

import numpy as np

from deva_ftio.core.label_map import Labels, Shape
from deva_ftio.scoring.segments import Runs, superimpose

_TOLERANCE = 0.008  # of the diagonal
_LABELS_AT_ONCE = 64  # the bits of a word


class Boundary(NamedTuple):
    """An entry for each pixel and each object whose boundary it lies on."""

    rows: Labels
    columns: Labels
    labels: Labels

    def where(self, is_chosen: np.ndarray) -> "Boundary":
        chosen = np.flatnonzero(is_chosen)
        return Boundary(*(values.take(chosen) for values in self))


def tolerance(shape: Shape) -> int:
    return ceil(_TOLERANCE * hypot(*shape))


def boundary_of(runs: Runs, shape: Shape) -> Boundary:
    """DAVIS's boundary: an object covers some, not all, of a pixel's 2×2 block to the south-east.

    Repeating the last row and column gives the official rule for those.
    """
    height, width = shape
    second_row, last_row = runs.starts.searchsorted((width, (height - 1) * width))
    row_below = Runs(
        np.concatenate([runs.starts[second_row:] - width, runs.starts[last_row:]]),
        np.concatenate([runs.labels[second_row:], runs.labels[last_row:]]),
    )
    starts, lengths, here, south = superimpose(runs, row_below, height * width)
    ends = starts + lengths
    following = np.arange(len(ends)) + (ends // width * width != ends)
    east, south_east = here.take(following), south.take(following)

    # Only the block of a segment's last pixel reaches into the next segment.
    differs = here != south
    is_new_east = (east != here) & (east != south)
    is_new_south_east = (south_east != here) & (south_east != south) & (south_east != east)
    along = lengths * differs
    own = np.maximum(along, is_new_east | is_new_south_east)
    labels = np.concatenate([here, south, east, south_east])
    counts = np.concatenate([own, along, is_new_east, is_new_south_east])
    chosen = np.flatnonzero((counts != 0) & (labels != 0))
    counts = counts.take(chosen)
    offsets = ends.take(chosen, mode="wrap") - np.cumsum(counts, dtype=np.int32)
    pixels = np.repeat(offsets, counts)
    pixels += np.arange(len(pixels), dtype=np.int32)
    rows = pixels // width
    return Boundary(rows, pixels - rows * width, np.repeat(labels.take(chosen), counts))


def roughly_near(boundary: Boundary, other: Boundary, radius: int, shape: Shape) -> Boundary:
    """A part of `boundary` that includes all of it within `radius` of `other`."""
    across = shape[1] // radius + 3

    def cells(points: Boundary) -> Labels:
        return (points.rows // radius + 1) * across + points.columns // radius + 1

    is_near = np.zeros((shape[0] // radius + 3) * across, bool)
    is_near[cells(other)] = True
    for step in (1, across):
        is_near[step:-step] |= is_near[: -2 * step] | is_near[2 * step :]
    return boundary.where(is_near.take(cells(boundary)))


def count_near(boundary: Boundary, other: Boundary, radius: int, size: tuple[int, int]) -> Labels:
    """`[a, b]`: pixels on `boundary` of label a within `radius` of `other`'s label b."""
    counts = np.zeros(size, np.int64)
    if not len(boundary.labels):
        return counts
    present = np.flatnonzero(np.bincount(other.labels))
    for first in range(0, len(present), _LABELS_AT_ONCE):
        group = present[first : first + _LABELS_AT_ONCE]
        bits = np.zeros(size[1], np.min_scalar_type(1 << len(group) - 1))
        bits[group] = 1 << np.arange(len(group), dtype=bits.dtype)
        near = _bits_within(boundary, other, bits.take(other.labels), radius)
        labels = boundary.labels
        # A pixel is near few objects, so each round counts the lowest bit that is left of each.
        while len(left := np.flatnonzero(near != 0)):
            near, labels = near.take(left), labels.take(left)
            rest = near & (near - 1)
            neighbours = group.take(np.bitwise_count((near ^ rest) - 1))
            np.add.at(counts.ravel(), labels.astype(np.int64) * size[1] + neighbours, 1)
            near = rest
    return counts


def _bits_within(asked: Boundary, marked: Boundary, bits: Labels, radius: int) -> Labels:
    """For each pixel of `asked`, the OR of the `bits` of the `marked` pixels in the disk around it.

    This dilates all labels in one go and only where it is asked: each row of the disk is the OR
    of two overlapping spans, whose length doubles from one round to the next.
    """
    rows = np.concatenate([asked.rows, marked.rows]).astype(np.int64)
    columns = np.concatenate([asked.columns, marked.columns])
    top, left = rows.min(), columns.min()
    width = int(columns.max() - left) + 2 * radius + 1
    places = (rows - top) * width + (columns - left)
    corners, centres = places[: len(asked.rows)], places[len(asked.rows) :] + radius * (width + 1)
    spans = np.zeros((rows.max() - top + 2 * radius + 1) * width, bits.dtype)
    np.bitwise_or.at(spans, centres, bits)
    near = np.zeros(len(corners), bits.dtype)
    span = 1
    for row, reach in _disk_rows(radius):
        while 2 * span <= 2 * reach + 1:
            spans = spans[:-span] | spans[span:]
            span *= 2
        centre = row * width + radius
        near |= spans[centre - reach :].take(corners)
        near |= spans[centre + reach + 1 - span :].take(corners)
    return near


@cache
def _disk_rows(radius: int) -> list[tuple[int, int]]:
    """Each row of a disk with how far it reaches from the middle, the shortest first."""
    offsets = sorted(range(-radius, radius + 1), key=abs, reverse=True)
    return [(radius + down, isqrt(radius * radius - down * down)) for down in offsets]
