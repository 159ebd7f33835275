"""The three stages, repeated along the video until nothing changes."""

from collections.abc import Collection, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from deva_ftio.core.boxes import Patch
from deva_ftio.core.cuts import shots
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.threads import thread_budget
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.consistency import correct, detect
from deva_ftio.stages.consistency.assess import Assessment, Memo
from deva_ftio.stages.consistency.correct import Addition
from deva_ftio.stages.consistency.frames import FrameStore
from deva_ftio.stages.consistency.pair import Frame, Pair
from deva_ftio.stages.consistency.settings import ConsistencySettings

Verdict = Literal["corrected", "occlusion", "zoom", "leak", "minor"]

_MOST_THREADS = 4  # more would only wait for the one that repairs
_PROPAGATION_AHEAD = 4  # frames; a correction that has begun to travel usually goes on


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
    # The repair numbers the objects in use by falling size, and holds a table of their areas.
    labels = np.argsort(-tracks.volumes, kind="stable")[: np.count_nonzero(tracks.volumes)]
    table = tracks.table_keeping(labels).astype(np.min_scalar_type(len(labels)))
    back = np.array([0, *labels], np.min_scalar_type(tracks.count))
    maps = [runs.with_labels(table.take(runs.labels)) for runs in tracks.maps]
    # With a memo from an earlier run, few flows are needed, and there is no telling which.
    with _pool(1 if memo else min(thread_budget(), _MOST_THREADS)) as pool:
        frames = FrameStore(pictures, tracks.shape, settings.flow, pool)
        memo = {} if memo is None else memo
        repairer = _Repairer(maps, len(labels), proposals, frames, settings, memo)
        for shot in shots(len(tracks), cuts):
            repairer.repair(shot)
    findings = [replace(one, label=int(back[one.label])) for one in repairer.findings()]
    findings.sort(key=lambda one: (one.frame, one.label, one.donor))
    repaired = tracks.with_maps(runs.with_labels(back.take(runs.labels)) for runs in maps)
    return Repair(repaired, tuple(findings))


@contextmanager
def _pool(threads: int) -> Iterator[Executor | None]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool if threads > 1 else None
    finally:
        pool.shutdown(cancel_futures=True)


class _Repairer:
    """Changes `maps`, which hold the labels 1 to `count`, in place."""

    def __init__(
        self,
        maps: list[LabelMap],
        count: int,
        proposals: Tracks,
        frames: FrameStore,
        settings: ConsistencySettings,
        memo: Memo,
    ) -> None:
        self._maps, self._proposals, self._frames = maps, proposals, frames
        self._settings, self._memo = settings, memo
        self._areas = np.array([runs.areas(count + 1) for runs in maps])
        self._areas[:, 0] = 0
        self._totals = correct.Totals((self._areas > 0).sum(axis=0), self._areas.sum(axis=0))
        self._travelled = np.zeros_like(self._areas)  # frames that a mask's repair has come
        self._tried: set[tuple[int, ...]] = set()
        self._corrections: list[Finding] = []
        self._left_alone: dict[tuple[int, int, int], Finding] = {}

    def findings(self) -> list[Finding]:
        return [*self._corrections, *self._left_alone.values()]

    def repair(self, shot: range) -> None:
        """Sweep forwards and backwards, so that one sweep carries a repair over any distance.

        A sweep visits only the frames that are near a change since its last visit.
        """
        sweeps = shot[1:], shot[::-1][1:]
        pending = [set(sweep) for sweep in sweeps]
        reach = self._settings.window + 1
        for _ in shot:
            for sweep, waiting in zip(sweeps, pending, strict=True):
                for changed in self._sweep(sweep, waiting, shot):
                    for frames in pending:
                        frames.update(range(changed - reach, changed + reach + 1))
            if all(map(set.isdisjoint, pending, sweeps)):
                break

    def _sweep(self, targets: range, waiting: set[int], shot: range) -> Iterator[int]:
        """Repair each of `targets` that is waiting, and yield those that change."""
        step, ahead = targets.step, self._frames.lookahead
        for place, target in enumerate(targets):
            for soon in targets[place + ahead : place + ahead + 1] if ahead else ():
                if soon in waiting:
                    self._prefetch_flagged(soon - step, soon, shot)
            if target in waiting:
                waiting.remove(target)
                if corrected := self._repair_frame(target - step, target, shot):
                    following = targets[place + 1 :][: min(ahead, _PROPAGATION_AHEAD)]
                    self._prefetch_propagation(corrected, target, following)
                    yield target

    def _prefetch_flagged(self, donor: int, target: int, shot: range) -> None:
        areas, places = self._areas[shot.start : shot.stop], (shot.index(donor), shot.index(target))
        flagged = self._flagged(donor, target, shot)
        if not all(detect.is_spike(areas[:, label], *places) for label in flagged):
            self._frames.prefetch_flow(target, donor)

    def _prefetch_propagation(self, labels: list[int], donor: int, following: range) -> None:
        for target in following:
            labels = [label for label in self._shrunk(donor, target) if label in labels]
            if labels:
                self._frames.prefetch_flow(target, target - following.step)

    def _repair_frame(self, donor_index: int, target_index: int, shot: range) -> list[int]:
        """The labels that were corrected."""
        donor, target = (
            Frame(t, self._maps[t], self._maps[t], self._areas[t])
            for t in (donor_index, target_index)
        )
        before = len(self._corrections)
        for label in self._flagged(donor_index, target_index, shot):
            self._tried.add(self._attempt(label, donor_index, target_index))
            pair = Pair(label, donor, target, self._frames)
            self._record(pair, self._judge(pair, shot))
        self._maps[target_index] = target.runs
        return [finding.label for finding in self._corrections[before:]]

    def _shrunk(self, donor: int, target: int) -> list[int]:
        areas = self._areas
        has_shrunk = detect.has_shrunk(areas[donor], areas[target], self._settings.min_change)
        return has_shrunk.nonzero()[0].tolist()

    def _flagged(self, donor: int, target: int, shot: range) -> Iterator[int]:
        """One at a time, since a correction changes the areas of the labels after it."""
        limit, later = self._settings.max_propagation or len(shot), max(donor, target) - shot.start
        areas = self._areas[shot.start : shot.stop]
        for label in self._shrunk(donor, target):
            if (
                self._attempt(label, donor, target) not in self._tried
                and self._travelled[donor, label] < limit
                and detect.wins_vote(areas[:, label], later, self._settings.window)
            ):
                yield label

    def _attempt(self, label: int, donor: int, target: int) -> tuple[int, ...]:
        return label, donor, target, self._areas.item(donor, label), self._areas.item(target, label)

    def _judge(self, pair: Pair, shot: range) -> Addition | Verdict:
        settings, areas = self._settings, self._areas[shot.start : shot.stop, pair.label]
        donor, target = pair.donor.index - shot.start, pair.target.index - shot.start
        if detect.is_zoom(areas, max(donor, target), pair.shift):
            return "zoom"
        if detect.is_spike(areas, donor, target):
            return "leak"
        if pair.larger_area < correct.least_pixels(pair, settings):
            return "minor"
        seen = Assessment(pair, settings, self._memo)
        if seen.is_occluded():
            return "occlusion"
        if not (region := seen.missing_region()):
            return "minor"
        # The flow fits a leak on the background as well as it fits a lost part. Where only the flow
        # finds a part missing, a mask that stays small may grow by whole proposals alone.
        is_sure = (
            pair.has_vanished or detect.is_dip(areas, donor, target) or seen.passes_papers_test
        )
        addition = Addition(region if is_sure else Patch(region.box, np.zeros_like(region.mask)))
        return self._completed(addition, region, pair, seen) or "minor"

    def _completed(
        self, addition: Addition, region: Patch, pair: Pair, seen: Assessment
    ) -> Addition | None:
        """With the proposals that `region` covers, less what others keep. None if that is minor."""
        settings, proposals = self._settings, self._proposals.maps[pair.target.index]
        if settings.use_all_objects:
            addition = correct.absorb(addition, region, proposals, settings.absorb_cover)
        pixels = correct.respect_owners(addition.pixels, pair, self._totals, seen.suits)
        is_enough = np.count_nonzero(pixels.mask) >= correct.least_pixels(pair, settings)
        return Addition(pixels, addition.absorbed) if is_enough else None

    def _record(self, pair: Pair, outcome: Addition | Verdict) -> None:
        label, donor, target = pair.label, pair.donor, pair.target
        place = (label, target.index, donor.index)
        if not isinstance(outcome, Addition):
            self._left_alone[place] = Finding(*place, outcome)
            return
        target.runs = target.runs.painted(*outcome.pixels, label)
        before = int(target.areas[label])
        target.areas[1:] = target.runs.areas(len(target.areas))[1:]
        self._travelled[target.index, label] = self._travelled[donor.index, label] + 1
        self._left_alone.pop(place, None)
        added = int(target.areas[label]) - before
        self._corrections.append(Finding(*place, "corrected", added, outcome.absorbed))
