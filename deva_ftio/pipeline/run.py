"""A run: every video through the stages, and then the files that speak of them all."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs
from tqdm import tqdm

from deva_ftio.core.errors import refuse_if
from deva_ftio.io.cache import Cache
from deva_ftio.io.video import Dataset
from deva_ftio.outputs.folder import RUN, OutFolder, open_out
from deva_ftio.outputs.jsons import write_json
from deva_ftio.outputs.objects import OBJECTS
from deva_ftio.outputs.scores import score_files, write_scores
from deva_ftio.outputs.submission import SUBMISSION, write_submission
from deva_ftio.outputs.viewer.report import REPORT, write_report
from deva_ftio.pipeline.command import command_of
from deva_ftio.pipeline.dispatch import dispatch
from deva_ftio.pipeline.earlier import publish_over_earlier, reusable
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.record import RECORD, describes, read_record, write_record
from deva_ftio.pipeline.video_job import VideoJob, VideoResult, files_of, remove_files_of
from deva_ftio.pipeline.views import run_view
from deva_ftio.pipeline.workers import Failure
from deva_ftio.scoring.matching import DAVIS_PROPOSALS
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.methods import Method

_TRIM_EVERY = 20  # seconds


@dataclass(frozen=True)
class RunResult:
    dataset: Dataset
    videos: dict[str, VideoResult]  # in the dataset's order
    failures: dict[str, str]
    set_aside: tuple[str, ...] = ()  # videos of an earlier run, whose files are now in `earlier`
    earlier: Path | None = None

    def scores(self, method: Method) -> Scores | None:
        scored = (video.scores[method] for video in self.videos.values() if video.scores)
        scores = Scores.joined(scored)
        return scores if scores.objects else None

    def raise_failures(self) -> None:
        """A cause that many videos share, such as damaged weights, is said once."""
        videos: dict[str, list[str]] = {}
        for video, message in self.failures.items():
            videos.setdefault(message, []).append(video)
        refuse_if([f"{', '.join(names)}: {message}" for message, names in videos.items()])


def run(plan: Plan, out: Path, *, reuse_results: bool = True) -> RunResult:
    """Videos that fail are listed in the result, and cost the others nothing but the zip.

    Without `reuse_results` only a tracker's proposals come from the cache, for true timings.
    """
    start, settings = time.perf_counter(), plan.settings
    cache = settings.open_cache()
    results_cache = cache if reuse_results else Cache(None)
    with open_out(out, RUN, plan.inputs) as folder:
        folder.claim(_planned_files(plan, folder))
        videos = plan.dataset.videos
        job = VideoJob(
            settings,
            folder.staging,
            results_cache,
            len(videos),
            reusable(folder) if reuse_results else {},
            plan.edits,
        )
        finished: dict[str, VideoResult] = {}
        failures: dict[str, str] = {}
        trimmed = start
        outcomes = dispatch(plan, job, cache if plan.source.is_tracker else results_cache)
        for name, outcome in tqdm(
            outcomes, total=len(videos), unit="video", leave=False, disable=None
        ):
            if isinstance(outcome, Failure):
                failures[name] = outcome.message
                remove_files_of(name, folder.staging)
                continue
            finished[name] = outcome
            if time.perf_counter() - trimmed > _TRIM_EVERY:
                cache.trim()
                trimmed = time.perf_counter()
        cache.trim()
        in_order = {video.name: finished[video.name] for video in videos if video.name in finished}
        result = RunResult(plan.dataset, in_order, dict(sorted(failures.items())))
        if finished:  # or else an earlier run would be lost for nothing
            _write_summaries(folder.staging, plan, result)
            if settings.report:
                _write_report(folder, plan, result)
            seconds = time.perf_counter() - start
            write_record(folder.staging / RECORD, plan, in_order, result.failures, seconds)
            moved = publish_over_earlier(folder, plan, finished)
            result = replace(result, set_aside=moved, earlier=folder.earlier)
    return result


def is_done(plan: Plan, out: Path) -> bool:
    """Whether `out` already holds, untouched, what this plan would leave."""
    return describes(read_record(out / RECORD), plan) and OutFolder(out, RUN, ()).is_intact()


def _planned_files(plan: Plan, folder: OutFolder) -> Iterator[str]:
    settings, dataset = plan.settings, plan.dataset
    yield from (RECORD, OBJECTS)
    yield from [SUBMISSION] * (dataset.is_davis and not dataset.is_subset)
    yield from [REPORT] * settings.report
    yield from score_files(dataset) if any(video.annotations for video in dataset.videos) else ()
    for video in dataset.videos:
        yield from settings.exports.planned_files(video.name, video.frames, folder.path)
        files = files_of(video.name)
        yield from [files["overlay"]] * settings.overlay
        for name in [files["masks"]] + [files["proposals"]] * settings.save_proposals:
            if (folder.path / name).is_dir():
                yield from (f"{name}/{frame}.png" for frame in video.frames.names)


def _write_summaries(staging: Path, plan: Plan, result: RunResult) -> None:
    settings, dataset, videos = plan.settings, plan.dataset, result.videos
    write_json(staging / OBJECTS, {name: video.summary for name, video in videos.items()})
    if scores := result.scores(settings.method):
        write_scores(staging, scores, dataset, "unsupervised")
    masks = {name: video.masks for name, video in videos.items()}
    fits = all(video.highest_id <= DAVIS_PROPOSALS for video in masks.values())
    if dataset.is_davis and len(videos) == dataset.listed and fits:
        write_submission(staging / SUBMISSION, staging / "masks", masks)
    settings.exports.join(staging, list(videos))


def _write_report(folder: OutFolder, plan: Plan, result: RunResult) -> None:
    settings, out = plan.settings, folder.path.absolute()
    scores = {name: video.scores for name, video in result.videos.items()}
    selection = structs.replace(settings.selection, only=())
    again = structs.replace(settings, out=out, selection=selection)
    # DEVA's cut takes no choices, and edits may name objects that another choice lacks.
    takes_choices = settings.method != "deva_cut" and not settings.edits
    write_report(
        folder.staging / REPORT,
        run_view(plan, scores, result.failures),
        out=out,
        command=command_of(again) if takes_choices else None,
        only=settings.selection.only,
    )
