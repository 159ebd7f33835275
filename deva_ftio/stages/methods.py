"""The methods: which stages run, from unlimited proposals to a result."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.names import name_of
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.settings import Settings
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import Cache
from deva_ftio.stages import selection
from deva_ftio.stages.consistency.assess import Memo, settings_that_matter
from deva_ftio.stages.consistency.propagate import Finding, Repair, make_consistent
from deva_ftio.stages.consistency.settings import ConsistencySettings
from deva_ftio.stages.linking.link import Join, Linked, link
from deva_ftio.stages.linking.ranking import salient
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.selection import SelectionSettings, label_of

Method = Literal["deva_cut", "first20", "os", "ftio", "ftio_plus"]


class MethodSettings(Settings, frozen=True):
    method: Method = "ftio"
    selection: SelectionSettings = SelectionSettings()
    consistency: ConsistencySettings = ConsistencySettings()
    linking: LinkingSettings = LinkingSettings()


@dataclass(frozen=True)
class Outcome:
    """Objects are named by their labels in `candidates`, everywhere but in `tracks`."""

    tracks: Tracks  # the result, with ids in rank order
    candidates: Tracks  # what was chosen from: the proposals, after linking if there was any
    kept: tuple[int, ...]  # the label behind each id; 0 for an id that DEVA's cut leaves unused
    ranking: tuple[int, ...]  # all candidates, best first
    saliency: tuple[float, ...] = ()  # by label
    joins: tuple[Join, ...] = ()
    findings: tuple[Finding, ...] = ()


def apply_method(
    proposals: Tracks,
    pictures: Pictures,
    settings: MethodSettings,
    *,
    cuts: Collection[int] = (),
    cache: Cache = Cache(None),
    input_key: object = None,
) -> Outcome:
    """With a `cache`, `input_key` must identify the proposals and the pictures."""
    rule, key = settings.selection, (input_key, sorted(cuts))
    if settings.method == "ftio_plus":
        linked = cache.fetch(
            "linked",
            (key, settings.linking),
            Linked,
            lambda: link(proposals, pictures, settings.linking, cuts=cuts),
        )
        return _choose_salient(linked, settings)
    if settings.method == "deva_cut":
        if rule.keep or rule.drop:
            raise FtioError(
                "method=deva_cut is fixed; selection.keep and drop need another method."
            )
        slots = _tuple(selection.deva_cut(proposals, rule.limit))
        return Outcome(
            proposals.keep(slots), proposals, slots, _tuple(selection.first_seen(proposals))
        )
    if settings.method == "first20":
        ranking = _tuple(selection.first_seen(proposals))
    else:
        ranking = _tuple(selection.ranking(proposals, selection.criterion(proposals, rule)))
    kept = selection.choose(ranking, ranking, rule)
    if settings.method != "ftio":
        return Outcome(proposals.keep(kept), proposals, kept, ranking)

    def repair() -> Repair:
        chosen = proposals.without_others(kept)
        consistency = settings.consistency
        with cache.growing("assessed", (key, settings_that_matter(consistency)), Memo) as memo:
            return make_consistent(chosen, pictures, proposals, consistency, cuts=cuts, memo=memo)

    # Rank plays no part in the repair, so settings that keep the same objects share it.
    repaired = cache.fetch("repaired", (key, sorted(kept), settings.consistency), Repair, repair)
    return Outcome(repaired.tracks.keep(kept), proposals, kept, ranking, findings=repaired.findings)


def _choose_salient(linked: Linked, settings: MethodSettings) -> Outcome:
    rule, tracks = settings.selection, linked.tracks
    for name in (*rule.keep, *rule.drop):
        for join in linked.joins:
            if label_of(name) == join.part and not tracks.appearances[join.part]:
                raise FtioError(f"{name} was joined to {name_of(join.whole)}; name that instead.")
    ranking = _tuple(selection.ranking(tracks, np.array(linked.saliency)))
    wanted = (
        salient(linked.saliency, settings.linking) if rule.max_objects == "salient" else ranking
    )
    kept = selection.choose(ranking, wanted, rule)
    return Outcome(tracks.keep(kept), tracks, kept, ranking, linked.saliency, linked.joins)


def _tuple(labels: np.ndarray) -> tuple[int, ...]:
    return tuple(labels.tolist())
