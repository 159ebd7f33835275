"""How much of a score, or of a difference between two methods, may be the luck of the videos."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deva_ftio.scoring.results import Scores

_RESAMPLES = 10_000
_RESAMPLES_AT_ONCE = 500  # bounds the memory when there are thousands of videos


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: tuple[float, float] | None  # 95 %; one video gives none


def resampled_means(values: ArrayLike, videos: ArrayLike) -> NDArray[np.float64]:
    """Bootstrap means of `values[item]` or `values[seed, item]`, drawing whole videos and seeds.

    `videos[item]` names each item's video. All calls draw the same videos, so they can be paired.
    """
    seeds = np.atleast_2d(values)
    _, numbers, items = np.unique(videos, return_inverse=True, return_counts=True)
    totals = np.array([*(np.bincount(numbers, row) for row in seeds), items]).T
    random = np.random.default_rng(0)

    def draw(choices: int, times: int) -> NDArray[np.int64]:
        return random.multinomial(choices, np.full(choices, 1 / choices), times)

    batches = range(_RESAMPLES // _RESAMPLES_AT_ONCE)
    drawn = np.concatenate([draw(len(items), _RESAMPLES_AT_ONCE) @ totals for _ in batches])
    sums = (drawn[:, :-1] * draw(len(seeds), _RESAMPLES)).mean(axis=1)
    return sums / drawn[:, -1]


def interval(resampled: NDArray[np.float64]) -> tuple[float, float]:
    """The middle 95 %."""
    low, high = np.percentile(resampled, (2.5, 97.5))
    return float(low), float(high)


def paired_difference(scores: Scores, baseline: Scores) -> Difference:
    """J&F less the baseline's, with a percentile bootstrap that resamples whole videos."""
    before = {one.name: one.j_and_f for one in baseline.objects}
    gains = np.array([one.j_and_f - before[one.name] for one in scores.objects])
    videos = [one.video for one in scores.objects]
    has_interval = len(set(videos)) > 1
    return Difference(
        float(gains.mean()), interval(resampled_means(gains, videos)) if has_interval else None
    )
