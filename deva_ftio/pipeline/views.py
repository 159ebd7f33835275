"""A result as people see it: scored, compared with other methods, and explained."""

from collections.abc import Iterable, Mapping

from deva_ftio.core.truth import Truth
from deva_ftio.io.cache import Cache
from deva_ftio.io.video import Video
from deva_ftio.outputs.objects import summarise
from deva_ftio.outputs.viewer.page import RunView
from deva_ftio.outputs.viewer.view import VideoView
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.proposals import Proposals
from deva_ftio.pipeline.segmentation import cuts_of, outcome_of
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.scoring.matching import score_video
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.outcome import Outcome


def video_view(
    video: Video,
    proposals: Proposals,
    automatic: Outcome,
    outcome: Outcome,
    settings: RunSettings,
    cache: Cache,
) -> VideoView:
    """`outcome` is `automatic` after the edits."""
    truth = _truth(video, cache)
    compared: dict[str, Outcome] = {}
    scores: dict[str, Scores] = {}
    for method in dict.fromkeys((*settings.compare, settings.method)) if truth else ():
        scored = outcome
        if method != settings.method:
            scored = compared[method] = outcome_of(method, video, proposals, settings, cache)
        assert truth is not None
        tracks = scored.tracks.resized(video.frames.input_shape)
        scores[method] = score_video(tracks, truth, name=video.name)
    uses_cuts = settings.method in ("ftio", "ftio_plus") or settings.retrack != "none"
    cuts = cuts_of(video, cache) if uses_cuts else ()
    summary = summarise(proposals.tracks, outcome, settings.method_settings(video.name), cuts)
    return VideoView(
        video.name,
        video.frames,
        proposals.tracks,
        automatic,
        outcome,
        summary,
        settings.method,
        truth,
        scores,
        compared,
    )


def run_view(
    plan: Plan, scores: Mapping[str, Mapping[str, Scores]], failures: Mapping[str, str]
) -> RunView:
    """`scores` are by video and method. A video without truth has none."""
    settings, dataset = plan.settings, plan.dataset
    facts = {"method": settings.method, "source": settings.source.tag, "dataset": dataset.name}
    if dataset.listed > 1:
        facts["videos"] = f"{len(scores)} of {dataset.listed}"
    own = {video: _pooled([one], settings.method) for video, one in scores.items()}
    methods = (*settings.compare, settings.method)
    return RunView(
        settings.method,
        facts,
        {video: one.j_and_f if one else None for video, one in own.items()},
        {method: one for method in methods if (one := _pooled(scores.values(), method))},
        failures,
    )


def _pooled(videos: Iterable[Mapping[str, Scores]], method: str) -> Scores | None:
    objects = tuple(one for video in videos if video for one in video[method].objects)
    return Scores(objects) if objects else None


def _truth(video: Video, cache: Cache) -> Truth | None:
    annotations, frames = video.annotations, video.frames
    if annotations is None:
        return None
    key = (annotations.digest(frames), frames.input_shape)
    return cache.fetch("truth", key, Truth, lambda: annotations.read(frames))
