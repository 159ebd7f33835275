"""How much of a difference between two methods may be the luck of the videos."""

from dataclasses import dataclass

import numpy as np

from deva_ftio.scoring.results import Scores

_RESAMPLES = 10_000


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: tuple[float, float] | None  # 95 %; one video gives none


def paired_difference(scores: Scores, baseline: Scores) -> Difference:
    """J&F less the baseline's, with a percentile bootstrap that resamples whole videos."""
    before = {one.name: one.j_and_f for one in baseline.objects}
    gains = np.array([one.j_and_f - before[one.name] for one in scores.objects])
    names, videos = np.unique([one.video for one in scores.objects], return_inverse=True)
    if len(names) < 2:
        return Difference(float(gains.mean()), None)
    evenly = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), evenly, _RESAMPLES)
    means = draws @ np.bincount(videos, gains) / (draws @ np.bincount(videos))
    low, high = np.percentile(means, (2.5, 97.5))
    return Difference(float(gains.mean()), (float(low), float(high)))
