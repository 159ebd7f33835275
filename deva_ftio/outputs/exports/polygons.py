"""A mask as one polygon, whatever holes and pieces it has."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.int32]  # (count, 2): x, y

_CANDIDATES = 256  # vertices on each side that are tried as the ends of a bridge


def polygon_of(mask: NDArray[np.uint8]) -> Points:
    """A closed path through the centres of the mask's outermost pixels, with 3 vertices or more.

    Holes and pieces are tied in by bridges that are walked there and back, and so enclose nothing.
    """
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = sorted((np.asarray(one, np.int32)[:, 0] for one in contours), key=len, reverse=True)
    polygon = _bridged(rings) if len(rings) > 1 else rings[0]
    return polygon if len(polygon) >= 3 else polygon.repeat(3, axis=0)


def _bridged(rings: list[Points]) -> Points:
    points = np.concatenate(rings)
    bounds = np.cumsum([len(ring) for ring in rings]).tolist()
    # By vertex, the ring that a bridge leads to from there: its bounds and where it is entered.
    bridges: dict[int, list[tuple[int, int, int]]] = {}
    for first, stop in pairwise(bounds):
        start, entry = _nearest_pair(points, range(first), range(first, stop))
        bridges.setdefault(start, []).append((first, entry, stop))
    path: list[int] = []
    pending = list(range(bounds[0]))[::-1]
    while pending:
        path.append(vertex := pending.pop())
        for first, entry, stop in bridges.pop(vertex, ()):
            pending += reversed([*range(entry, stop), *range(first, entry), entry, vertex])
    return points[path]


def _nearest_pair(points: Points, first: range, second: range) -> tuple[int, int]:
    first, second = (one[:: len(one) // _CANDIDATES + 1] for one in (first, second))
    one, other = (points[part.start : part.stop : part.step] for part in (first, second))
    distances = sum((one[:, None, axis] - other[:, axis]) ** 2 for axis in (0, 1))
    row, column = divmod(int(np.argmin(distances)), len(second))
    return first[row], second[column]
