"""`objects.json`: what became of each proposal, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from deva_ftio.core.label_map import Labels
from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.outputs.reasons import NO_PIXELS, reasons_for
from deva_ftio.stages.consistency.propagate import Finding, Verdict
from deva_ftio.stages.methods import MethodSettings
from deva_ftio.stages.outcome import Outcome
from deva_ftio.stages.selection import combine

OBJECTS = "objects.json"


class Proposal(msgspec.Struct, frozen=True):
    """N, S and C are those after the joins and edits; a part that was joined shows its own."""

    name: str
    source_id: int | None  # None for an object that an edit made
    N: int
    S: float
    C: float
    saliency: float | None
    kept: bool
    id: int | None  # in the masks
    reason: str
    class_name: str | None = msgspec.field(name="class", default=None)


@dataclass(frozen=True)
class Joined:
    part: str
    whole: str
    rule: str
    reason: str


@dataclass(frozen=True)
class Flag:
    name: str
    id: int
    frame: int
    donor: int
    verdict: Verdict
    added_pixels: int
    absorbed: tuple[str, ...]


@dataclass(frozen=True)
class VideoSummary:
    """The entry of one video. Frames are counted from 0 among those that were used."""

    frames: int
    cuts: tuple[int, ...]
    proposals: tuple[Proposal, ...]  # best first
    joins: tuple[Joined, ...]
    corrections: tuple[Flag, ...]
    left_alone: tuple[Flag, ...]


def summarise(
    proposals: Tracks, outcome: Outcome, settings: MethodSettings, cuts: tuple[int, ...]
) -> VideoSummary:
    ids, name = _ids_with_pixels(outcome), outcome.names.of
    joins = (Joined(name(one.part), name(one.whole), one.rule, one.reason) for one in outcome.joins)
    flags = [_flag(one, ids[one.label], outcome) for one in outcome.findings if one.label in ids]
    return VideoSummary(
        frames=len(proposals),
        cuts=cuts,
        proposals=tuple(_rows(proposals, outcome, settings)),
        joins=tuple(joins),
        corrections=tuple(flag for flag in flags if flag.verdict == "corrected"),
        left_alone=tuple(flag for flag in flags if flag.verdict != "corrected"),
    )


def _ids_with_pixels(outcome: Outcome) -> dict[int, int]:
    """Re-tracking and edits can leave a chosen object wholly hidden or lost."""
    shown = set(np.flatnonzero(outcome.tracks.appearances).tolist())
    return {label: id_ for label, id_ in outcome.ids.items() if id_ in shown}


def _rows(proposals: Tracks, outcome: Outcome, settings: MethodSettings) -> Iterator[Proposal]:
    chosen, ids, candidates = outcome.ids, _ids_with_pixels(outcome), outcome.candidates
    appearances, volumes = _extents(proposals, outcome)
    sizes = volumes / (proposals.shape[0] * proposals.shape[1])
    criterion = combine(appearances, sizes, settings.selection)
    for label, reason in reasons_for(outcome, settings).items():
        info = outcome.tracks.info.get(ids.get(label, 0)) or candidates.info_of(label)
        yield Proposal(
            name=outcome.names.of(label),
            source_id=int(proposals.source_ids[label]) if label <= proposals.count else None,
            N=int(appearances[label]),
            S=float(sizes[label]),
            C=float(criterion[label]),
            saliency=outcome.saliency[label] if label < len(outcome.saliency) else None,
            kept=label in ids,
            id=ids.get(label),
            reason=f"{reason}, but {NO_PIXELS}" if label in chosen and label not in ids else reason,
            class_name=info.class_name,
        )


def _extents(proposals: Tracks, outcome: Outcome) -> tuple[Labels, Labels]:
    """By label, the frames that hold the object and its pixels in all of them."""
    appearances, volumes = outcome.candidates.appearances.copy(), outcome.candidates.volumes.copy()
    parts = [join.part for join in outcome.joins if join.part <= proposals.count]
    appearances[parts], volumes[parts] = proposals.appearances[parts], proposals.volumes[parts]
    for label, edited in outcome.edited.items():
        appearances[label], volumes[label] = edited.appearances, edited.volume
    return appearances, volumes


def _flag(finding: Finding, id_: int, outcome: Outcome) -> Flag:
    return Flag(
        outcome.names.of(finding.label),
        id_,
        finding.frame,
        finding.donor,
        finding.verdict,
        finding.added_pixels,
        tuple(map(name_of, finding.absorbed)),
    )
