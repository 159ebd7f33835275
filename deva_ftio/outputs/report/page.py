"""The page. Every list in it is bounded, and says where the rest is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from deva_ftio.outputs.objects import Account
from deva_ftio.outputs.painting import COLOURS
from deva_ftio.outputs.report.previews import Preview
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.consistency.propagate import Verdict

REPORT = "report.html"
MOST_VIDEOS = 80

_MOST_OBJECTS = 200
_MOST_ROWS = 30  # in each table of a video, besides the objects that were kept
_TIMELINE_COLUMNS = 120


@dataclass(frozen=True)
class Section:
    name: str
    account: Account
    scores: Scores | None
    previews: list[Preview]


def worst_first(sections: Sequence[Section]) -> list[Section]:
    def worst(section: Section) -> tuple[float, str]:
        objects = section.scores.objects if section.scores else ()
        return min((one.j_and_f for one in objects), default=101), section.name

    return sorted(sections, key=worst)


def write_report(
    path: Path,
    sections: Sequence[Section],
    *,
    facts: Mapping[str, object],
    video_count: int,
    scores: Scores | None,
    failures: Mapping[str, str],
) -> None:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    shown = worst_first(sections)[:MOST_VIDEOS]
    page = environment.get_template("report.html.jinja").render(
        facts=facts,
        video_count=video_count,
        scores=scores,
        objects=sorted(scores.objects, key=lambda one: one.j_and_f)[:_MOST_OBJECTS]
        if scores
        else [],
        failures=list(failures.items())[:_MOST_ROWS],
        sections=shown,
        anchors={section.name: f"video-{place}" for place, section in enumerate(shown)},
        previews=[[vars(preview) for preview in section.previews] for section in shown],
        most_rows=_MOST_ROWS,
        timeline=_timeline,
        colour=lambda id_: "#" + COLOURS[id_].tobytes().hex(),
    )
    path.write_text(page, "utf-8")


def _timeline(account: Account) -> tuple[int, dict[tuple[int, str], dict[int, Verdict]]]:
    """The number of columns, and for each flagged object the weightiest verdict in each."""
    columns = min(account.frames, _TIMELINE_COLUMNS)
    rows: dict[tuple[int, str], dict[int, Verdict]] = {}
    flags = [*account.corrections, *account.left_alone]
    for flag in sorted(flags, key=lambda flag: get_args(Verdict).index(flag.verdict)):
        cells = rows.setdefault((flag.id, flag.name), {})
        cells.setdefault(flag.frame * columns // account.frames, flag.verdict)
    return columns, dict(sorted(rows.items())[:_MOST_ROWS])
