"""Scoring results that are already on disk, in folders or zips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.settings import Count, Settings, checked
from deva_ftio.core.threads import cores
from deva_ftio.core.truth import Task, Truth
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.datasets.settings import Benchmark, DatasetSettings, Demo
from deva_ftio.io.folders import Entry
from deva_ftio.io.masks.annotations import with_plain_ids
from deva_ftio.io.masks.names import require_masks
from deva_ftio.io.masks.png import VOID_ID
from deva_ftio.io.masks.reader import Background, MaskFolder
from deva_ftio.io.video import Dataset, Video, folders_of
from deva_ftio.io.zips import folder_or_zip
from deva_ftio.outputs.folder import open_out
from deva_ftio.outputs.scores import COMPARISON, score_files, write_comparison, write_scores
from deva_ftio.pipeline.workers import Failure, run_in_workers
from deva_ftio.scoring.comparison import Comparison, compare
from deva_ftio.scoring.matching import DAVIS_PROPOSALS, score_source_ids, scored_frames
from deva_ftio.scoring.results import Scores


class ScoreSettings(Settings, frozen=True):
    # a folder or zip of <video>/<frame>.png, or a list of them to compare with the first
    results: str | tuple[str, ...] | None = None
    dataset: DatasetSettings = Demo()
    # null is semi-supervised on youtube_vos, mose, lvos and sav, and otherwise unsupervised
    task: Task | None = None
    out: Path | None = None  # the folder for the scores; null is outputs/<date>/<time>
    workers: Count | None = None  # cores to use; null is all

    @property
    def result_paths(self) -> list[Path]:
        names = [self.results] if isinstance(self.results, str) else self.results or ()
        return [checked(name, Path, "results") for name in names]


@dataclass(frozen=True)
class ScoredRuns:
    dataset: Dataset
    task: Task
    scores: list[Scores]  # of each of `results`
    comparisons: list[Comparison]  # of each later one with the first


def score_results(settings: ScoreSettings, out: Path) -> ScoredRuns:
    paths = settings.result_paths
    roots = _open(paths)
    is_benchmark = isinstance(settings.dataset, Benchmark)
    task = settings.task or ("semi-supervised" if is_benchmark else "unsupervised")
    dataset = open_dataset(settings.dataset, task)
    if not all(video.annotations for video in dataset.videos):
        raise FtioError(f"{dataset.name} has no truth to score against; see dataset.truth.")
    folders = [folders_of(dataset.videos, root, "results") for root in roots]
    with open_out(out, "score", (*paths, *dataset.inputs)) as published:
        published.claim(score_files(dataset) if len(roots) == 1 else [COMPARISON])
        job = _VideoScorer(task, dataset.is_davis, is_benchmark)
        scores = _score_videos(job, dataset, folders, settings.workers or cores())
        comparisons = [compare(other, scores[0]) for other in scores[1:]]
        if comparisons:
            runs = list(zip(paths, scores, strict=True))
            write_comparison(published.staging, runs, comparisons, dataset, task)
        else:
            write_scores(published.staging, scores[0], dataset, task)
        published.publish()
    return ScoredRuns(dataset, task, scores, comparisons)


def _open(results: Sequence[Path]) -> list[Entry]:
    problems = [f"{path} does not exist" for path in results if not path.exists()]
    if problems or not results:
        problem = problems[0] if problems else "Nothing to score"
        raise FtioError(f"{problem}; give results= a folder or a zip of <video>/<frame>.png.")
    return [folder_or_zip(path, "results") for path in results]


@dataclass(frozen=True)
class _VideoScorer:
    task: Task
    is_davis: bool
    is_benchmark: bool

    def __call__(self, video: Video, folders: Sequence[Entry]) -> list[Scores]:
        try:
            truth = video.read_truth()
            assert truth is not None
            return [self._score(video, truth, folder) for folder in folders]
        finally:
            video.frames.close()

    def _score(self, video: Video, truth: Truth, folder: Entry) -> Scores:
        indices, frames = scored_frames(truth, self.task), video.frames
        masks = MaskFolder(
            folder, frames, allow_more=video.skips_frames, known_ids=truth.folder_ids
        )
        if self.is_benchmark:
            _require_every_object(masks, truth, self.task, video)
        background: Background = "known" if self.is_benchmark and masks.objects else "optional"
        tracks, overlapped = masks.read(indices, keep_overlaps=True, background=background)
        tracks = with_plain_ids(tracks)
        if self.is_davis:
            self._check_davis_ids(tracks.source_ids[1:].tolist(), truth, folder)
        try:
            return score_source_ids(tracks, truth, self.task, video.name, overlapped)
        except FtioError as error:
            raise FtioError(f"{folder}: {error}") from None

    def _check_davis_ids(self, ids: list[int], truth: Truth, folder: Entry) -> None:
        """The official evaluator refuses these, so a score of them would compare with no other."""
        limit = DAVIS_PROPOSALS if self.task == "unsupervised" else len(truth.objects)
        is_white = ids == [VOID_ID] and self.task == "semi-supervised" and limit == 1
        if max(ids, default=0) > limit and not is_white:
            raise FtioError(
                f"{folder} has the id {max(ids)}, and the {self.task} task allows ids up to "
                f"{limit} here; check task=, or select from these masks with "
                "deva-ftio source=masks."
            )


def _require_every_object(masks: MaskFolder, truth: Truth, task: Task, video: Video) -> None:
    """As SA-V's evaluator does, take a mask that is lacking for a broken run and not as empty."""
    if task != "semi-supervised" or not masks.objects:
        return
    for name, id_ in truth.folder_ids.items():
        wanted = truth.object_frames.get(id_, ())[1:-1]
        require_masks(masks.objects.get(id_, {}), wanted, masks.folder / name, video.frames)


def _score_videos(
    job: _VideoScorer, dataset: Dataset, folders: Sequence[Sequence[Entry]], workers: int
) -> list[Scores]:
    """The scores of each run, from `folders[run][video]`. Each truth is read once for all runs."""
    videos = dataset.videos
    pairs = zip(videos, zip(*folders, strict=True), strict=True)
    calls = ((video.name, partial(job, video, own)) for video, own in pairs)
    finished = run_in_workers(calls, len(videos), workers)
    outcomes = dict(tqdm(finished, total=len(videos), unit="video", leave=False, disable=None))
    ordered = [outcomes[video.name] for video in videos]
    refuse_if([one.message for one in ordered if isinstance(one, Failure)])
    by_run = zip(*(one for one in ordered if not isinstance(one, Failure)), strict=True)
    scores = list(map(Scores.joined, by_run))
    if not scores[0].objects:
        raise FtioError(f"The truth of {dataset.name} holds no object; check its masks.")
    return scores
