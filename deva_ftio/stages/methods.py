"""The methods: which stages run, from unlimited proposals to a result."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.names import name_of
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.settings import Settings
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages import selection
from deva_ftio.stages.consistency.assess import Memo
from deva_ftio.stages.consistency.propagate import Repair, make_consistent
from deva_ftio.stages.consistency.settings import ConsistencySettings
from deva_ftio.stages.linking.link import Linked, link
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.outcome import Outcome
from deva_ftio.stages.selection import SelectionSettings, label_of

Method = Literal["deva_cut", "first20", "os", "ftio", "ftio_plus", "none"]

log = logging.getLogger(__name__)


class MethodSettings(Settings, frozen=True):
    method: Method = "ftio"
    selection: SelectionSettings = SelectionSettings()
    consistency: ConsistencySettings = ConsistencySettings()
    linking: LinkingSettings = LinkingSettings()


@dataclass(frozen=True)
class Clip:
    """A video's proposals and pictures, with the two costly stages that a method may run on them.

    A caller that keeps their results overrides `link` and `repair`.
    """

    proposals: Tracks
    pictures: Pictures = ()
    find_cuts: Callable[[], Collection[int]] = tuple  # called only by the stages that need them

    def link(self, settings: LinkingSettings) -> Linked:
        return link(self.proposals, self.pictures, settings, cuts=self.find_cuts())

    def repair(
        self, kept: Sequence[int], settings: ConsistencySettings, memo: Memo | None = None
    ) -> Repair:
        chosen, cuts = self.proposals.without_others(kept), self.find_cuts()
        return make_consistent(
            chosen, self.pictures, self.proposals, settings, cuts=cuts, memo=memo
        )


def apply_method(clip: Clip, settings: MethodSettings, *, room: int = MAX_OBJECTS) -> Outcome:
    """`room` is the most objects that `max_objects="salient"` may keep."""
    proposals, rule = clip.proposals, settings.selection
    if settings.method == "none" or not proposals.count:
        return _unchanged(proposals, rule)
    if settings.method == "deva_cut":
        return _deva_cut(proposals, rule)
    if settings.method == "ftio_plus":
        return _ftio_plus(clip, settings, room)
    if settings.method == "first20":
        ranking = selection.first_seen(proposals)
    else:
        ranking = selection.ranking(proposals, selection.criterion(proposals, rule))
    limit = room if rule.classes and rule.max_objects == "salient" else rule.limit
    kept, reasons = selection.choose(proposals, ranking, ranking, rule, limit)
    if settings.method == "ftio":
        repair = clip.repair(kept, settings.consistency)
        return Outcome(
            repair.tracks.keep(kept),
            proposals,
            kept,
            ranking,
            findings=repair.findings,
            reasons=reasons,
        )
    return Outcome(proposals.keep(kept), proposals, kept, ranking, reasons=reasons)


def _unchanged(proposals: Tracks, rule: SelectionSettings) -> Outcome:
    ranking = tuple(np.flatnonzero(proposals.appearances).tolist())
    kept, reasons = selection.choose(proposals, ranking, ranking, rule, len(ranking))
    slots = selection.by_source_id(proposals, kept)
    return Outcome(proposals.keep(slots), proposals, slots, ranking, reasons=reasons)


def _deva_cut(proposals: Tracks, rule: SelectionSettings) -> Outcome:
    if rule.names or rule.classes:
        raise FtioError(
            "method=deva_cut is fixed; selection.keep, drop, only and classes need another method."
        )
    slots = selection.deva_cut(proposals, rule.limit)
    return Outcome(proposals.keep(slots), proposals, slots, selection.first_seen(proposals))


def _ftio_plus(clip: Clip, settings: MethodSettings, room: int) -> Outcome:
    rule, proposals = settings.selection, clip.proposals
    if any(info.saliency is not None for info in proposals.info.values()):
        # The source found whole objects, so there is nothing to join.
        infos = [proposals.info_of(label) for label in range(proposals.count + 1)]
        linked = Linked(proposals, tuple(info.saliency or 0.0 for info in infos), ())
        subjects: Collection[int] = {label for label, info in enumerate(infos) if info.is_subject}
    else:
        linked = clip.link(settings.linking)
        subjects = set(linked.subjects)
    _refuse_joined_names(linked, rule)
    tracks = linked.tracks
    by_saliency = selection.ranking(tracks, np.array(linked.saliency))
    ranking = tuple(sorted(by_saliency, key=lambda label: label not in subjects))
    wanted, limit = ranking, rule.limit
    if rule.max_objects == "salient":
        wanted, limit = tuple(one for one in ranking if rule.classes or one in subjects), room
    kept, reasons = selection.choose(tracks, ranking, wanted, rule, limit)
    if rule.max_objects == "salient" and len(kept) == room < len(wanted):
        log.warning("A result holds %d objects, so less salient ones are left out.", room)
    return Outcome(
        tracks.keep(kept), tracks, kept, ranking, linked.saliency, linked.joins, reasons=reasons
    )


def _refuse_joined_names(linked: Linked, rule: SelectionSettings) -> None:
    named = {label_of(name) for name in rule.names}
    for join in linked.joins:
        if join.part in named and not linked.tracks.appearances[join.part]:
            part, whole = name_of(join.part), name_of(join.whole)
            raise FtioError(
                f"{part} was joined to {whole}; name that instead, or detach {part} in edits=."
            )
