"""Tracks joined into groups, and the features of any two groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.measure import Measurements
from deva_ftio.stages.linking.series import Series
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.linking.tracklets import Column, centroids, velocities

_NOISE = 0.02  # the share of a still region's pixels that may seem to move
_TINY = 1e-6


@dataclass(frozen=True)
class Join:
    """The proposal `part` became part of the object `whole`; both are labels."""

    part: int
    whole: int
    rule: str
    reason: str


class PairFeatures(NamedTuple):
    """Of a part and a whole, over the frames that hold both."""

    size: float  # the part's area over the whole's
    contact: float  # the share of the part's perimeter that lies along the whole
    touching: float  # the share of all the part's frames in which they touch
    lean: float  # their distance across over their distance up
    speed: float  # of the slower
    velocity_difference: float  # |v₁ − v₂|
    relative_velocity: float  # |v₁ − v₂| / |v₁ + v₂|
    moving_shares: tuple[float, float]
    border: float  # the share of the whole's perimeter on the picture's edge
    # Of the largest track in each, so that trousers stay compact when a shoe has joined them.
    perimeter_ratios: tuple[float, float]

    def both_move(self, settings: LinkingSettings) -> bool:
        """Not if one only seems to, because the other's flow spills onto it."""
        less, more = sorted(self.moving_shares)
        enough = min(settings.sure_motion, settings.like_motion * more)
        return self.speed >= settings.min_speed and less >= max(enough, _NOISE)


class Groups:
    """Every track begins as a group of its own. A group is known by its lowest label."""

    def __init__(self, measured: Measurements, tracks: Tracks) -> None:
        self.tracklets = dict(measured.tracklets)
        self._largest = dict(measured.tracklets)
        self._parents = list(range(tracks.count + 1))
        self._joins: list[Join] = []
        self._seams: dict[int, dict[int, Series]] = {label: {} for label in self.tracklets}
        for (one, other), seam in measured.seams.items():
            self._seams[one][other] = self._seams[other][one] = seam
        self._instances: dict[int, set[int]] = {}
        self._seen_apart: dict[int, set[int]] = {}
        for label, info in tracks.info.items():
            if info.instance is not None:
                self._instances[label] = {info.instance}
                self._seen_apart[label] = set(info.apart_from)

    def group_of(self, label: int) -> int:
        while (parent := self._parents[label]) != label:
            self._parents[label] = self._parents[parent]
            label = parent
        return label

    def table(self) -> Labels:
        """By label, its group."""
        groups = [self.group_of(label) for label in range(len(self._parents))]
        return np.array(groups, np.min_scalar_type(len(groups) - 1))

    def joins(self) -> tuple[Join, ...]:
        """In the order in which they were made, each with the group that it ended in."""
        return tuple(
            Join(join.part, self.group_of(join.whole), join.rule, join.reason)
            for join in self._joins
        )

    def info(self, tracks: Tracks) -> Mapping[int, ObjectInfo]:
        """By group, what is known of its largest member, where one with a class comes first."""

        def precedence(label: int) -> tuple[bool, bool, float]:
            info = tracks.info[label]
            return info.instance is not None, info.class_name is not None, tracks.volumes[label]

        return {self.group_of(one): tracks.info[one] for one in sorted(tracks.info, key=precedence)}

    def are_distinct(self, one: int, other: int) -> bool:
        """Whether the detector saw a member of each in a box of its own on the same frame."""
        return any(
            not self._instances.get(ours, set()).isdisjoint(self._seen_apart.get(theirs, ()))
            for ours, theirs in ((one, other), (other, one))
        )

    def neighbours(self, group: int, least_frames: float) -> list[int]:
        """The groups that it touches in at least so many frames, the longest seam first."""
        seams = self._seams[group]
        often = [other for other, seam in seams.items() if seam.frame_count >= least_frames]
        return sorted(often, key=lambda other: (-seams[other].totals[0], other))

    def touching_frames(self, one: int, other: int) -> Labels:
        return self._seams[one][other].merged.frames

    def members(self, group: int, runs: LabelMap) -> list[int]:
        """The labels in the frame `runs` that belong to `group`."""
        return [label for label in runs.regions.labels.tolist() if self.group_of(label) == group]

    def features(self, part: int, whole: int) -> PairFeatures | None:
        """None if no frame holds both."""
        ours, theirs = self.tracklets[part].in_shared_frames(self.tracklets[whole])
        if not len(ours):
            return None
        seam = self._seams[part].get(whole)
        length, frames = (seam.totals[0], seam.frame_count) if seam else (0, 0)
        one, other = velocities(ours), velocities(theirs)
        speeds = (np.abs([one, other, one - other, one + other]).sum(axis=1) / len(one)).tolist()
        across, up = np.abs(centroids(ours) - centroids(theirs)).sum(axis=0).tolist()
        our, their = (rows.sum(axis=0, dtype=np.float64).tolist() for rows in (ours, theirs))
        return PairFeatures(
            size=our[Column.AREA] / their[Column.AREA],
            contact=length / our[Column.PERIMETER],
            touching=frames / self.tracklets[part].frame_count,
            lean=across / (up + _TINY),
            speed=min(speeds[:2]),
            velocity_difference=speeds[2],
            relative_velocity=(speeds[2] + _TINY) / (speeds[3] + _TINY),
            moving_shares=(
                our[Column.MOVING] / our[Column.AREA],
                their[Column.MOVING] / their[Column.AREA],
            ),
            border=their[Column.BORDER] / their[Column.PERIMETER],
            perimeter_ratios=(
                self._largest[part].perimeter_ratio,
                self._largest[whole].perimeter_ratio,
            ),
        )

    def join(self, one: int, other: int, rule: str, reason: str) -> None:
        kept, gone = sorted((one, other))
        self._parents[gone] = kept
        self._joins.append(Join(gone, kept, rule, reason))
        for sets in (self._instances, self._seen_apart):
            fewer, more = sorted((sets.pop(kept, set()), sets.pop(gone, set())), key=len)
            more |= fewer
            sets[kept] = more
        largest = self._largest[kept], self._largest.pop(gone)
        self._largest[kept] = max(largest, key=lambda tracklet: tracklet.volume)
        seam = self._seams[gone].pop(kept, None)
        self._seams[kept].pop(gone, None)
        self.tracklets[kept] = self.tracklets[kept].joined(self.tracklets.pop(gone), seam)
        for neighbour, seam in self._seams.pop(gone).items():
            del self._seams[neighbour][gone]
            earlier = self._seams[kept].get(neighbour)
            joined = earlier + seam if earlier else seam
            self._seams[kept][neighbour] = self._seams[neighbour][kept] = joined
