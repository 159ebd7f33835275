"""Bubble sort with a comparison that is costly to call, and may contradict itself."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Comparison = Callable[[Indices, Indices], NDArray[np.floating[Any]]]  # > 0: the first is better


def bubble_sort(count: int, compare: Comparison) -> Indices:
    """The items 0 to `count` − 1, best first, after `count` − 1 full passes.

    Each pass runs two places behind the one before, and so meets just what it would have met by
    waiting. The (n − 1)² comparisons then take 3n calls.
    """
    order = np.arange(count)
    starts = 2 * np.arange(count - 1)
    for tick in range(3 * count - 5):
        places = tick - starts
        places = places[(places >= 0) & (places < count - 1)]
        rising = places[compare(order[places], order[places + 1]) > 0]
        order[rising], order[rising + 1] = order[rising + 1], order[rising]
    return order[::-1]
