"""Scoring a video: measure all pairs, then match proposals with the objects of the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Task, Truth
from deva_ftio.scoring.frame_measures import Memo, Values
from deva_ftio.scoring.measures import Layer, Measure, foreground_iou, measure
from deva_ftio.scoring.results import ObjectScore, Scores, Statistics

DAVIS_PROPOSALS = 20

_WHITE = (0xFF, 0xFFFF, 0xFFFFFF)  # in grey, 16-bit and RGB masks


def score_video(
    result: Tracks,
    truth: Truth,
    task: Task = "unsupervised",
    name: str = "video",
    memo: Memo | None = None,
) -> Scores:
    """Score the labels of `result`, which has every frame of the video.

    Calls with the same `truth` and `task` may share a `memo`.
    """
    maps = (result.maps[index] for index in scored_frames(truth, task))
    return score_source_ids(Tracks(maps, np.arange(result.count + 1)), truth, task, name, memo=memo)


def scored_frames(truth: Truth, task: Task) -> tuple[int, ...]:
    if task == "unsupervised":
        return truth.frame_indices
    if len(truth.frame_indices) < 3:
        raise FtioError("The semi-supervised task skips the first and last frame; give three.")
    return truth.frame_indices[1:-1]


def score_source_ids(
    result: Tracks,
    truth: Truth,
    task: Task,
    name: str = "video",
    overlapped: Mapping[int, Tracks] | None = None,
    memo: Memo | None = None,
) -> Scores:
    """Score the source's ids in `result`, which has just the `scored_frames`.

    `overlapped` has, by id, the whole masks of proposals that others hide in `result`.
    """
    if task == "semi-supervised":
        truth = _without_ends(truth)
    elif truth.void is not None:
        result = _without_void(result, truth)
        overlapped = {id_: _without_void(one, truth) for id_, one in (overlapped or {}).items()}
    labels = {int(id_): label for label, id_ in enumerate(result.source_ids) if id_}
    proposal_ids = _proposal_ids([*labels, *(overlapped or ())])
    object_ids = list(truth.objects)
    # One more proposal, which is empty, stands in for all that the result lacks.
    size = len(proposal_ids) + 2, len(object_ids) + 1
    j, f = measure(
        _layers(result, labels, overlapped or {}, proposal_ids),
        _layers(truth.tracks, truth.objects, truth.overlapped, object_ids),
        size,
        memo,
    )
    counted = _annotated(truth)
    partners = np.zeros(size[1], np.int64)  # by object, its proposal
    if task == "unsupervised":
        proposals, order = _best_fits((j.means(counted) + f.means(counted)) / 2)
        partners[order] = proposals
    else:
        partners[1:] = _same_ids(proposal_ids, np.any(j.has_proposal, axis=0)[1:-1], object_ids)
        counted = _from_entry(counted, j, partners) if truth.counts_from_entry else counted
        order = np.arange(1, size[1])
    tables, ids = (j.by_frame(partners), f.by_frame(partners)), [*proposal_ids, None]
    scores = []
    for place, one in enumerate(order[counted[:, order].any(axis=0)], 1):
        region, boundary = (Statistics.of(table[counted[:, one], one]) for table in tables)
        proposal = ids[partners[one] - 1]
        scores.append(ObjectScore(name, object_ids[one - 1], proposal, region, boundary, place))
    scores.sort(key=lambda one: one.id)
    return Scores(tuple(scores), {name: foreground_iou(result.maps, truth.tracks.maps, truth.void)})


def _without_ends(truth: Truth) -> Truth:
    """The semi-supervised task gives the first frame away, and skips the last."""

    def inner(tracks: Tracks) -> Tracks:
        return tracks.with_maps(tracks.maps[1:-1])

    return replace(
        truth,
        tracks=inner(truth.tracks),
        frame_indices=truth.frame_indices[1:-1],
        overlapped={id_: inner(tracks) for id_, tracks in truth.overlapped.items()},
        object_frames={id_: frames[1:-1] for id_, frames in truth.object_frames.items()},
    )


def _without_void(result: Tracks, truth: Truth) -> Tracks:
    def erased(ours: LabelMap, theirs: LabelMap) -> LabelMap:
        if truth.void not in theirs.labels:
            return ours
        return LabelMap.from_array(ours.to_array() * (theirs.to_array() != truth.void))

    return result.with_maps(map(erased, result.maps, truth.tracks.maps))


def _proposal_ids(ids: list[int]) -> list[int]:
    """As in DAVIS, an unused id below the highest is an empty proposal, if the ids are small."""
    highest = max(ids, default=0)
    if highest <= MAX_OBJECTS:
        return list(range(1, highest + 1))
    if (count := len(set(ids))) > MAX_OBJECTS:
        raise FtioError(
            f"The result has {count:,} ids, and the limit is {MAX_OBJECTS}; "
            "select from these masks first, with deva-ftio source=masks."
        )
    return sorted(set(ids))


def _layers(
    tracks: Tracks, labels: Mapping[int, int], overlapped: Mapping[int, Tracks], ids: Sequence[int]
) -> list[Layer]:
    """The objects `ids`, numbered from 1. `labels` has their labels in `tracks`."""
    numbers = np.zeros(tracks.count + 1, np.min_scalar_type(len(ids)))
    layers = [Layer(tracks.maps, numbers)]
    for number, id_ in enumerate(ids, 1):
        if id_ in overlapped:
            layers.append(Layer(overlapped[id_].maps, np.array([0, number], numbers.dtype)))
        elif 0 < labels.get(id_, 0) <= tracks.count:
            numbers[labels[id_]] = number
    return layers


def _annotated(truth: Truth) -> Mask:
    """`[frame, object]`: whether the truth speaks of that object there."""
    table = np.ones((len(truth.frame_indices), len(truth.objects) + 1), bool)
    for number, id_ in enumerate(truth.objects, 1):
        if id_ in truth.object_frames:
            table[:, number] = np.isin(truth.frame_indices, truth.object_frames[id_])
    return table


def _from_entry(counted: Mask, j: Measure, partners: Labels) -> Mask:
    """vos-benchmark's rule: an object counts from the first frame where either side shows it."""
    in_truth = counted & j.has_object
    has_entered = np.logical_or.accumulate(in_truth | counted & j.has_proposal[:, partners])
    return counted & has_entered & in_truth.any(axis=0)


def _best_fits(fits: Values) -> tuple[Labels, Labels]:
    """The proposals and objects that the Hungarian method pairs, in the proposals' order."""
    empty, objects = len(fits) - 1, fits.shape[1] - 1
    candidates = np.minimum(np.arange(1, max(empty - 1, objects) + 1), empty)
    fits = fits[candidates, 1:]
    is_best = fits == fits.max(axis=0, initial=0)
    rows, columns = np.nonzero(is_best)
    # Mostly each object has a best proposal to itself, and SciPy's import of 0.3 s is saved.
    if len(rows) > objects or len(set(rows)) < objects:
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment(-fits)
    return candidates[rows], columns + 1


def _same_ids(proposal_ids: list[int], is_shown: Mask, object_ids: list[int]) -> Labels:
    """For each object, the proposal with its id. A lone white object goes with id 1."""
    numbers = {id_: number for number, id_ in enumerate(proposal_ids, 1)}
    shown = list(compress(proposal_ids, is_shown))
    if shown and object_ids and set(shown).isdisjoint(object_ids):
        if len(shown) == 1 and shown[0] in _WHITE and 1 in object_ids:
            numbers[1] = numbers[shown[0]]
        elif len(object_ids) == 1 and object_ids[0] in _WHITE and shown[0] in (1, *_WHITE):
            numbers[object_ids[0]] = numbers[shown[0]]
        elif max(*shown, *object_ids) > DAVIS_PROPOSALS:  # shades or colours, and no mere miss
            raise FtioError(
                f"The result's ids, such as {shown[0]}, are none of the truth's, such as "
                f"{object_ids[0]}; save both with the same ids, or give task=unsupervised."
            )
    return np.array([numbers.get(id_, len(proposal_ids) + 1) for id_ in object_ids], np.int64)
