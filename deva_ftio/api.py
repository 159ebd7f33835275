"""The public calls: the whole run on a video, and each stage on plain arrays.

*Masks* are (frames, height, width) integer ids with 0 for the background, `Tracks`, or anything
else that `Tracks.from_frames` takes, such as `{id: mask}` for each frame. *Pictures* are
(frames, height, width, 3) uint8 RGB, or a sequence of arrays, PIL images or torch tensors.
`numpy.asarray` turns the `Tracks` that come back into an array.

"The paper" is Kalati, Maleki and McQuillan, "FTIO: Frequent Temporally Integrated Objects",
ECAI 2025.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.pictures import Pictures, as_pictures
from deva_ftio.core.settings import Natural, checked
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Task, Truth
from deva_ftio.scoring.matching import score_source_ids, scored_frames
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.consistency import propagate
from deva_ftio.stages.consistency.propagate import Repair
from deva_ftio.stages.consistency.settings import ConsistencySettings
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.methods import Clip, MethodSettings, apply_method
from deva_ftio.stages.outcome import Outcome
from deva_ftio.stages.selection import SelectionSettings

if TYPE_CHECKING:
    from deva_ftio.pipeline.segmented_video import SegmentedVideo

Masks = Tracks | Iterable[Any]


def segment_video(path: str | PathLike[str], **overrides: Any) -> "SegmentedVideo":
    """Find and track the objects of a video, as `deva-ftio PATH` does.

    Parameters
    ----------
    path : str or path
        A video file, or a folder of frames.
    **overrides
        Any key of the command (`docs/keys.md`), with a dictionary or a settings object for a
        group: `method="ftio"`, `selection={"classes": ["person"]}`, `dataset={"stride": 2}`,
        `source={"name": "masks", "path": "masks"}`, `edits="edits.yaml"`. Nothing is written but
        the cache, unless `out` is among them.

    Returns
    -------
    SegmentedVideo
        Its `tracks` are the masks, at the video's size. `save(folder)` writes what the command
        does, `export(format, folder)` one export, and a notebook shows it as a player.

    Raises
    ------
    FtioError
        If the video cannot be read, an override is wrong, or an extra or weights are missing.

    Examples
    --------
    >>> result = segment_video("clip.mp4", source={"name": "masks", "path": "masks"})
    >>> result.tracks
    Tracks(7 frames of (120, 200), 1 objects)
    >>> result.save("results").name
    'results'
    """
    from deva_ftio.pipeline.segmented_video import segment

    return segment(path, overrides)


def select(
    proposals: Masks,
    *,
    alpha: float = SelectionSettings().alpha,
    max_objects: int = SelectionSettings().limit,
    criterion: Literal["combined", "count", "size"] = SelectionSettings().criterion,
) -> Tracks:
    """Keep the proposals that are seen most often and are largest (the paper's section 2.1.1).

    Parameters
    ----------
    proposals : (frames, height, width) masks
        A tracker's unlimited proposals.
    alpha : float, optional
        α in C = N + αS (equation 4), where N counts the frames that hold an object and S sums its
        share of each. Higher values favour large objects over lasting ones.
    max_objects : int, optional
        How many to keep, from 1 to 255.
    criterion : {"combined", "count", "size"}, optional
        Rank by C, or by N or S alone.

    Returns
    -------
    Tracks
        The best proposals, with the ids 1, 2, ... in rank order.

    Raises
    ------
    FtioError
        If `proposals` are not masks, or a setting is out of range.

    Examples
    --------
    >>> proposals = [[[7, 0, 0]], [[7, 9, 9]], [[7, 0, 0]]]
    >>> select(proposals, alpha=1, max_objects=1)[1]
    array([[1, 0, 0]], dtype=uint8)
    """
    rule = SelectionSettings(alpha=alpha, max_objects=max_objects, criterion=criterion)
    return apply_method(Clip(_as_tracks(proposals)), MethodSettings("os", rule)).tracks


def make_consistent(
    masks: Masks,
    pictures: Pictures,
    proposals: Masks | None = None,
    settings: ConsistencySettings = ConsistencySettings(),
    *,
    cuts: Collection[int] = (),
) -> Repair:
    """Repair masks that flicker (the paper's temporal consistency, section 2.1.2).

    Parameters
    ----------
    masks : (frames, height, width) masks
        The objects to repair.
    pictures : (frames, height, width, 3) pictures
        The video.
    proposals : (frames, height, width) masks, optional
        The unlimited proposals that `masks` were selected from, among which a part that has split
        off can be found. By default `masks` themselves.
    settings : ConsistencySettings, optional
        The window |w| of equation 5, and the thresholds.
    cuts : collection of int, optional
        The frames that begin a new shot. No repair crosses one.

    Returns
    -------
    Repair
        `tracks` are the repaired masks under the ids of `masks`. `findings` has each flagged
        frame, with its `label`, `frame`, `donor` frame, `verdict` and `added_pixels`.

    Raises
    ------
    FtioError
        If the inputs differ in length or size, or an id is above 16,777,215.

    Examples
    --------
    >>> masks = np.zeros((9, 120, 160), int)
    >>> masks[:, 40:80, 60:100] = 42
    >>> pictures = np.uint8(200) * (masks[..., None] == [42, 42, 42])
    >>> masks[4] = 0
    >>> repair = make_consistent(masks, pictures)
    >>> [(one.label, one.frame, one.verdict) for one in repair.findings]
    [(42, 4, 'corrected')]
    """
    tracks = _as_tracks(masks)
    unlimited = tracks if proposals is None else _as_tracks(proposals)
    _check_same_size(tracks, unlimited, "proposals")
    ids = _callers_ids(tracks)
    repair = propagate.make_consistent(
        tracks, as_pictures(pictures, tracks), unlimited, settings, cuts=_frame_numbers(cuts)
    )
    absorbed_ids = ids if proposals is None else np.arange(unlimited.count + 1)
    findings = tuple(
        replace(
            one,
            label=int(ids[one.label]),
            absorbed=tuple(absorbed_ids[list(one.absorbed)].tolist()),
        )
        for one in repair.findings
    )
    return Repair(repair.tracks.relabel(ids) if tracks.is_renumbered else repair.tracks, findings)


def ftio(
    proposals: Masks,
    pictures: Pictures,
    selection: SelectionSettings = SelectionSettings(),
    consistency: ConsistencySettings = ConsistencySettings(),
    *,
    cuts: Collection[int] = (),
) -> Outcome:
    """The paper's method: `select`, then `make_consistent`.

    Parameters
    ----------
    proposals : (frames, height, width) masks
        A tracker's unlimited proposals.
    pictures : (frames, height, width, 3) pictures
        The video.
    selection : SelectionSettings, optional
        α of equation 4, and how many objects to keep.
    consistency : ConsistencySettings, optional
        The window |w| of equation 5, and the thresholds of the repair.
    cuts : collection of int, optional
        The frames that begin a new shot. No repair crosses one.

    Returns
    -------
    Outcome
        `tracks` is the result, with ids in rank order. `kept`, `ranking` and `findings` name
        proposals by their labels, which `candidates.source_ids` turns into your ids.

    Raises
    ------
    FtioError
        If the inputs differ in length or size, or `selection` names no proposal.

    Examples
    --------
    >>> proposals = np.zeros((9, 120, 160), int)
    >>> proposals[:, 40:80, 60:100] = 42
    >>> pictures = np.uint8(200) * (proposals[..., None] == [42, 42, 42])
    >>> proposals[4] = 0
    >>> int(ftio(proposals, pictures).tracks.appearances[1])
    9
    """
    return _apply(proposals, pictures, MethodSettings("ftio", selection, consistency), cuts)


def ftio_plus(
    proposals: Masks,
    pictures: Pictures,
    selection: SelectionSettings = SelectionSettings(),
    linking: LinkingSettings = LinkingSettings(),
    *,
    cuts: Collection[int] = (),
) -> Outcome:
    """Join the pieces of each object, then select by saliency. This is not in the paper.

    Parameters
    ----------
    proposals : (frames, height, width) masks
        A tracker's unlimited proposals.
    pictures : (frames, height, width, 3) pictures
        The video.
    selection : SelectionSettings, optional
        How many objects to keep; `max_objects="salient"` keeps those that matter.
    linking : LinkingSettings, optional
        The rules that join tracks, and their thresholds.
    cuts : collection of int, optional
        The frames that begin a new shot. Nothing is followed across one.

    Returns
    -------
    Outcome
        `tracks` is the result, with ids in rank order. `kept`, `ranking`, `saliency` and `joins`
        name proposals by their labels, which `candidates.source_ids` turns into your ids.

    Raises
    ------
    FtioError
        If the inputs differ in length or size, or `selection` names no proposal.

    Examples
    --------
    A still strip of sky is larger than the square, and is not salient:

    >>> proposals = np.zeros((9, 120, 160), int)
    >>> proposals[:, :30], proposals[:, 40:80, 60:100] = 5, 42
    >>> pictures = np.uint8(200) * (proposals[..., None] == [42, 42, 5])
    >>> outcome = ftio_plus(proposals, pictures, SelectionSettings(max_objects="salient"))
    >>> outcome.tracks.source_ids
    array([ 0, 42])
    """
    settings = MethodSettings("ftio_plus", selection, linking=linking)
    return _apply(proposals, pictures, settings, cuts)


def apply_edits(
    masks: Masks,
    edits: Iterable[Mapping[str, Any]] | str | PathLike[str],
    pictures: Pictures | None = None,
    *,
    outcome: Outcome | None = None,
    cuts: Collection[int] = (),
) -> Outcome:
    """Correct masks, as `edits=` does after a method. `segment_video` takes `edits` too.

    Parameters
    ----------
    masks : (frames, height, width) masks
        The proposals, which are named p1, p2, ... in order of first appearance. All may be empty.
    edits : list of dict, or path
        The items of an edits file, in order, where `mask` may also be a boolean array; or an edits
        file that lists one video.
    pictures : (frames, height, width, 3) pictures, optional
        The video. Only `add` and `fix` need it, and with it the `sam2` extra.
    outcome : Outcome, optional
        What `ftio` or `ftio_plus` made of `masks`. By default every object is kept under its id.
    cuts : collection of int, optional
        The frames that begin a new shot. Nothing is tracked across one.

    Returns
    -------
    Outcome
        `tracks` is the result. Objects keep their ids, and a new one takes the lowest that is free.

    Raises
    ------
    FtioError
        If an edit is malformed or has a wrong name, frame or coordinate, before any is applied.

    Examples
    --------
    >>> masks = [[[7, 9, 0, 4]], [[7, 9, 0, 4]]]
    >>> edits = [{"merge": ["p1", "p2"]}, {"split": {"object": "p3", "frame": 1}}]
    >>> np.asarray(apply_edits(masks, edits).tracks).tolist()
    [[[7, 7, 0, 4]], [[7, 7, 0, 1]]]
    """
    from deva_ftio.pipeline.array_editing import edit_arrays

    tracks = _as_tracks(masks)
    if outcome is None:
        as_numbered = Tracks(tracks.maps, _callers_ids(tracks), info=tracks.info)
        outcome = apply_method(Clip(as_numbered), MethodSettings("none"))
    _check_same_size(tracks, outcome.tracks, "outcome")
    video = None if pictures is None else as_pictures(pictures, tracks)
    return edit_arrays(tracks, outcome, edits, video, _frame_numbers(cuts))


def score(
    masks: Masks, truth: Masks, *, task: Task = "unsupervised", void: int | None = 255
) -> Scores:
    """Region similarity J and boundary accuracy F (the paper's equation 1), as DAVIS has them.

    Parameters
    ----------
    masks : (frames, height, width) masks
        The result.
    truth : (frames, height, width) masks
        The annotation. Each of its ids is an object.
    task : {"unsupervised", "semi-supervised"}, optional
        Unsupervised matches each object with its best result, and counts every frame.
        Semi-supervised pairs equal ids, skips the first and last frame, and counts an object from
        the frame where it enters.
    void : int or None, optional
        The id in `truth` of pixels that are not judged, unless it is the only id.

    Returns
    -------
    Scores
        In percent: `j_and_f`; `j` and `f`, each with `mean`, `recall` and `decay`; and the same
        for each of `objects`. `foreground_iou` compares all object pixels, whatever their ids.

    Raises
    ------
    FtioError
        If the two differ in length or size, `truth` has no object, or `task` is neither.

    Examples
    --------
    >>> truth = [[[1, 1, 1, 1]], [[1, 1, 0, 0]]]
    >>> score([[[9, 9, 9, 9]], [[9, 0, 0, 0]]], truth).j.mean
    75.0
    """
    task = checked(task, Task, "task")  # type: ignore[arg-type]
    result, annotated = _as_tracks(masks), _as_tracks(truth)
    _check_same_size(result, annotated, "truth")
    uses_source_ids = task == "semi-supervised" or result.is_renumbered
    result_ids = result.source_ids if uses_source_ids else np.arange(result.count + 1)
    ids = annotated.source_ids
    labels = {int(ids[label]): int(label) for label in np.flatnonzero(annotated.appearances)}
    void_label = labels.pop(void, None) if void and len(labels) > 1 else None
    if not labels:
        raise FtioError("The truth has no object; check its masks.")
    known = Truth(annotated, tuple(range(len(result))), dict(sorted(labels.items())), void_label)
    maps = (result.maps[index] for index in scored_frames(known, task))
    return score_source_ids(Tracks(maps, result_ids), known, task)


def _apply(
    proposals: Masks, pictures: Pictures, settings: MethodSettings, cuts: Collection[int]
) -> Outcome:
    tracks, numbers = _as_tracks(proposals), _frame_numbers(cuts)
    if settings.selection.classes and not tracks.info:
        raise FtioError("These proposals have no classes; segment_video finds them.")
    return apply_method(Clip(tracks, as_pictures(pictures, tracks), lambda: numbers), settings)


def _as_tracks(masks: Masks) -> Tracks:
    return masks if isinstance(masks, Tracks) else Tracks.from_frames(masks)


def _callers_ids(tracks: Tracks) -> np.ndarray:
    """By label, the id under which the caller knows the object."""
    ids = tracks.source_ids if tracks.is_renumbered else np.arange(tracks.count + 1)
    if ids.max() >= 1 << 24:  # tables by id would not fit in memory
        raise FtioError(f"The masks hold the id {ids.max()}; give ids up to {(1 << 24) - 1:,}.")
    return ids


def _frame_numbers(cuts: Collection[int]) -> tuple[int, ...]:
    return checked(list(cuts), tuple[Natural, ...], "cuts")


def _check_same_size(tracks: Tracks, other: Tracks, name: str) -> None:
    ours, theirs = (len(tracks), *tracks.shape), (len(other), *other.shape)
    if ours != theirs:
        raise FtioError(
            f"The masks have the shape {ours} and the {name} {theirs}; make them equal."
        )
