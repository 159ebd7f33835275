"""Running the experiment behind each row."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec
from tqdm import tqdm

from deva_ftio.experiments.tables import rows
from deva_ftio.experiments.tables.build import Measured, heading, make_tables
from deva_ftio.experiments.tables.write import FILES, MARKDOWN, write_tables
from deva_ftio.outputs.folder import TABLES, open_out
from deva_ftio.outputs.submission import SUBMISSION
from deva_ftio.pipeline.plan import Plan, make_plan
from deva_ftio.pipeline.run import run
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.sam2.settings import Sam2Settings


def run_tables(
    settings: RunSettings, overrides_of: Callable[[str], rows.Overrides], out: Path
) -> str:
    """Leave the tables in `out` and each experiment in `out/runs`. Returns the Markdown."""
    plan = make_plan(settings)
    by_row = rows.settings_of_rows(settings, {name: overrides_of(name) for name in _rows_of(plan)})
    with open_out(out, TABLES, plan.inputs) as folder:
        zips = {name: f"submission-{name}.zip" for name in rows.METHODS}
        folder.claim([*FILES, *zips.values()])
        folder.reserve(f"runs/{name}" for name in by_row)
        runs = {}
        for name, row in tqdm(by_row.items(), unit="experiment", leave=False, disable=None):
            run_folder = out / "runs" / name
            runs[name] = _measure(plan, row, run_folder, is_timed=name in rows.METHODS)
            if name in zips and (run_folder / SUBMISSION).exists():
                shutil.copy(run_folder / SUBMISSION, folder.staging / zips[name])
        tables = make_tables(runs, plan.dataset, settings.selection.limit)
        write_tables(folder.staging, _heading(plan), tables)
        folder.publish(nested=(f"runs/{name}" for name in by_row))
    return (out / MARKDOWN).read_text("utf-8")


def _rows_of(plan: Plan) -> list[str]:
    if not any(video.annotations for video in plan.dataset.videos):
        return [*rows.METHODS]
    # SAM 2's proposals are whole objects, which ftio_plus does not link.
    is_linked = not isinstance(plan.settings.source, Sam2Settings)
    return [*rows.METHODS, *rows.ABLATIONS, *(rows.LINKING_ABLATIONS if is_linked else ())]


def _measure(plan: Plan, settings: RunSettings, out: Path, *, is_timed: bool) -> Measured:
    settings = msgspec.structs.replace(settings, out=out, compare=())
    result = run(replace(plan, settings=settings), out, reuse_results=not is_timed)
    result.raise_failures()
    videos = list(result.videos.values())
    frames = sum(video.summary.frames for video in videos)
    seconds = {
        step: sum(one.seconds[step] for one in videos) / frames for step in videos[0].seconds
    }
    return Measured(result.scores(settings.method), seconds)


def _heading(plan: Plan) -> str:
    source = plan.settings.source
    is_papers = isinstance(source, DevaSettings) and not source.detect
    changes = rows.changes_in(plan.settings)
    return heading(plan.dataset, source.tag, changes, is_papers_source=is_papers)
