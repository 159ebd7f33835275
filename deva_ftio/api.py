"""The stages as calls on plain arrays.

Masks are (frames, height, width) integer ids with 0 for the background, or `Tracks`, or any
iterable of frames. Pictures are (frames, height, width, 3) uint8 RGB, or any sequence of frames.
`numpy.asarray` turns the `Tracks` that come back into an array.
"""

from collections.abc import Collection, Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from deva_ftio.core.errors import FtioError
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Task, Truth
from deva_ftio.scoring.matching import score_video
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.consistency import propagate
from deva_ftio.stages.consistency.settings import ConsistencySettings
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.methods import Clip, MethodSettings, apply_method
from deva_ftio.stages.outcome import Outcome
from deva_ftio.stages.selection import SelectionSettings

Masks = Tracks | Iterable[ArrayLike]


def select(
    proposals: Masks,
    *,
    alpha: float = SelectionSettings().alpha,
    max_objects: int = SelectionSettings().limit,
    criterion: Literal["combined", "count", "size"] = SelectionSettings().criterion,
) -> Tracks:
    """Keep the `max_objects` best by C = N + αS (FTIO, equation 4), with ids in rank order."""
    rule = SelectionSettings(alpha=alpha, max_objects=max_objects, criterion=criterion)
    return apply_method(Clip(_renumbered(proposals)), MethodSettings("os", rule)).tracks


def make_consistent(
    masks: Masks,
    pictures: Pictures,
    proposals: Masks | None = None,
    settings: ConsistencySettings = ConsistencySettings(),
    *,
    cuts: Collection[int] = (),
) -> propagate.Repair:
    """Repair masks that flicker (FTIO, section 2.1.2). They keep their ids.

    Give the `proposals` that the masks were selected from, so that split-off parts can be found.
    `cuts` are the frames that begin a new shot.
    """
    tracks = _as_numbered(masks)
    unlimited = tracks if proposals is None else _renumbered(proposals)
    _check_pictures(tracks, pictures)
    _check_same_size(tracks, unlimited, "proposals")
    return propagate.make_consistent(tracks, pictures, unlimited, settings, cuts=cuts)


def ftio(
    proposals: Masks,
    pictures: Pictures,
    selection: SelectionSettings = SelectionSettings(),
    consistency: ConsistencySettings = ConsistencySettings(),
    *,
    cuts: Collection[int] = (),
) -> Outcome:
    """The paper's method: select, then make consistent."""
    return _apply(proposals, pictures, MethodSettings("ftio", selection, consistency), cuts)


def ftio_plus(
    proposals: Masks,
    pictures: Pictures,
    selection: SelectionSettings = SelectionSettings(),
    linking: LinkingSettings = LinkingSettings(),
    *,
    cuts: Collection[int] = (),
) -> Outcome:
    """Join the pieces of each object, then select by saliency."""
    return _apply(
        proposals, pictures, MethodSettings("ftio_plus", selection, linking=linking), cuts
    )


def score(
    masks: Masks, truth: Masks, *, task: Task = "unsupervised", void: int | None = 255
) -> Scores:
    """J and F in percent for every id of `truth`, leaving out the pixels whose id is `void`."""
    result, annotated = _as_numbered(masks), _renumbered(truth)
    _check_same_size(result, annotated, "truth")
    if task == "semi-supervised" and result is masks:
        result = result.with_source_ids()
    ids = annotated.source_ids
    labels = {int(ids[label]): int(label) for label in np.flatnonzero(annotated.appearances)}
    void_label = labels.pop(void, None) if void else None
    if not labels:
        raise FtioError(f"The truth has no object; if {void} is one, pass void=None.")
    objects = dict(sorted(labels.items()))
    return score_video(
        result, Truth(annotated, tuple(range(len(result))), objects, void_label), task
    )


def _apply(
    proposals: Masks, pictures: Pictures, settings: MethodSettings, cuts: Collection[int]
) -> Outcome:
    tracks = _renumbered(proposals)
    _check_pictures(tracks, pictures)
    return apply_method(Clip(tracks, pictures, lambda: cuts), settings)


def _renumbered(masks: Masks) -> Tracks:
    return masks if isinstance(masks, Tracks) else Tracks.from_frames(masks)


def _as_numbered(masks: Masks) -> Tracks:
    return masks if isinstance(masks, Tracks) else Tracks.from_frames(masks).with_source_ids()


def _check_same_size(tracks: Tracks, other: Tracks, name: str) -> None:
    ours, theirs = (len(tracks), *tracks.shape), (len(other), *other.shape)
    if ours != theirs:
        raise FtioError(
            f"The masks have the shape {ours} and the {name} {theirs}; make them equal."
        )


def _check_pictures(tracks: Tracks, pictures: Pictures) -> None:
    wanted = (len(tracks), *tracks.shape, 3)
    first = np.asarray(pictures[0] if len(pictures) else ())
    if (len(pictures), *first.shape) != wanted or first.dtype != np.uint8:
        raise FtioError(
            f"The pictures are {first.dtype} of shape {(len(pictures), *first.shape)}; "
            f"give uint8 RGB of shape {wanted}."
        )
