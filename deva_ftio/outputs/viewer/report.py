"""`report.html` and the `report` folder beside it: the viewer, offline."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from deva_ftio.core.settings import as_text
from deva_ftio.core.threads import map_ahead
from deva_ftio.outputs.viewer.assets import Assets
from deva_ftio.outputs.viewer.page import RunView, render_page
from deva_ftio.outputs.viewer.view import VideoView

REPORT = "report.html"
REPORT_FOLDER = "report"

_LONGEST_SIDE, _SHORTEST_SIDE = 960, 320
_FRAMES_AT_FULL_SIZE = 4000


def long_side_for(frame_count: int) -> int:
    """Pictures shrink as a run grows, so that the folder keeps its size up to 36,000 frames."""
    side = round(_LONGEST_SIDE * (_FRAMES_AT_FULL_SIZE / frame_count) ** 0.5)
    return min(_LONGEST_SIDE, max(_SHORTEST_SIDE, side))


def write_video_report(folder: Path, view: VideoView, video_count: int) -> None:
    """`folder` is the video's own, in `REPORT_FOLDER`. The run has `video_count` videos."""
    assets = Assets(view, long_side_for(video_count * len(view.frames)))
    names = assets.names
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in zip(names, map_ahead(assets.read, names), strict=True):
        (folder / name).write_bytes(content)


def write_report(
    path: Path, run: RunView, *, out: Path, command: str | None, only: Sequence[str]
) -> None:
    """`command` repeats the run, but for `only`, its `selection.only`, which the page appends."""
    data = {
        "command": command,
        "only": only,
        "reviewCommand": shlex.join(["deva-ftio-review", as_text(out)]),
        "whenMissing": f"Keep the folder “{REPORT_FOLDER}” beside {REPORT}.",
    }
    path.write_text(render_page(run, "viewer/report", data), "utf-8")
