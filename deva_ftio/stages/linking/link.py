"""Join the pieces of each object, fill in where it was missed, and rank the objects."""

from bisect import bisect
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from deva_ftio.core.pictures import Pictures
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking import faults, parts, ranking, splits
from deva_ftio.stages.linking.backfill import backfill
from deva_ftio.stages.linking.groups import Groups, Join
from deva_ftio.stages.linking.measure import Measurements, Onset, measure
from deva_ftio.stages.linking.settings import LinkingSettings

__all__ = ["Join", "Linked", "link", "link_measured"]


@dataclass(frozen=True)
class Linked:
    """A group carries the label of its earliest member, and the other members' are unused."""

    tracks: Tracks
    saliency: tuple[float, ...]  # by label; the highest is 1
    joins: tuple[Join, ...]
    subjects: tuple[int, ...] = ()  # the labels that `selection.max_objects=salient` keeps


def link(
    tracks: Tracks,
    pictures: Pictures,
    settings: LinkingSettings = LinkingSettings(),
    *,
    cuts: Collection[int] = (),
) -> Linked:
    """`cuts` are the frames that begin a new shot: nothing is followed across one."""
    return link_measured(tracks, pictures, measure(tracks, pictures, cuts), settings)


def link_measured(
    tracks: Tracks, pictures: Pictures, measured: Measurements, settings: LinkingSettings
) -> Linked:
    """`link` after its costly pass over the pictures, which no setting changes."""
    late = [onset for onset in measured.onsets if faults.is_late(onset, measured)]
    is_oversegmented = faults.oversegments(measured, late, settings)
    # A tracker that follows whole objects is trusted, except where a mask is plainly late.
    suspect = measured.onsets if is_oversegmented else late
    births = [one for one in suspect if one.frame == measured.tracklets[one.label].series.span[0]]

    groups = Groups(measured, tracks)
    parts.join_detected(groups, tracks)
    riders = splits.join_splits(groups, births, tracks, settings)
    is_cut = partial(faults.is_cut, tracks, pictures, groups)
    parts.join_touching(groups, settings, lambda *pair: is_oversegmented or is_cut(*pair))
    linked = _redrawn(tracks, groups, riders, suspect, measured, settings)

    saliency = ranking.saliency(groups.tracklets, measured.shape, settings)
    subjects = ranking.subjects(
        linked, groups.tracklets, measured, settings, is_trusted=not is_oversegmented
    )
    return Linked(
        linked.with_info(groups.info(tracks)),
        tuple(saliency.get(label, 0.0) for label in range(tracks.count + 1)),
        groups.joins(),
        tuple(sorted(subjects)),
    )


def _redrawn(
    tracks: Tracks,
    groups: Groups,
    riders: list[splits.Rider],
    suspect: list[Onset],
    measured: Measurements,
    settings: LinkingSettings,
) -> Tracks:
    """The masks of the groups. Only those of the most salient are changed besides."""
    saliency = ranking.saliency(groups.tracklets, measured.shape, settings)
    best = sorted(saliency, key=lambda group: -saliency[group])[: settings.mended_objects]
    table, to_seal = groups.table(), best if settings.seal else []
    maps = list(map_ahead(lambda one: parts.sealed(one, table, to_seal), tracks.maps))
    for label, mount, frame in riders:
        rider = splits.Rider(groups.group_of(label), groups.group_of(mount), frame)
        if rider.label != rider.mount and rider.label in best and rider.mount in best:
            shot = measured.shots[bisect(measured.shots, frame, key=lambda one: one.start) - 1]
            splits.cut_out_rider(maps, rider, shot)
    tracks = tracks.with_maps(maps)
    if not (settings.backfill or settings.resume):
        return tracks
    starts = {(int(table[onset.label]), onset.frame) for onset in suspect}
    tracks = backfill(tracks, groups, best, starts, measured.flows, settings)
    if np.array_equal(resumed := groups.table(), table):
        return tracks
    return tracks.with_maps(runs.relabel(resumed) for runs in tracks.maps)
