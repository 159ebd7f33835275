"""Scoring a video: measure all pairs, then match proposals with the objects of the truth."""

import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Task, Truth
from deva_ftio.scoring.measures import frame_measures
from deva_ftio.scoring.results import ObjectScore, Scores, Statistics

DAVIS_PROPOSALS = 20

Measures = NDArray[np.float64]  # [J or F, proposal, object, frame]


def score_video(
    result: Tracks, truth: Truth, task: Task = "unsupervised", name: str = "video"
) -> Scores:
    """Score the labels of `result`, which has every frame of the video."""
    truth = counted(truth, task)
    shown = result.with_maps(result.maps[index] for index in truth.frame_indices)
    return score_counted(shown, truth, task, name)


def counted(truth: Truth, task: Task) -> Truth:
    """The truth as `task` sees it: semi-supervised drops both ends, and has no void."""
    if task == "unsupervised":
        return truth
    if len(truth.tracks) < 3:
        raise FtioError("The semi-supervised task skips the first and last frame; give three.")
    inner = truth.tracks.with_maps(truth.tracks.maps[1:-1])
    return Truth(inner, truth.frame_indices[1:-1], truth.objects)


def score_counted(result: Tracks, truth: Truth, task: Task, name: str) -> Scores:
    """As `score_video`, for a `counted` truth and a result that has just its frames."""
    return match(measure(result, truth), list(truth.objects), task, name)


def measure(result: Tracks, truth: Truth) -> Measures:
    """J and F of the labels 1, 2, ... and of one more proposal, which is empty."""
    size = (result.count + 2, len(truth.objects) + 1)
    columns = np.zeros(max([truth.tracks.count, *truth.objects.values()]) + 1, np.int64)
    columns[list(truth.objects.values())] = np.arange(1, size[1])
    columns = columns.astype(np.min_scalar_type(size[1]))

    def measure_frame(pair: tuple[LabelMap, LabelMap]) -> NDArray[np.float64]:
        ours, theirs = pair
        if truth.void is not None and truth.void in theirs.labels:
            ours = LabelMap.from_array(ours.to_array() * (theirs.to_array() != truth.void))
        return np.array(frame_measures(ours, theirs.relabel(columns), size))[:, 1:, 1:]

    pairs = zip(result.maps, truth.tracks.maps, strict=True)
    return np.stack(list(map_ahead(measure_frame, pairs)), axis=-1)


def match(measures: Measures, ids: list[int], task: Task, name: str) -> Scores:
    """Give each object one proposal for the whole video: the best fit, or that of its own id."""
    empty = measures.shape[1] - 1
    if task == "semi-supervised":
        matches = [(id_ - 1, column) for column, id_ in enumerate(ids)]
    else:
        from scipy.optimize import linear_sum_assignment  # takes 0.3 s, which unscored runs save

        candidates = np.minimum(np.arange(max(empty, len(ids))), empty)
        j, f = measures.mean(axis=-1)[:, candidates]
        matches = np.transpose(linear_sum_assignment(-(j + f) / 2)).tolist()
    objects = []
    for place, (row, column) in enumerate(matches, 1):
        region, boundary = map(Statistics.of, measures[:, min(row, empty), column])
        proposal = row + 1 if row < empty else None
        objects.append(ObjectScore(name, ids[column], proposal, region, boundary, place))
    return Scores(tuple(sorted(objects, key=lambda one: one.id)))
