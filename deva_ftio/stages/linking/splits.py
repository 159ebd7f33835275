"""Tracks that begin inside another: most are its parts, and a few are riders told apart late."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from deva_ftio.core.boxes import box_around
from deva_ftio.core.label_map import LabelMap, Mask
from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.groups import Groups, PairFeatures
from deva_ftio.stages.linking.measure import Onset
from deva_ftio.stages.linking.motion import Affine, working_shape
from deva_ftio.stages.linking.settings import LinkingSettings


class Rider(NamedTuple):
    label: int
    mount: int
    frame: int  # the first in which the tracker has them apart


def join_splits(
    groups: Groups, births: Iterable[Onset], tracks: Tracks, settings: LinkingSettings
) -> list[Rider]:
    """Join each new track to the group that its first mask was cut from, but for the riders."""
    riders = []
    for birth in births:
        part, (whole, share) = groups.group_of(birth.label), _origin(groups, birth)
        if whole in (0, part) or share < settings.min_origin or groups.are_distinct(part, whole):
            continue
        pair = groups.features(part, whole)
        if pair and not _move_together(pair, settings):
            continue
        runs = tracks.maps[birth.frame]
        if settings.riders and pair and _is_rider(pair, runs, whole, groups, settings):
            riders.append(Rider(part, whole, birth.frame))
        elif settings.carve:
            reason = f"{share:.0%} of the first mask of {name_of(part)} came from {name_of(whole)}"
            groups.join(part, whole, "carve", f"{reason}, {_afterwards(pair)}.")
    return riders


def _origin(groups: Groups, birth: Onset) -> tuple[int, float]:
    """The group that most of the first mask came from, and its share."""
    shares: dict[int, float] = defaultdict(float)
    for label, share in birth.shares.items():
        shares[groups.group_of(label)] += share if label else 0
    return max(shares.items(), key=lambda item: item[1])


def _move_together(pair: PairFeatures, settings: LinkingSettings) -> bool:
    is_scenery = pair.border > settings.scenery_border
    if pair.velocity_difference < 2 * settings.min_speed and not is_scenery:
        return True
    # Near ground moves against the camera too, so it passes a loose test with what is on it.
    most = settings.rigid_slip if is_scenery else settings.carve_slip
    return pair.relative_velocity <= most and pair.both_move(settings)


def _afterwards(pair: PairFeatures | None) -> str:
    if pair is None:
        return "which ended there"
    return f"and their motions differ by {pair.velocity_difference:.1f} px a frame"


def _is_rider(
    pair: PairFeatures, runs: LabelMap, whole: int, groups: Groups, settings: LinkingSettings
) -> bool:
    """Whether what is cut from `whole` in the frame `runs` is an object of its own.

    A rider is sizeable, has limbs, and is carried along a long seam, where clothes meet along a
    short one. And a person without the shirt falls apart, while a scooter stays in one piece.
    """
    return (
        settings.small_part < pair.size < 1
        and pair.perimeter_ratios[0] > settings.plain_outline
        and pair.contact >= settings.long_seam
        and pair.both_move(settings)
        and pair.relative_velocity <= settings.rigid_slip
        and _loose_share(whole, groups, runs) <= settings.rider_loose
    )


def _loose_share(whole: int, groups: Groups, runs: LabelMap) -> float:
    """How much of `whole` lies outside its largest connected component."""
    mask = np.isin(runs.sampled(working_shape(runs.shape)), groups.members(whole, runs))
    if not mask.any():
        return 1.0
    _, _, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return 1 - statistics[1:, cv2.CC_STAT_AREA].max() / mask.sum()


def cut_out_rider(maps: list[LabelMap], rider: Rider, shot: range) -> None:
    """Cut the rider from the mount's masks in the earlier frames of `shot`, in place.

    It keeps its position within the silhouette of the two, which, unlike flow, cannot drift.
    """
    both = rider.label, rider.mount
    labels = maps[rider.frame].crop(box_around(maps[rider.frame], both))
    seat = (labels == rider.label).view(np.uint8)
    from_seat = np.linalg.inv(_spread(np.isin(labels, both)))
    for index in reversed(range(shot.start, rider.frame)):
        if rider.mount not in maps[index].labels:
            break
        labels = maps[index].to_array()
        inside = labels[box_around(maps[index], both)]
        to_here = _spread(np.isin(inside, both)) @ from_seat
        is_seat = cv2.warpAffine(seat, to_here[:2], inside.shape[::-1]) > 0
        inside[is_seat & (inside == rider.mount)] = rider.label
        maps[index] = LabelMap.from_array(labels)


def _spread(mask: Mask) -> Affine:
    """The map that gives a unit blob the centre, width and height of `mask`."""
    moments = cv2.moments(mask.view(np.uint8))
    x, y, wide, high = (moments[key] / moments["m00"] for key in ("m10", "m01", "mu20", "mu02"))
    return np.array([[np.sqrt(wide + 1), 0, x], [0, np.sqrt(high + 1), y], [0, 0, 1]])
