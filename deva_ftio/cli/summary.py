"""What a run prints when it ends."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from deva_ftio.cli.printing import print_table
from deva_ftio.outputs.submission import SUBMISSION
from deva_ftio.outputs.viewer.report import REPORT
from deva_ftio.outputs.wording import counted_classes
from deva_ftio.pipeline.run import RunResult
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.video_job import VideoResult, files_of

_MOST_ROWS, _MOST_NAMES = 60, 8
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
    if dataset.is_davis and settings.source.tag == "masks" and most <= settings.selection.limit:
        print(
            f"Selection had nothing to drop: no video has more than {most} proposals. "
            "If these masks were already cut, use the tracker's unlimited ones."
        )
    if result.set_aside:
        print(f"The earlier results of {_listed(result.set_aside)} are now in {result.earlier}.")
    _print_what_was_found(videos)
    _print_what_to_open(settings, videos, out)


def _print_what_was_found(videos: dict[str, VideoResult]) -> None:
    print(f"Found {counted_classes(name for one in videos.values() for name in one.classes)}.")
    if empty := [name for name, video in videos.items() if not video.classes]:
        has_proposals = any(videos[name].summary.proposals for name in empty)
        why = "no proposal was kept" if has_proposals else "there is no object in any frame"
        print(f"The masks of {_listed(empty)} are empty: {why}.")


def _print_what_to_open(settings: RunSettings, videos: dict[str, VideoResult], out: Path) -> None:
    print(f"Results: {out}")
    if settings.overlay:
        overlay = out / files_of(next(iter(videos)))["overlay"]
        print(f"Overlay: {overlay if len(videos) == 1 else overlay.parent}")
    if settings.report:
        print(f"Report:  {out / REPORT}")
    print(f"Correct: deva-ftio-review {shlex.quote(str(out))}")
    if settings.cache:
        print(f"Cache:   {settings.cache} (at most {settings.cache_gigabytes:g} GB)")


def _listed(names: Sequence[str]) -> str:
    others = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {others} more" if others > 0 else "")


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
