"""Tracks joined into groups, and the evidence on any two groups."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deva_ftio.core.label_map import Labels
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.linking.survey import Contact, Survey

_NO_CONTACT = Contact(np.zeros(0, np.int32), np.zeros(0, np.int32))
_NOISE = 0.02  # the share of a still region's pixels that may seem to move
_TINY = 1e-6


@dataclass(frozen=True)
class Join:
    """The proposal `part` became part of the object `whole`; both are labels."""

    part: int
    whole: int
    rule: str
    reason: str


class Evidence(NamedTuple):
    """On a part and a whole, over the frames that hold both."""

    size: float  # the part's area over the whole's
    contact: float  # the share of the part's outline that lies along the whole
    touching: float  # the share of all the part's frames in which they touch
    lean: float  # their distance across over their distance up
    speed: float  # of the slower
    drift: float  # |v₁ − v₂|
    slip: float  # |v₁ − v₂| / |v₁ + v₂|
    confirmed: tuple[float, float]  # of each, the share of pixels that bear out its motion
    border: float  # the share of the whole's outline on the picture's edge
    # Of the largest track in each: trousers stay plain when a shoe has joined them.
    intricacy: tuple[float, float]

    def both_move(self, settings: LinkingSettings) -> bool:
        """Not if one only seems to, because the other's flow spills onto it."""
        less, more = sorted(self.confirmed)
        enough = min(settings.sure_motion, settings.like_motion * more)
        return self.speed >= settings.min_speed and less >= max(enough, _NOISE)


class Groups:
    """Every track begins as a group of its own. A group is known by its lowest label."""

    def __init__(self, survey: Survey, count: int) -> None:
        self.histories = dict(survey.histories)
        self._cores = dict(survey.histories)
        self._parents = list(range(count + 1))
        self._joins: list[Join] = []
        self._contacts: dict[int, dict[int, Contact]] = {label: {} for label in self.histories}
        for (one, other), contact in survey.contacts.items():
            self._contacts[one][other] = self._contacts[other][one] = contact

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

    def neighbours(self, group: int, least_frames: float) -> list[int]:
        """The groups that it touches in at least so many frames, the longest seam first."""
        lengths = {
            other: int(contact.lengths.sum())
            for other, contact in self._contacts[group].items()
            if len(contact.frames) >= least_frames
        }
        return sorted(lengths, key=lambda other: (-lengths[other], other))

    def evidence(self, part: int, whole: int) -> Evidence | None:
        """None if no frame holds both."""
        ours, theirs = self.histories[part].beside(self.histories[whole])
        if not len(ours.frames):
            return None
        contact = self._contacts[part].get(whole, _NO_CONTACT)
        one, other = ours.velocities, theirs.velocities
        speeds = np.abs([one, other, one - other, one + other]).mean(axis=1).tolist()
        across, up = np.abs(ours.centroids - theirs.centroids).sum(axis=0).tolist()
        return Evidence(
            size=ours.volume / theirs.volume,
            contact=int(contact.lengths.sum()) / ours.outline,
            touching=len(contact.frames) / len(self.histories[part].frames),
            lean=across / (up + _TINY),
            speed=min(speeds[:2]),
            drift=speeds[2],
            slip=(speeds[2] + _TINY) / (speeds[3] + _TINY),
            confirmed=(ours.confirmed_share, theirs.confirmed_share),
            border=theirs.border_share,
            intricacy=(self._cores[part].intricacy, self._cores[whole].intricacy),
        )

    def join(self, one: int, other: int, rule: str, reason: str) -> None:
        kept, gone = sorted((one, other))
        self._parents[gone] = kept
        self._joins.append(Join(gone, kept, rule, reason))
        cores = self._cores[kept], self._cores.pop(gone)
        self._cores[kept] = max(cores, key=lambda core: core.volume)
        seam = self._contacts[gone].pop(kept, _NO_CONTACT)
        self._contacts[kept].pop(gone, None)
        self.histories[kept] = self.histories[kept].joined(self.histories.pop(gone), *seam)
        for neighbour, contact in self._contacts.pop(gone).items():
            del self._contacts[neighbour][gone]
            if earlier := self._contacts[kept].get(neighbour):
                contact = _added(earlier, contact)
            self._contacts[kept][neighbour] = self._contacts[neighbour][kept] = contact


def _added(one: Contact, other: Contact) -> Contact:
    frames, rows = np.unique(np.concatenate([one.frames, other.frames]), return_inverse=True)
    lengths = np.bincount(rows, np.concatenate([one.lengths, other.lengths]))
    return Contact(frames, lengths.astype(np.int32))
