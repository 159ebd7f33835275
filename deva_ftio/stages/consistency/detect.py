"""Stage 1: which pairs of frames are inconsistent for an object (equation 5)."""

from itertools import accumulate
from math import hypot, log

import numpy as np

from deva_ftio.core.label_map import Labels, Mask

_BRIEF = 2  # frames
_ZOOM_RATE = 2  # a zoom's growth is within this factor of the growth next to it
_ZOOM_DRIFT = 0.25  # and its centroid moves less than this share of the change in width


def has_shrunk(before: Labels, after: Labels, min_change: float) -> Mask:
    return (after < before) & (before - after >= min_change * before)


def wins_vote(areas: Labels, later: int, window: int) -> bool:
    """Whether MoU changes into frame `later` by more than its deviation, in most windows.

    All MoUs of a window have the same union below them, so areas give the same answer.
    """
    window = min(window, len(areas))
    around = areas[max(0, later - window + 1) : later + window - 1].tolist()
    sums, squares = ([0, *accumulate(area**power for area in around)] for power in (1, 2))
    change, starts = int(areas[later] - areas[later - 1]), range(len(around) - window + 1)
    votes = 0
    for start in starts:
        mean = (sums[start + window] - sums[start]) / window
        votes += change**2 > (squares[start + window] - squares[start]) / window - mean * mean
    return 2 * votes > len(starts)


def is_zoom(areas: Labels, later: int, shift: tuple[int, int]) -> bool:
    """Whether the area changes steadily around frame `later` while the centroid stays."""

    def growth(into: int) -> float:
        is_seen = 0 < into < len(areas) and areas[into] and areas[into - 1]
        return log(areas[into] / areas[into - 1]) if is_seen else 0

    if not growth(later):
        return False
    rates = (growth(beside) / growth(later) for beside in (later - 1, later + 1))
    drift = hypot(*shift)
    widening = abs(areas[later] ** 0.5 - areas[later - 1] ** 0.5)
    return any(1 / _ZOOM_RATE <= r <= _ZOOM_RATE for r in rates) and drift < _ZOOM_DRIFT * widening


def is_spike(areas: Labels, donor: int, target: int) -> bool:
    """Whether the donor alone is that large, so that it has a leak and the target no gap."""
    around = areas[max(0, donor - _BRIEF) : donor + _BRIEF + 1]
    return len(areas) > 2 and np.count_nonzero(2 * around >= areas[donor] + areas[target]) == 1


def is_dip(areas: Labels, donor: int, target: int) -> bool:
    """Whether the mask is soon as large as the donor's again, on the target's other side."""
    beyond = areas[target :: target - donor][1 : _BRIEF + 1]
    return bool((beyond >= areas[donor] - (areas[donor] - areas[target]) / 4).any())
