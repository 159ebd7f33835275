"""Object selection (FTIO, section 2.1.1), and the baselines that it replaces."""

import logging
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

log = logging.getLogger(__name__)

Values = NDArray[np.float64]  # by label


class SelectionSettings(Settings, frozen=True):
    """Which proposals are kept: the overrides `selection.*`.

    Parameters
    ----------
    alpha : float, optional
        α in C = N + αS (equation 4): the weight of size against count.
    criterion : {"combined", "count", "size"}, optional
        Rank by C, or by N or S alone. `ftio_plus` ranks by saliency instead.
    max_objects : int or "salient", optional
        How many to keep, from 1 to 255. "salient" is as many as matter for `ftio_plus`, and 20
        for the other methods.
    keep, drop : sequence of str, optional
        Proposals by name, such as "p12", or "video/p12" among several videos.
    only : sequence of str, optional
        Exactly these proposals, in the videos that they name, whatever the other settings say.
    classes : sequence of str, optional
        Keep the objects of these classes, salient or not, and no others.

    Raises
    ------
    FtioError
        If a value is out of range.

    Examples
    --------
    >>> SelectionSettings(alpha=13, drop=["p2"]).drop
    ('p2',)
    """

    alpha: NonNegative = 5  # α of equation 4: the weight of size against count
    criterion: Literal["combined", "count", "size"] = "combined"  # C, or N or S alone
    # 1 to 255, or salient: with ftio_plus the objects that matter, and with other methods 20
    max_objects: Annotated[int, Meta(ge=1, le=MAX_OBJECTS)] | Literal["salient"] = DEFAULT_OBJECTS
    keep: tuple[str, ...] = ()  # proposals to keep whatever their rank
    drop: tuple[str, ...] = ()  # proposals to leave out
    only: tuple[str, ...] = ()  # keep exactly these proposals, in the videos that they name
    classes: tuple[str, ...] = ()  # keep the objects of these classes, and no others

    @property
    def names(self) -> tuple[str, ...]:
        """Every proposal that the user named."""
        return (*self.keep, *self.drop, *self.only)

    @property
    def limit(self) -> int:
        return DEFAULT_OBJECTS if self.max_objects == "salient" else self.max_objects


def for_video(settings: SelectionSettings, video: str) -> SelectionSettings:
    """`settings` with only the names of proposals that concern `video`."""

    def own(names: tuple[str, ...]) -> tuple[str, ...]:
        parts = (name.rpartition("/") for name in names)
        return tuple(name for owner, _, name in parts if owner in ("", video))

    return replace(
        settings, keep=own(settings.keep), drop=own(settings.drop), only=own(settings.only)
    )


def label_of(name: str) -> int:
    if not (match := re.fullmatch(r"[pP]([1-9]\d*)", name)):
        raise FtioError(
            f"{name!r} in selection.keep, drop or only is not a proposal's name; "
            "the report and objects.json list them, as p1, p2, ..."
        )
    return int(match[1])


def sizes(tracks: Tracks) -> Values:
    """S of equation 2: the object's share of the frame, summed over frames."""
    return tracks.volumes / (tracks.shape[0] * tracks.shape[1])


def criterion(tracks: Tracks, settings: SelectionSettings) -> Values:
    return combine(tracks.appearances, sizes(tracks), settings)


def combine(counts: Labels, sizes: Values, settings: SelectionSettings) -> Values:
    """C = N + αS of equation 4, or one of its terms alone."""
    if settings.criterion == "count":
        return counts.astype(np.float64)
    return sizes if settings.criterion == "size" else counts + settings.alpha * sizes


def ranking(tracks: Tracks, values: Values) -> tuple[int, ...]:
    """The labels in use, highest value first. Of equals, the one that appeared first leads."""
    order = np.argsort(-values, kind="stable")
    return tuple(order[tracks.appearances[order] > 0].tolist())


def choose(
    tracks: Tracks,
    ranked: Sequence[int],
    wanted: Sequence[int],
    settings: SelectionSettings,
    limit: int,
) -> tuple[tuple[int, ...], dict[int, str]]:
    """The first `limit` of `wanted` once the user has had a say, in `ranked` order.

    Also gives the reason for each object that lost its place to one in `settings.keep`.
    """
    if settings.only:
        only, _ = _named(SelectionSettings(keep=settings.only), ranked, MAX_OBJECTS)
        kept = tuple(label for label in ranked if label in only)
        return kept, dict.fromkeys(ranked, "selection.only")
    keep, drop = _named(settings, ranked, limit)
    others = [label for label in wanted if label not in drop and has_class(tracks, label, settings)]
    chosen = keep.union([label for label in others if label not in keep][: limit - len(keep)])
    if evicted := [label for label in others[:limit] if label not in chosen]:
        log.warning(
            "selection.keep takes the place of %s; raise selection.max_objects to keep both.",
            ", ".join(map(name_of, evicted)),
        )
    kept = tuple(label for label in ranked if label in chosen)
    return kept, dict.fromkeys(evicted, "made room for selection.keep")


def _named(
    settings: SelectionSettings, ranked: Sequence[int], limit: int
) -> tuple[set[int], set[int]]:
    keep, drop = ({label_of(name) for name in names} for names in (settings.keep, settings.drop))
    for label in sorted((keep | drop).difference(ranked)):
        raise FtioError(
            f"There is no {name_of(label)} to keep or drop; see objects.json for names."
        )
    for label in sorted(keep & drop):
        raise FtioError(f"{name_of(label)} is in both selection.keep and selection.drop.")
    if len(keep) > limit:
        raise FtioError(f"selection.keep names {len(keep)} objects; raise selection.max_objects.")
    return keep, drop


def has_class(tracks: Tracks, label: int, settings: SelectionSettings) -> bool:
    """Whether it has a wanted class, and is not what its source takes for a part or a double."""
    if not settings.classes:
        return True
    info = tracks.info_of(label)
    is_wanted = (info.class_name or "").casefold() in map(str.casefold, settings.classes)
    return is_wanted and (info.is_trusted or info.saliency is None)


def by_source_id(tracks: Tracks, labels: Sequence[int]) -> tuple[int, ...]:
    """The label for each id from 1, with 0 for an unused id, so that objects keep their ids.

    Those whose ids are too large for a palette take the free ones, in order of first appearance.
    """
    if len(labels) > MAX_OBJECTS:
        raise FtioError(
            f"method=none would keep {len(labels)} objects, and a result holds {MAX_OBJECTS}; "
            "select among them with another method, such as method=os."
        )
    ids = tracks.source_ids.tolist()
    slots = {ids[label]: label for label in labels if ids[label] <= MAX_OBJECTS}
    free = [id_ for id_ in range(1, MAX_OBJECTS + 1) if id_ not in slots]
    slots.update(zip(free, (label for label in labels if ids[label] > MAX_OBJECTS), strict=False))
    return tuple(slots.get(id_, 0) for id_ in range(1, max(slots, default=0) + 1))


def first_seen(tracks: Tracks) -> tuple[int, ...]:
    """The labels in order of their first frame and, within it, of falling area."""
    seen: dict[int, None] = {}
    for runs in tracks.maps:
        labels, areas, _, _ = runs.regions
        seen.update(dict.fromkeys(labels[np.argsort(-areas, kind="stable")].tolist()))
    return tuple(seen)


def deva_cut(tracks: Tracks, max_objects: int = DEFAULT_OBJECTS) -> tuple[int, ...]:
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
    return tuple(0 if one in slots[i + 1 :] else one for i, one in enumerate(slots))
