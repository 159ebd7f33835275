"""The three stages, repeated along the video until nothing changes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from deva_ftio.core.cuts import shots
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.consistency import detect
from deva_ftio.stages.consistency.assess import Memo, assess
from deva_ftio.stages.consistency.correct import Addition, find_addition, least_pixels
from deva_ftio.stages.consistency.footage import Footage
from deva_ftio.stages.consistency.pair import Frame, Pair
from deva_ftio.stages.consistency.settings import ConsistencySettings

Verdict = Literal["corrected", "occlusion", "zoom", "leak", "minor"]


@dataclass(frozen=True)
class Finding:
    """An object's mask in `frame` was flagged as much smaller than in the frame `donor`."""

    label: int
    frame: int
    donor: int
    verdict: Verdict
    added_pixels: int = 0
    absorbed: tuple[int, ...] = ()  # labels of the unlimited proposals


@dataclass(frozen=True)
class Repair:
    tracks: Tracks
    findings: tuple[Finding, ...]


def make_consistent(
    tracks: Tracks,
    pictures: Pictures,
    proposals: Tracks,
    settings: ConsistencySettings = ConsistencySettings(),
    *,
    cuts: Collection[int] = (),
    memo: Memo | None = None,
) -> Repair:
    """Repair the selected `tracks`, with the help of the unlimited `proposals` they came from.

    `cuts` are the frames that begin a new shot. Of two objects, the larger is repaired first, so
    the result does not depend on their rank.
    """
    footage = Footage(pictures, tracks.shape, settings.flow)
    # The repair numbers the objects in use by falling size, and holds a table of their areas.
    labels = np.argsort(-tracks.volumes, kind="stable")[: np.count_nonzero(tracks.volumes)]
    repairer = _Repairer(
        tracks.keep(labels), proposals, footage, settings, {} if memo is None else memo
    )
    for shot in shots(len(tracks), cuts):
        repairer.repair(shot)
    back = np.array([0, *labels], np.min_scalar_type(tracks.count))
    maps = (LabelMap(runs.shape, runs.lengths, back[runs.labels]) for runs in repairer.maps)
    findings = [replace(one, label=int(back[one.label])) for one in repairer.findings()]
    findings.sort(key=lambda one: (one.frame, one.label, one.donor))
    return Repair(tracks.with_maps(maps), tuple(findings))


class _Repairer:
    def __init__(
        self,
        tracks: Tracks,
        proposals: Tracks,
        footage: Footage,
        settings: ConsistencySettings,
        memo: Memo,
    ) -> None:
        self.maps = list(tracks.maps)
        self._selected, self._memo = tracks, memo
        self._proposals, self._footage, self._settings = proposals, footage, settings
        self._areas = np.zeros((len(tracks), tracks.count + 1), np.int32)
        for areas, runs in zip(self._areas, tracks.maps, strict=True):
            areas[runs.regions.labels] = runs.regions.areas
        self._travelled = np.zeros_like(self._areas)  # frames that a mask's repair has come
        self._tried: set[tuple[int, ...]] = set()
        self._corrections: list[Finding] = []
        self._excuses: dict[tuple[int, int, int], Finding] = {}

    def findings(self) -> list[Finding]:
        return [*self._corrections, *self._excuses.values()]

    def repair(self, shot: range) -> None:
        """Sweep forwards and backwards, so that one sweep carries a repair over any distance.

        A sweep visits only the frames that are near a change since its last visit.
        """
        pending = {1: set(shot), -1: set(shot)}
        reach = self._settings.window + 1
        for _ in shot:
            for step, waiting in pending.items():
                for target in shot[::step][1:]:
                    if target in waiting:
                        waiting.remove(target)
                        if self._repair_frame(target - step, target, shot):
                            for frames in pending.values():
                                frames.update(range(target - reach, target + reach + 1))
            if not any(waiting.intersection(shot[::step][1:]) for step, waiting in pending.items()):
                break

    def _repair_frame(self, donor_index: int, target_index: int, shot: range) -> bool:
        donor, target = (
            Frame(t, self.maps[t], self._areas[t]) for t in (donor_index, target_index)
        )
        before = len(self._corrections)
        for label in np.flatnonzero(self._has_shrunk(donor, target)).tolist():
            pair = Pair(label, donor, target, self._footage, self._selected)
            if self._is_flagged(pair, shot):
                self._record(pair, self._judge(pair, shot))
        if len(self._corrections) == before:
            return False
        self.maps[target_index] = LabelMap.from_array(target.labels)
        return True

    def _has_shrunk(self, donor: Frame, target: Frame) -> np.ndarray:
        changed = detect.changes_much(donor.areas, target.areas, self._settings.min_change)
        return changed & (target.areas < donor.areas)

    def _is_flagged(self, pair: Pair, shot: range) -> bool:
        label, donor, target = pair.label, pair.donor, pair.target
        attempt = (label, donor.index, target.index, pair.larger_area, int(target.areas[label]))
        limit = self._settings.max_propagation or len(shot)
        if attempt in self._tried or self._travelled[donor.index, label] >= limit:
            return False
        later = max(donor.index, target.index) - shot.start
        if not detect.wins_vote(
            self._areas[shot.start : shot.stop, label], later, self._settings.window
        ):
            return False
        self._tried.add(attempt)
        return True

    def _judge(self, pair: Pair, shot: range) -> Addition | Verdict:
        settings, areas = self._settings, self._areas[shot.start : shot.stop, pair.label]
        donor, target = pair.donor.index - shot.start, pair.target.index - shot.start
        if detect.is_zoom(areas, max(donor, target), pair.shift):
            return "zoom"
        if detect.is_spike(areas, donor, target):
            return "leak"
        if pair.larger_area < least_pixels(pair, settings):
            return "minor"
        seen = assess(pair, settings, self._memo)
        if not seen.packed_region:
            return "occlusion" if seen.is_occluded else "minor"
        # The flow fits a leak on the background as well as it fits a lost part. On its word alone,
        # a mask that stays small grows only by what the tracker saw as a piece.
        careful = not (seen.is_certain or pair.has_vanished or detect.is_dip(areas, donor, target))
        region, proposals = seen.region(pair), self._proposals.maps[pair.target.index]
        addition = find_addition(pair, region, proposals, settings, whole_proposals_only=careful)
        return addition or "minor"

    def _record(self, pair: Pair, outcome: Addition | Verdict) -> None:
        label, donor, target = pair.label, pair.donor, pair.target
        place = (label, target.index, donor.index)
        if not isinstance(outcome, Addition):
            self._excuses[place] = Finding(*place, outcome)
            return
        labels = target.labels[outcome.box]
        taken = np.bincount(labels[outcome.mask], minlength=len(target.areas))
        added = int(taken.sum())
        labels[outcome.mask] = label
        target.areas[1:] -= taken[1:]
        target.areas[label] += added
        self._travelled[target.index, label] = self._travelled[donor.index, label] + 1
        self._excuses.pop(place, None)
        self._corrections.append(Finding(*place, "corrected", added, outcome.absorbed))
