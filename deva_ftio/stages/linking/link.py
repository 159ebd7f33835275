"""Mend the tracks of a video and rank them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from deva_ftio.core.pictures import Pictures
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.backfill import backfill
from deva_ftio.stages.linking.carving import carve
from deva_ftio.stages.linking.groups import Groups, Join
from deva_ftio.stages.linking.motion import working_shape
from deva_ftio.stages.linking.ranking import saliency_of
from deva_ftio.stages.linking.riders import seat_rider
from deva_ftio.stages.linking.seams import sealed
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.linking.survey import Survey, survey
from deva_ftio.stages.linking.touching import join_touching

__all__ = ["Join", "Linked", "link", "link_surveyed"]


@dataclass(frozen=True)
class Linked:
    """A group carries the label of its earliest member, and the other members' are unused."""

    tracks: Tracks
    saliency: tuple[float, ...]  # by label; the highest is 1
    joins: tuple[Join, ...]


def link(
    tracks: Tracks,
    pictures: Pictures,
    settings: LinkingSettings = LinkingSettings(),
    *,
    cuts: Collection[int] = (),
) -> Linked:
    """Join the pieces of each object, fill in where it was missed, and rank the objects.

    `cuts` are the frames that begin a new shot: nothing is followed across one.
    """
    return link_surveyed(tracks, survey(tracks, pictures, cuts), settings)


def link_surveyed(tracks: Tracks, measured: Survey, settings: LinkingSettings) -> Linked:
    """`link` after its costly pass over the pictures, which no setting changes."""
    groups = Groups(measured, tracks.count)
    mounts = carve(groups, measured.origins, tracks, settings)
    join_touching(groups, settings)

    saliency = _saliency(groups, tracks, settings)
    best = sorted(groups.histories, key=lambda group: -saliency[group])[: settings.mended_objects]
    table, to_seal = groups.table(), best if settings.seal else []
    maps = map_ahead(lambda runs: sealed(runs, table, to_seal).relabel(table), tracks.maps)
    tracks = tracks.with_maps(maps)
    for part, whole in mounts.items():
        rider, mount = groups.group_of(part), groups.group_of(whole)
        if rider != mount and rider in best and mount in best:
            tracks = seat_rider(tracks, rider, mount, measured.before(measured.origins[part].frame))
    if settings.backfill or settings.resume:
        tracks = backfill(tracks, groups, best, measured.steps, settings)
        if not np.array_equal(resumed := groups.table(), table):
            tracks = tracks.with_maps(runs.relabel(resumed) for runs in tracks.maps)
    return Linked(tracks, _saliency(groups, tracks, settings), groups.joins())


def _saliency(groups: Groups, tracks: Tracks, settings: LinkingSettings) -> tuple[float, ...]:
    shape = working_shape(tracks.shape)
    values = {
        group: saliency_of(history, shape, settings) for group, history in groups.histories.items()
    }
    highest = max(values.values(), default=0) or 1
    return tuple(values.get(label, 0) / highest for label in range(tracks.count + 1))
