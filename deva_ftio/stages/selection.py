"""Object selection (FTIO, section 2.1.1), and the baselines that it replaces."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace
from numpy.typing import NDArray

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Labels
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.names import name_of
from deva_ftio.core.settings import NonNegative, Settings
from deva_ftio.core.tracks import Tracks

DEFAULT_OBJECTS = 20

Values = NDArray[np.float64]  # by label


class SelectionSettings(Settings, frozen=True):
    """`keep` and `drop` take the names in the report: `p12`, or `video/p12` among several."""

    alpha: NonNegative = 5  # α of equation 4: the weight of size against count
    criterion: Literal["combined", "count", "size"] = "combined"
    # "salient" lets ftio_plus keep fewer than 20; for the other methods it is 20.
    max_objects: Annotated[int, Meta(ge=1, le=MAX_OBJECTS)] | Literal["salient"] = DEFAULT_OBJECTS
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    @property
    def limit(self) -> int:
        return DEFAULT_OBJECTS if self.max_objects == "salient" else self.max_objects


def for_video(settings: SelectionSettings, video: str) -> SelectionSettings:
    """`settings` with only the names in `keep` and `drop` that concern `video`."""

    def own(names: tuple[str, ...]) -> tuple[str, ...]:
        parts = (name.rpartition("/") for name in names)
        return tuple(name for owner, _, name in parts if owner in ("", video))

    return replace(settings, keep=own(settings.keep), drop=own(settings.drop))


def label_of(name: str) -> int:
    if not (match := re.fullmatch(r"[pP]([1-9]\d*)", name)):
        raise FtioError(
            f"{name!r} in selection.keep or selection.drop is not a proposal's name; "
            "the report and objects.json list them, as p1, p2, ..."
        )
    return int(match[1])


def sizes(tracks: Tracks) -> Values:
    """S of equation 2: the object's share of the frame, summed over frames."""
    return tracks.volumes / (tracks.shape[0] * tracks.shape[1])


def criterion(tracks: Tracks, settings: SelectionSettings) -> Values:
    """C = N + αS of equation 4, or one of its terms alone."""
    if settings.criterion == "count":
        return tracks.appearances.astype(np.float64)
    if settings.criterion == "size":
        return sizes(tracks)
    return tracks.appearances + settings.alpha * sizes(tracks)


def ranking(tracks: Tracks, values: Values) -> Labels:
    """The labels in use, highest value first. Of equals, the one that appeared first leads."""
    order = np.argsort(-values, kind="stable")
    return order[tracks.appearances[order] > 0]


def choose(
    ranked: Sequence[int], wanted: Sequence[int], settings: SelectionSettings
) -> tuple[int, ...]:
    """The first of `wanted` that fit the limit once the user has had a say, in `ranked` order."""
    keep, drop = ({label_of(name) for name in names} for names in (settings.keep, settings.drop))
    for label in sorted((keep | drop).difference(ranked)):
        raise FtioError(
            f"There is no {name_of(label)} to keep or drop; see objects.json for names."
        )
    for label in sorted(keep & drop):
        raise FtioError(f"{name_of(label)} is in both selection.keep and selection.drop.")
    if len(keep) > settings.limit:
        raise FtioError(f"selection.keep names {len(keep)} objects; raise selection.max_objects.")
    others = [label for label in wanted if label not in keep and label not in drop]
    chosen = keep.union(others[: settings.limit - len(keep)])
    return tuple(label for label in ranked if label in chosen)


def first_seen(tracks: Tracks) -> Labels:
    """The labels in order of their first frame and, within it, of falling area."""
    seen: dict[int, None] = {}
    for runs in tracks.maps:
        labels, areas, _, _ = runs.regions
        seen.update(dict.fromkeys(labels[np.argsort(-areas, kind="stable")].tolist()))
    return np.array(list(seen), np.int64)


def deva_cut(tracks: Tracks, max_objects: int = DEFAULT_OBJECTS) -> Labels:
    """The label in each slot of DEVA's `limit_max_id`, with 0 for a slot left empty.

    Upstream counts an object again in every frame, and it ends in the last slot that it took.
    Equal areas go by falling id, with RGB read in the opposite order to how it was written.
    """
    ids = tracks.source_ids
    if tracks.id_format == "rgb":
        ids = (ids & 0xFF) << 16 | ids & 0xFF00 | ids >> 16
    slots: list[int] = []
    for runs in tracks.maps:
        labels, areas, _, _ = runs.regions
        slots += labels[np.lexsort((ids[labels], areas))[::-1]][: max_objects - len(slots)].tolist()
        if len(slots) == max_objects:
            break
    return np.array([0 if one in slots[i + 1 :] else one for i, one in enumerate(slots)], np.int64)
