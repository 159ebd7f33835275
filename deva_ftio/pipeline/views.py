"""What the viewer shows of a video and of a run."""

from collections.abc import Mapping, Sequence

from deva_ftio.guidance.doubt import doubts_in
from deva_ftio.outputs.viewer.page import RunView
from deva_ftio.outputs.viewer.view import Mark, VideoView
from deva_ftio.pipeline.plan import Plan
from deva_ftio.pipeline.video_work import VideoWork
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.methods import Method


def video_view(work: VideoWork, *, for_marking: bool = False) -> VideoView:
    """`for_marking` decodes a few frames, so as not to offer a blurred one as doubtful."""
    outcome, evaluation = work.outcome, work.evaluation
    edited = [
        Mark(frame, outcome.names.of(label))
        for label, one in outcome.edited.items()
        for frame in sorted(one.prompted)
    ]
    doubts = doubts_in(outcome, evaluation.summary.cuts, work.video.frames if for_marking else None)
    return VideoView(
        name=work.video.name,
        frames=work.video.frames,
        proposals=work.proposals.tracks,
        automatic=work.automatic,
        outcome=outcome,
        summary=evaluation.summary,
        method=work.settings.method,
        truth=work.truth,
        scores={str(method): scores for method, scores in evaluation.scores.items()},
        compared={str(method): other for method, other in work.compared.items()},
        edited=edited,
        doubtful=[Mark(one.frame, outcome.names.of(one.label), one.reason) for one in doubts],
    )


def run_view(
    plan: Plan, scores: Mapping[str, Mapping[Method, Scores]], failures: Mapping[str, str]
) -> RunView:
    """`scores` are by video and method. A video without truth has none."""
    settings = plan.settings
    own = {video: _joined([one], settings.method) for video, one in scores.items()}
    methods, videos = (*settings.compare, settings.method), list(scores.values())
    return RunView(
        settings.method,
        facts_of(plan, len(scores)),
        {video: one.j_and_f if one else None for video, one in own.items()},
        {method: one.headline() for method in methods if (one := _joined(videos, method))},
        failures,
    )


def facts_of(plan: Plan, video_count: int) -> dict[str, str]:
    settings, dataset = plan.settings, plan.dataset
    facts = {"method": settings.method, "source": settings.source.tag, "dataset": dataset.name}
    return facts | ({"videos": f"{video_count} of {dataset.listed}"} if dataset.listed > 1 else {})


def _joined(videos: Sequence[Mapping[Method, Scores]], method: Method) -> Scores | None:
    scores = Scores.joined(video[method] for video in videos if method in video)
    return scores if scores.objects else None
