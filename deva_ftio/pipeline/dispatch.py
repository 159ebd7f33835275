"""Deciding where the source and the rest of each video's work run."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from deva_ftio.core.threads import cores, set_thread_budget
from deva_ftio.io.cache import PROPOSALS, Cache
from deva_ftio.io.video import Video
from deva_ftio.pipeline.cluster import run_on_ray
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.proposals import fetch_proposals, make_source
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.video_job import VideoJob, VideoResult
from deva_ftio.pipeline.workers import Call, Failure, attempt, run_here, run_in_workers
from deva_ftio.sources.base import Source

Finished = Iterator[tuple[str, VideoResult | Failure]]


def dispatch(plan: Plan, job: VideoJob, cache: Cache) -> Finished:
    """Each video's result as it finishes. `cache` is that of the proposals."""
    settings, source, videos = plan.settings, plan.source, plan.dataset.videos
    budget, has_network = settings.workers or cores(), plan.has_network_after_source
    if settings.workers:
        os.environ["OMP_NUM_THREADS"] = str(budget)  # torch reads it when it is imported
    calls: Iterator[Call[VideoResult]]
    job_of = job.narrowed_to
    if plan.proposals:
        calls = ((one.name, partial(job_of(one), one, plan.proposals[one.name])) for one in videos)
    elif not source.is_tracker:
        ordered = _longest_first(videos, budget)
        calls = (
            (one.name, partial(job_of(one).from_source, one, source, cache)) for one in ordered
        )
    elif settings.ray:
        calls = ((one.name, partial(_track_remotely, job_of(one), one, cache)) for one in videos)
    else:
        calls = _tracked_here(plan, job, cache, budget)
    if settings.ray:
        wants_gpu = (source.is_tracker or has_network) and settings.device != "cpu"
        return run_on_ray(
            calls, settings.ray, cores_each=settings.workers or 1, wants_gpu=wants_gpu
        )
    # A network is loaded once, so the steps that need one stay in this process.
    return run_here(calls, budget) if has_network else run_in_workers(calls, len(videos), budget)


def _longest_first(videos: Sequence[Video], budget: int) -> Sequence[Video]:
    """So that no worker is left alone with a long one. Among very many, that hardly matters."""
    if not budget < len(videos) <= 16 * budget:
        return videos
    lengths = {video.name: attempt(video.frames.__len__) for video in videos}
    return sorted(videos, key=lambda v: -n if isinstance(n := lengths[v.name], int) else 0)


def _tracked_here(
    plan: Plan, job: VideoJob, cache: Cache, budget: int
) -> Iterator[Call[VideoResult]]:
    """Track a video at a time, while the workers finish the ones before."""
    source, videos = plan.source, plan.dataset.videos
    keys = [attempt(partial(source.fingerprint, video)) for video in videos]
    untracked = [
        video
        for video, key in zip(videos, keys, strict=True)
        if not isinstance(key, Failure) and not cache.holds(PROPOSALS, key)
    ]
    if untracked:
        set_thread_budget(budget)
        attempt(partial(source.announce, untracked))
    for video, key in zip(videos, keys, strict=True):
        proposals = (
            key
            if isinstance(key, Failure)
            else attempt(partial(fetch_proposals, source, video, cache, key))
        )
        video.frames.close()
        if isinstance(proposals, Failure):
            yield video.name, proposals.throw
        else:
            yield video.name, partial(job.narrowed_to(video), video, proposals)


def _track_remotely(job: VideoJob, video: Video, cache: Cache) -> VideoResult:
    source = _source_of_this_worker(job.settings)
    source.prepare([video])
    return job.from_source(video, source, cache)


@lru_cache(1)
def _source_of_this_worker(settings: RunSettings) -> Source:
    return make_source(settings)
