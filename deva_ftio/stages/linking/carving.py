"""Tracks that begin inside another: most are its parts, and a few are riders told apart late."""

from collections import defaultdict

from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.groups import Evidence, Groups
from deva_ftio.stages.linking.riders import is_rider
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.linking.survey import Origin


def carve(
    groups: Groups, origins: dict[int, Origin], tracks: Tracks, settings: LinkingSettings
) -> dict[int, int]:
    """In order of birth, join each track to the group that its first mask was cut from.

    Returns the riders, which stay apart, each with its mount.
    """
    mounts = {}
    for part, origin in origins.items():
        whole, share = _donor(groups, origin)
        if not whole or share < settings.min_origin:
            continue
        evidence = groups.evidence(part, whole)
        if evidence and not _move_together(evidence, settings):
            continue
        runs = tracks.maps[origin.frame]
        if settings.riders and evidence and is_rider(evidence, runs, whole, groups, settings):
            mounts[part] = whole
        elif settings.carve:
            reason = f"{share:.0%} of the first mask of {name_of(part)} came from {name_of(whole)}"
            groups.join(part, whole, "carve", f"{reason}, {_afterwards(evidence)}.")
    return mounts


def _donor(groups: Groups, origin: Origin) -> tuple[int, float]:
    shares: dict[int, float] = defaultdict(float)
    for label, share in origin.shares.items():
        shares[groups.group_of(label)] += share
    return max(shares.items(), key=lambda item: item[1], default=(0, 0.0))


def _move_together(evidence: Evidence, settings: LinkingSettings) -> bool:
    is_scenery = evidence.border > settings.scenery_border
    if evidence.drift < 2 * settings.min_speed and not is_scenery:
        return True
    # Near ground moves against the camera too, so it passes a loose test with what is on it.
    most = settings.rigid_slip if is_scenery else settings.carve_slip
    return evidence.slip <= most and evidence.both_move(settings)


def _afterwards(evidence: Evidence | None) -> str:
    if evidence is None:
        return "which ended there"
    return f"and their motions differ by {evidence.drift:.1f} px a frame"
