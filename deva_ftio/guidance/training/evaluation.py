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
from deva_ftio.guidance.ranking.features import VideoFeatures, evenly_spaced
from deva_ftio.guidance.ranking.selectors import Selectors, best_together
from deva_ftio.guidance.settings import CueName, EvaluationSettings, RankingSettings, SelectorName
from deva_ftio.guidance.training.folds import LabelledVideo
from deva_ftio.guidance.training.labels import performance
from deva_ftio.scoring.matching import score_video

JPlusF = NDArray[np.float64]  # [seed, object]: J + F from the frames that were chosen
Trainer = Callable[[Sequence[LabelledVideo], int], Selectors]  # from the training videos and a seed

_BY_POSITION: tuple[SelectorName, ...] = ("middle", "first", "last")
_USING_MASKS: tuple[SelectorName, ...] = ("coverage", "blend")
_ABLATED = ("bn0", "nifi", "lf")


@dataclass(frozen=True)
class Evaluation:
    video_of_object: NDArray[np.int64]
    selectors: dict[str, JPlusF]  # with the bounds, "best" and "worst"
    batches: dict[int, dict[str, JPlusF]]
    sort_seconds: dict[int, float]  # for a video, by batch size
    together: dict[int, dict[str, JPlusF]]  # by k, then by the way of choosing


def evaluate(
    videos: Sequence[LabelledVideo],
    train: Trainer,
    ranking: RankingSettings = RankingSettings(),
    settings: EvaluationSettings = EvaluationSettings(),
    results: Mapping[str, Tracks] | None = None,
) -> Evaluation:
    """With a tracker's `results` by video, the selectors that can use masks get a row more."""
    trained = {
        (seed, fold): train([video for video in videos if video.fold != fold], seed)
        for seed in tqdm(range(settings.seeds), unit="seed", leave=False, disable=None)
        for fold in sorted({video.fold for video in videos})
    }
    benchmark = _Benchmark(videos, trained, settings.seeds, ranking)
    variants = list(trained[0, 0].networks)
    names = [*get_args(CueName), *variants, *_BY_POSITION]
    chosen = {name: benchmark.scores(selector=name) for name in names}
    video_of_object = np.repeat(np.arange(len(videos)), [len(video.labels) for video in videos])
    rows = {**chosen, "nested choice": nested_choice(chosen, video_of_object)}
    if results is not None:
        rows |= benchmark.with_masks(results)
    for name, reduce in (("best", np.max), ("random", np.mean), ("worst", np.min)):
        rows[name] = np.concatenate([reduce(video.labels, axis=1) for video in videos])[None]
    batches, seconds = benchmark.ablation(
        [one for one in _ABLATED if one in variants], settings.batches
    )
    return Evaluation(video_of_object, rows, batches, seconds, benchmark.together(settings.ks))


def nested_choice(scores: Mapping[str, JPlusF], video_of_object: NDArray[np.int64]) -> JPlusF:
    """For each video, the score of the selector that does best on all the other videos.

    The top row of a table is optimistic, since it was picked on the videos that scored it. This
    estimates what the picked selector gives on new videos.
    """
    stacked = np.array(list(scores.values()))
    nested = np.empty_like(stacked[0])
    for video in np.unique(video_of_object):
        winner = stacked[:, :, video_of_object != video].sum(axis=(1, 2)).argmax()
        nested[:, video_of_object == video] = stacked[winner][:, video_of_object == video]
    return nested


@dataclass(frozen=True)
class _Benchmark:
    videos: Sequence[LabelledVideo]
    trained: dict[tuple[int, int], Selectors]  # by seed and fold
    seeds: int
    ranking: RankingSettings

    def scores(self, **changes: object) -> JPlusF:
        by_video = [
            video.labels[:, self._choices(video, video.features, **changes)]
            for video in self.videos
        ]
        return np.concatenate(by_video).T

    def with_masks(self, results: Mapping[str, Tracks]) -> dict[str, JPlusF]:
        rows = defaultdict(list)
        for video in self.videos:
            for labels, features in zip(video.labels, _by_object(video, results), strict=True):
                for name in _USING_MASKS:
                    rows[name].append(labels[self._choices(video, features, selector=name)])
        return {f"{name} with result": np.array(row).T for name, row in rows.items()}

    def ablation(
        self, variants: Sequence[str], batches: Sequence[int]
    ) -> tuple[dict[int, dict[str, JPlusF]], dict[int, float]]:
        scores, seconds = {}, {}
        for batch in batches if variants else ():
            start = time.perf_counter()
            scores[batch] = {name: self.scores(selector=name, batch=batch) for name in variants}
            sorts = len(variants) * self.seeds * len(self.videos)
            seconds[batch] = (time.perf_counter() - start) / sorts
        return scores, seconds

    def together(self, ks: Sequence[int]) -> dict[int, dict[str, JPlusF]]:
        """Fine-tune on k frames at once. That is costly, so only one seed is tried."""
        ks = sorted(set(ks))
        columns = defaultdict(list)
        for video in tqdm(self.videos if ks else (), unit="video", leave=False, disable=None):
            choices = {(k, way): frames for k in ks for way, frames in self._ways(video, k).items()}
            scores = performance(video.annotated, video.segmenter, list(choices.values()))
            for key, column in zip(choices, scores.T, strict=True):
                columns[key].append(column)
        table: dict[int, dict[str, JPlusF]] = {k: {} for k in ks}
        for (k, way), parts in columns.items():
            table[k][way] = np.concatenate(parts)[None]
        return table

    def _ways(self, video: LabelledVideo, k: int) -> dict[str, list[int]]:
        features = video.features
        ranking = self.trained[0, video.fold].rank(features, self.ranking)
        return {
            "together": features.candidates[best_together(features.cues, k)].tolist(),
            "evenly spaced": evenly_spaced(len(features.pictures), k).tolist(),
            "top of the ranking": ranking[:k].tolist(),
        }

    def _choices(
        self, video: LabelledVideo, features: VideoFeatures, **changes: object
    ) -> list[int]:
        """The frame that is ranked first, for each seed."""
        return [
            self.trained[seed, video.fold].rank(
                features, changed(self.ranking, seed=self.ranking.seed + seed, **changes)
            )[0]
            for seed in range(self.seeds)
        ]


def _by_object(video: LabelledVideo, results: Mapping[str, Tracks]) -> Iterator[VideoFeatures]:
    """The features with each object's track. The truth says which that is, as a user would."""
    result, truth = results[video.name], video.annotated.video.read_truth()
    assert truth is not None
    proposals = {one.id: one.proposal for one in score_video(result, truth).objects}
    for id_ in video.annotated.objects:
        label = proposals[id_]
        if label and result.volumes[label]:
            yield replace(video.features, masks=result.keep([label]))
        else:
            yield video.features
