"""Boundary pixels of all objects at once, and which of them lie near each other."""

from math import ceil, hypot, isqrt
from typing import NamedTuple

import numpy as np

from deva_ftio.core.label_map import Labels, Shape

_TOLERANCE = 0.008  # of the diagonal
_LABELS_AT_ONCE = 32


class Boundary(NamedTuple):
    """A row for each pixel and each object whose boundary it lies on."""

    rows: Labels
    columns: Labels
    labels: Labels


def tolerance(shape: Shape) -> int:
    return ceil(_TOLERANCE * hypot(*shape))


def boundary_of(frame: Labels) -> Boundary:
    """DAVIS's boundary: an object covers some, not all, of a pixel's 2×2 block to the south-east.

    Repeating the last row and column gives the official rule for those.
    """
    padded = np.pad(frame, ((0, 1), (0, 2)), "edge")
    width = padded.shape[1]
    flat = padded.ravel()
    steps = (1, width, width + 1)
    here, east, south, south_east = (flat[step:][: flat.size - width - 1] for step in (0, *steps))
    points = np.flatnonzero((here != east) | (here != south) | (here != south_east))
    points = points[points % width < frame.shape[1]]
    corners = [flat[points + step] for step in (0, *steps)]
    is_new = [corner != 0 for corner in corners]
    for later in range(1, 4):
        for earlier in range(later):
            is_new[later] &= corners[later] != corners[earlier]
    chosen = np.flatnonzero(np.concatenate(is_new))
    rows, columns = np.divmod(np.tile(points, 4)[chosen], width)
    return Boundary(rows, columns, np.concatenate(corners)[chosen])


def count_near(boundary: Boundary, other: Boundary, radius: int, size: tuple[int, int]) -> Labels:
    """`[a, b]`: pixels on `boundary` of label a within `radius` of `other`'s label b."""
    counts = np.zeros(size, np.int64)
    for first in range(1, size[1], _LABELS_AT_ONCE):
        last = min(first + _LABELS_AT_ONCE, size[1])
        group = _take(other, (other.labels >= first) & (other.labels < last))
        asked = _around(boundary, group, radius)
        group = _around(group, asked, radius)
        if not len(group.labels):
            continue
        near = _bits_within(asked, group._replace(labels=group.labels - first), radius)
        cases, repeats = np.unique(asked.labels.astype(np.int64) << 32 | near, return_counts=True)
        is_near = cases[:, None] >> np.arange(last - first) & 1
        np.add.at(counts[:, first:last], cases >> 32, is_near * repeats[:, None])
    return counts


def _take(boundary: Boundary, chosen: np.ndarray) -> Boundary:
    return Boundary(*(column[chosen] for column in boundary))


def _around(boundary: Boundary, other: Boundary, radius: int) -> Boundary:
    """The part of `boundary` within `radius` of the box of `other`."""
    if not len(other.rows):
        return other
    rows, columns, _ = boundary
    inside = (rows >= other.rows.min() - radius) & (rows <= other.rows.max() + radius)
    inside &= (columns >= other.columns.min() - radius) & (columns <= other.columns.max() + radius)
    return _take(boundary, inside)


def _bits_within(asked: Boundary, marked: Boundary, radius: int) -> Labels:
    """For each pixel of `asked`, a bit for each label of `marked` in the disk around it.

    This dilates all labels in one go and only where it is asked: each row of the disk is the OR
    of two overlapping spans, whose length doubles from one round to the next.
    """
    top, left = asked.rows.min() - radius, asked.columns.min() - radius
    height, width = asked.rows.max() + radius + 1 - top, asked.columns.max() + radius + 1 - left
    bit_type = np.min_scalar_type(1 << int(marked.labels.max()))
    spans = np.zeros(height * width, bit_type)
    places = (marked.rows - top) * width + marked.columns - left
    np.bitwise_or.at(spans, places, np.left_shift(1, marked.labels.astype(bit_type)))
    corners = (asked.rows - top - radius) * width + asked.columns - left - radius
    near = np.zeros(len(corners), bit_type)
    span = 1
    for down in sorted(range(-radius, radius + 1), key=abs, reverse=True):
        reach = isqrt(radius * radius - down * down)
        while 2 * span <= 2 * reach + 1:
            spans = spans[:-span] | spans[span:]
            span *= 2
        centre = (radius + down) * width + radius
        near |= spans[centre - reach :].take(corners)
        near |= spans[centre + reach + 1 - span :].take(corners)
    return near
