"""Running the experiment behind each row."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import msgspec
from tqdm import tqdm

from deva_ftio.experiments.tables import published
from deva_ftio.experiments.tables.build import METHODS, Measured, heading, make_tables
from deva_ftio.experiments.tables.write import FILES, MARKDOWN, write_tables
from deva_ftio.outputs.folder import open_out
from deva_ftio.outputs.submission import SUBMISSION
from deva_ftio.pipeline.plan import make_plan
from deva_ftio.pipeline.run import KIND, RunResult, run
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.sources.deva.settings import DevaSettings


def run_tables(
    settings: RunSettings,
    settings_of: Callable[[str], RunSettings],
    linking_ablations: Mapping[str, str],
    out: Path,
) -> str:
    """Leave the tables in `out` and each experiment in `out/runs`. Returns the Markdown."""
    plan = make_plan(settings)
    names = list(METHODS)
    if any(video.annotations for video in plan.dataset.videos):
        names += [*published.ABLATIONS, *linking_ablations]
    with open_out(out, KIND, plan.inputs) as folder:
        zips = {name: f"submission-{name}.zip" for name in METHODS}
        folder.claim([*FILES, *zips.values()])
        folder.reserve(f"runs/{name}" for name in names)
        runs = {}
        for name in tqdm(names, unit="experiment", leave=False, disable=None):
            run_folder = out / "runs" / name
            row = msgspec.structs.replace(settings_of(name), out=run_folder, compare=())
            # The methods are timed, so they may not come from the cache.
            result = run(replace(plan, settings=row), run_folder, reuse_results=name not in METHODS)
            result.raise_failures()
            runs[name] = Measured(result.scores(row.method), _seconds_a_frame(result))
            if name in zips and (run_folder / SUBMISSION).exists():
                shutil.copy(run_folder / SUBMISSION, folder.staging / zips[name])
        source = settings.source
        is_papers = isinstance(source, DevaSettings) and not source.detect
        title = heading(plan.dataset, source.tag, is_papers_source=is_papers)
        write_tables(folder.staging, title, make_tables(runs, plan.dataset, linking_ablations))
        folder.publish(nested=(f"runs/{name}" for name in names))
    return (out / MARKDOWN).read_text("utf-8")


def _seconds_a_frame(result: RunResult) -> dict[str, float]:
    videos = list(result.videos.values())
    frames = sum(video.account.frames for video in videos)
    return {
        step: sum(video.seconds[step] for video in videos) / frames for step in videos[0].seconds
    }
