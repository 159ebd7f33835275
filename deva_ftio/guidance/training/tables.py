"""An evaluation as tables, in BubbleNets' unit: J + F, from 0 to 200."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deva_ftio.guidance.training.evaluation import Evaluation
from deva_ftio.scoring.bootstrap import interval, resampled_means


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[object]]


def _selectors(evaluation: Evaluation) -> Table:
    scores = {name: 100 * values for name, values in evaluation.selectors.items()}
    means = {
        name: resampled_means(values, evaluation.video_of_object) for name, values in scores.items()
    }
    middle = scores["middle"].mean()
    rows: list[list[object]] = []
    for name, values in sorted(scores.items(), key=lambda row: -row[1].mean()):
        closed = _percent(values.mean() - middle, scores["best"].mean() - middle)
        spread = _percent(means[name] - means["middle"], means["best"] - means["middle"])
        rows.append(
            [
                name,
                float(values.mean()),
                _interval(means[name]),
                float(np.median(values)),
                f"{values.min():.1f} to {values.max():.1f}",
                float(_percent(values.std(), values.mean()) / 100),
                float(closed),
                _interval(spread),
            ]
        )
    header = ["selector", "mean", "mean's 95 %", "median", "range", "coef. of variation"]
    title = "J + F from one frame, and the gap closed between the middle frame and the best"
    return Table(title, [*header, "closed (%)", "closed's 95 %"], rows)


def _batches(evaluation: Evaluation) -> Table:
    rows: list[list[object]] = [
        [batch, *(100 * one.mean() for one in row.values()), 1000 * evaluation.sort_seconds[batch]]
        for batch, row in evaluation.batches.items()
    ]
    variants = next(iter(evaluation.batches.values()), {})
    title = "J + F by the number of reference sets in a comparison"
    return Table(title, ["batch", *variants, "sort (ms a video)"], rows)


def _together(evaluation: Evaluation) -> Table:
    rows: list[list[object]] = []
    for k, ways in evaluation.together.items():
        lead = 100 * (ways["together"] - ways["evenly spaced"])
        means = [100 * one.mean() for one in ways.values()]
        rows.append([k, *means, _interval(resampled_means(lead, evaluation.video_of_object))])
    header = ["k", *next(iter(evaluation.together.values()), {}), "together − even, 95 %"]
    return Table("J + F from k frames", header, rows)


def _percent(part: NDArray[np.float64], whole: NDArray[np.float64]) -> NDArray[np.float64]:
    return 100 * part / np.maximum(whole, 1e-9)


def _interval(resampled: NDArray[np.float64]) -> str:
    return "[{:.1f}, {:.1f}]".format(*interval(resampled))


TABLES = {"selectors": _selectors, "batches": _batches, "together": _together}
