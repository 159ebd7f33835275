"""Riders that the tracker tells from their mounts only late."""

import cv2
import numpy as np

from deva_ftio.core.boxes import box_around
from deva_ftio.core.label_map import LabelMap, Mask
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.groups import Evidence, Groups
from deva_ftio.stages.linking.motion import Affine, working_shape
from deva_ftio.stages.linking.settings import LinkingSettings


def is_rider(
    evidence: Evidence, runs: LabelMap, whole: int, groups: Groups, settings: LinkingSettings
) -> bool:
    """Whether what is cut from `whole` in the frame `runs` is an object of its own.

    A rider is sizeable, has limbs, and is carried along a long seam, where clothes meet along a
    short one. And a person without the shirt falls apart, while a scooter stays a scooter.
    """
    return (
        settings.small_part < evidence.size < 1
        and evidence.intricacy[0] > settings.plain_outline
        and evidence.contact >= settings.long_seam
        and evidence.both_move(settings)
        and evidence.slip <= settings.rigid_slip
        and _loose_share(whole, groups, runs) <= settings.rider_loose
    )


def seat_rider(tracks: Tracks, rider: int, mount: int, frames: range) -> Tracks:
    """Cut the rider from the mount's masks in `frames`, as it is in the frame that follows them.

    It keeps its place in the silhouette of the two, which, unlike flow, cannot drift.
    """
    maps = list(tracks.maps)
    labels = tracks[frames.stop]
    box = box_around(maps[frames.stop], (rider, mount))
    seat = (labels[box] == rider).view(np.uint8)
    from_seat = np.linalg.inv(_spread(np.isin(labels[box], (rider, mount))))
    for index in reversed(frames):
        if mount not in maps[index].labels:
            break
        labels = tracks[index]
        inside = labels[box_around(maps[index], (rider, mount))]
        is_mount = inside == mount
        to_here = _spread(is_mount | (inside == rider)) @ from_seat
        inside[is_mount & (cv2.warpAffine(seat, to_here[:2], inside.shape[::-1]) > 0)] = rider
        maps[index] = LabelMap.from_array(labels)
    return tracks.with_maps(maps)


def _spread(mask: Mask) -> Affine:
    """The map that gives a unit blob the centre, width and height of `mask`."""
    moments = cv2.moments(mask.view(np.uint8))
    x, y, wide, high = (moments[key] / moments["m00"] for key in ("m10", "m01", "mu20", "mu02"))
    return np.array([[np.sqrt(wide + 1), 0, x], [0, np.sqrt(high + 1), y], [0, 0, 1]])


def _loose_share(whole: int, groups: Groups, runs: LabelMap) -> float:
    """How much of `whole` lies outside its largest piece."""
    members = [label for label in runs.regions.labels.tolist() if groups.group_of(label) == whole]
    mask = np.isin(runs.sampled(working_shape(runs.shape)), members)
    if not mask.any():
        return 1.0
    _, _, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return 1 - statistics[1:, cv2.CC_STAT_AREA].max() / mask.sum()
