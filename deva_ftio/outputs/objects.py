"""`objects.json`: what became of each proposal, and why."""

from dataclasses import dataclass

from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages import selection
from deva_ftio.stages.consistency.propagate import Finding, Verdict
from deva_ftio.stages.methods import MethodSettings
from deva_ftio.stages.outcome import Outcome

OBJECTS = "objects.json"


@dataclass(frozen=True)
class Proposal:
    name: str
    source_id: int
    N: int  # N, S and C are of the proposal as the source gave it
    S: float
    C: float
    saliency: float | None
    kept: bool
    id: int | None  # in the masks
    reason: str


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
    ids = {label: id_ for id_, label in enumerate(outcome.kept, 1)}
    sizes, criterion = (
        selection.sizes(proposals),
        selection.criterion(proposals, settings.selection),
    )
    reasons = _reasons(outcome, settings)
    rows = tuple(
        Proposal(
            name_of(label),
            int(proposals.source_ids[label]),
            int(proposals.appearances[label]),
            float(sizes[label]),
            float(criterion[label]),
            outcome.saliency[label] if outcome.saliency else None,
            label in ids,
            ids.get(label),
            reason,
        )
        for label, reason in reasons.items()
    )
    joins = tuple(
        Joined(name_of(j.part), name_of(j.whole), j.rule, j.reason) for j in outcome.joins
    )
    flags = [_flag(finding, ids[finding.label]) for finding in outcome.findings]
    corrections = tuple(flag for flag in flags if flag.verdict == "corrected")
    left_alone = tuple(flag for flag in flags if flag.verdict != "corrected")
    return VideoSummary(len(proposals), cuts, rows, joins, corrections, left_alone)


def _reasons(outcome: Outcome, settings: MethodSettings) -> dict[int, str]:
    rule = settings.selection
    measure = {"combined": "C", "count": "N", "size": "S"}[rule.criterion]
    measures = {"os": measure, "ftio": measure, "ftio_plus": "saliency"}
    by = measures.get(settings.method, "first appearance")
    reasons = {label: f"rank {rank} by {by}" for rank, label in enumerate(outcome.ranking, 1)}
    for override, names in (("keep", rule.keep), ("drop", rule.drop)):
        reasons.update({selection.label_of(name): f"selection.{override}" for name in names})
    for join in outcome.joins:
        reasons.setdefault(join.part, f"joined to {name_of(join.whole)}")
    return reasons


def _flag(finding: Finding, id_: int) -> Flag:
    return Flag(
        name_of(finding.label),
        id_,
        finding.frame,
        finding.donor,
        finding.verdict,
        finding.added_pixels,
        tuple(map(name_of, finding.absorbed)),
    )


Account, account_for = VideoSummary, summarise
