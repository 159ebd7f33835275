"""How well each selector chooses, on videos that it has not seen."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from msgspec.structs import replace as changed
from numpy.typing import NDArray
from tqdm import tqdm

from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.evidence import Evidence, evenly_spaced
from deva_ftio.guidance.labels import performance
from deva_ftio.guidance.selectors import Selectors, best_together
from deva_ftio.guidance.settings import CueName, EvaluationSettings, RankingSettings, SelectorName
from deva_ftio.guidance.study import Case
from deva_ftio.scoring.matching import score_video

Outcomes = NDArray[np.float64]  # [seed, object]: J + F from the frames that were chosen
Trainer = Callable[[Sequence[Case], int], Selectors]  # from the cases that it may see, and a seed

_BY_POSITION: tuple[SelectorName, ...] = ("middle", "first", "last")
_USING_MASKS: tuple[SelectorName, ...] = ("coverage", "blend")
_ABLATED = ("bn0", "nifi", "lf")


@dataclass(frozen=True)
class Evaluation:
    videos: NDArray[np.int64]  # of each object
    selectors: dict[str, Outcomes]  # with the bounds, "best" and "worst"
    batches: dict[int, dict[str, Outcomes]]
    sort_seconds: dict[int, float]  # for a video, by batch size
    together: dict[int, dict[str, Outcomes]]  # by k, then by the way of choosing


def evaluate(
    cases: Sequence[Case],
    train: Trainer,
    ranking: RankingSettings = RankingSettings(),
    settings: EvaluationSettings = EvaluationSettings(),
    results: Mapping[str, Tracks] | None = None,
) -> Evaluation:
    """With a tracker's `results` by video, the selectors that can use masks get a row more."""
    trained = {
        (seed, fold): train([case for case in cases if case.fold != fold], seed)
        for seed in tqdm(range(settings.seeds), unit="seed", leave=False, disable=None)
        for fold in sorted({case.fold for case in cases})
    }
    trial = _Trial(cases, trained, settings.seeds, ranking)
    variants = list(trained[0, 0].networks)
    names = [*get_args(CueName), *variants, *_BY_POSITION]
    chosen = {name: trial.outcomes(selector=name) for name in names}
    videos = np.repeat(np.arange(len(cases)), [len(case.labels) for case in cases])
    rows = {**chosen, "nested choice": nested_choice(chosen, videos)}
    if results is not None:
        rows |= trial.with_masks(results)
    for name, reduce in (("best", np.max), ("random", np.mean), ("worst", np.min)):
        rows[name] = np.concatenate([reduce(case.labels, axis=1) for case in cases])[None]
    batches, seconds = trial.ablation(
        [one for one in _ABLATED if one in variants], settings.batches
    )
    return Evaluation(videos, rows, batches, seconds, trial.together(settings.ks))


def nested_choice(outcomes: Mapping[str, Outcomes], videos: NDArray[np.int64]) -> Outcomes:
    """For each video, the outcome of the selector that does best on all the other videos.

    The winner of a table flatters itself. This is what to expect from taking the winner.
    """
    stacked = np.array(list(outcomes.values()))
    nested = np.empty_like(stacked[0])
    for video in np.unique(videos):
        winner = stacked[:, :, videos != video].sum(axis=(1, 2)).argmax()
        nested[:, videos == video] = stacked[winner][:, videos == video]
    return nested


@dataclass(frozen=True)
class _Trial:
    cases: Sequence[Case]
    trained: dict[tuple[int, int], Selectors]  # by seed and fold
    seeds: int
    ranking: RankingSettings

    def outcomes(self, **changes: object) -> Outcomes:
        by_case = [
            case.labels[:, self._choices(case, case.evidence, **changes)] for case in self.cases
        ]
        return np.concatenate(by_case).T

    def with_masks(self, results: Mapping[str, Tracks]) -> dict[str, Outcomes]:
        rows = defaultdict(list)
        for case in self.cases:
            for labels, evidence in zip(case.labels, _by_object(case, results), strict=True):
                for name in _USING_MASKS:
                    rows[name].append(labels[self._choices(case, evidence, selector=name)])
        return {f"{name} with result": np.array(row).T for name, row in rows.items()}

    def ablation(
        self, variants: Sequence[str], batches: Sequence[int]
    ) -> tuple[dict[int, dict[str, Outcomes]], dict[int, float]]:
        outcomes, seconds = {}, {}
        for batch in batches if variants else ():
            start = time.perf_counter()
            outcomes[batch] = {name: self.outcomes(selector=name, batch=batch) for name in variants}
            sorts = len(variants) * self.seeds * len(self.cases)
            seconds[batch] = (time.perf_counter() - start) / sorts
        return outcomes, seconds

    def together(self, ks: Sequence[int]) -> dict[int, dict[str, Outcomes]]:
        """Teach the segmenter on k frames at once. Each costs a fit, so only one seed is tried."""
        ks = sorted(set(ks))
        columns = defaultdict(list)
        for case in tqdm(self.cases if ks else (), unit="video", leave=False, disable=None):
            choices = {(k, way): frames for k in ks for way, frames in self._ways(case, k).items()}
            scores = performance(case.annotated, case.segmenter, list(choices.values()))
            for key, column in zip(choices, scores.T, strict=True):
                columns[key].append(column)
        table: dict[int, dict[str, Outcomes]] = {k: {} for k in ks}
        for (k, way), parts in columns.items():
            table[k][way] = np.concatenate(parts)[None]
        return table

    def _ways(self, case: Case, k: int) -> dict[str, list[int]]:
        evidence = case.evidence
        ranking = self.trained[0, case.fold].rank(evidence, self.ranking)
        return {
            "together": evidence.candidates[best_together(evidence.cues, k)].tolist(),
            "evenly spaced": evenly_spaced(len(evidence.pictures), k).tolist(),
            "top of the ranking": ranking[:k].tolist(),
        }

    def _choices(self, case: Case, evidence: Evidence, **changes: object) -> list[int]:
        """The frame that is ranked first, for each seed."""
        return [
            self.trained[seed, case.fold].rank(
                evidence, changed(self.ranking, seed=self.ranking.seed + seed, **changes)
            )[0]
            for seed in range(self.seeds)
        ]


def _by_object(case: Case, results: Mapping[str, Tracks]) -> Iterator[Evidence]:
    """The evidence with each object's track. The truth says which that is, as a user would."""
    result, truth = results[case.name], case.annotated.video.read_truth()
    assert truth is not None
    proposals = {one.id: one.proposal for one in score_video(result, truth).objects}
    for id_ in case.annotated.objects:
        label = proposals[id_]
        if label and result.volumes[label]:
            yield replace(case.evidence, masks=result.keep([label]))
        else:
            yield case.evidence
