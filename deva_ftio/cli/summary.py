"""What a run prints when it ends."""

import textwrap
from pathlib import Path

from deva_ftio.cli.printing import print_table
from deva_ftio.outputs.report.page import REPORT
from deva_ftio.outputs.submission import SUBMISSION
from deva_ftio.pipeline.run import RunResult
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.video_job import VideoResult

_MOST_ROWS = 60
_TITLES = {"deva_cut": "DEVA's cut", "os": "selection", "ftio": "FTIO"}


def print_summary(settings: RunSettings, result: RunResult, out: Path) -> None:
    dataset, videos = result.dataset, result.videos
    header = ["video", "frames", "proposals", "kept", "joins", "corrections"]
    rows = [[name, *_counts(video)] for name, video in videos.items()]
    if result.scores(settings.method):
        header.append("J&F")
        for row, video in zip(rows, videos.values(), strict=True):
            scores = video.scores.get(settings.method)
            row.append(scores.j_and_f if scores and scores.objects else None)
    print_table(header, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        print(f"And {len(rows) - _MOST_ROWS} more videos.\n")

    methods = dict.fromkeys((*settings.compare, settings.method))
    scored = {method: scores for method in methods if (scores := result.scores(method))}
    if scored:
        titles = (f"{m} ({_TITLES[m]})" if m in _TITLES else m for m in scored)
        figures = (scores.headline().values() for scores in scored.values())
        print_table(
            ("method", "J&F", "J", "F"), ([t, *f] for t, f in zip(titles, figures, strict=True))
        )

    if len(videos) < dataset.listed:
        print(f"A subset: {len(videos)} of the {dataset.listed} videos of {dataset.name}.")
    if dataset.is_davis and not (out / SUBMISSION).exists():
        print(f"No {SUBMISSION}: it takes every video of the set, with at most 20 objects each.")
    most = max(len(video.summary.proposals) for video in videos.values())
    if dataset.is_davis and most <= settings.selection.limit:
        print(
            f"Selection had nothing to drop: no video has more than {most} proposals. "
            "If these masks were already cut, use the tracker's unlimited ones."
        )
    if result.set_aside:
        names = textwrap.shorten(", ".join(result.set_aside), 80, placeholder=" and others")
        print(f"The earlier results of {names} are now in {result.earlier}.")
    print(f"Results: {out}")
    if settings.report:
        print(f"Report:  {out / REPORT}")
    if settings.cache:
        print(f"Cache:   {settings.cache} (at most {settings.cache_gigabytes:g} GB)")


def _counts(video: VideoResult) -> list[object]:
    summary = video.summary
    kept = sum(proposal.kept for proposal in summary.proposals)
    return [
        summary.frames,
        len(summary.proposals),
        kept,
        len(summary.joins),
        len(summary.corrections),
    ]
