"""What a method, and then the edits, made of a video's proposals."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from deva_ftio.core.names import Names
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.consistency.propagate import Finding
from deva_ftio.stages.linking.link import Join

__all__ = ["EditedObject", "Finding", "Join", "Outcome"]


@dataclass(frozen=True)
class EditedObject:
    """An object whose masks edits have made or changed, before others hide any of it."""

    appearances: int  # frames
    volume: int  # pixels in all frames
    prompted: frozenset[int]  # the frames on which the user marked it


@dataclass(frozen=True)
class Outcome:
    """Objects are named by their labels in `candidates`, everywhere but in `tracks`."""

    tracks: Tracks  # the result, with ids in rank order
    candidates: Tracks  # what was chosen from: the proposals, after linking if there was any
    kept: tuple[int, ...]  # the label behind each id; 0 for an id that is unused
    ranking: tuple[int, ...]  # all candidates, best first
    saliency: tuple[float, ...] = ()  # by label
    joins: tuple[Join, ...] = ()
    findings: tuple[Finding, ...] = ()
    # By label, why it was kept or dropped, where its rank is not the reason.
    reasons: Mapping[int, str] = field(default_factory=dict)
    added: int = 0  # how many objects the edits made; they have the highest labels
    edited: Mapping[int, EditedObject] = field(default_factory=dict)  # by label

    @property
    def names(self) -> Names:
        return Names(self.candidates.count - self.added)

    @property
    def ids(self) -> dict[int, int]:
        """By label, the id in `tracks` of each object that is kept."""
        return {label: id_ for id_, label in enumerate(self.kept, 1) if label}
