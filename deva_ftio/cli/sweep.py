"""`deva-ftio -m`. Each job leaves its own row, so the table outlives any job or launcher."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import msgspec
from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from msgspec.structs import replace
from omegaconf import DictConfig

from deva_ftio.cli.app import call_hydra, dated_folder
from deva_ftio.cli.arguments import Arguments
from deva_ftio.cli.config import to_settings
from deva_ftio.cli.launchers import cores_for_job, networks_that_fit
from deva_ftio.cli.printing import print_table
from deva_ftio.core.errors import FtioError, describe
from deva_ftio.core.quoting import quote
from deva_ftio.core.settings import as_text
from deva_ftio.experiments.sweeps.rows import (
    MEASURES,
    TABLE,
    Row,
    as_table,
    best,
    swept_keys,
    write_table,
)
from deva_ftio.io.files import config_folder, write_atomically
from deva_ftio.outputs.folder import SWEEP, open_out
from deva_ftio.pipeline.plan import make_plan
from deva_ftio.pipeline.run import is_done, run
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.workers import keeping_workers

PLOT = "sweep.png"


def sweep(arguments: Arguments) -> None:
    for key in ("out", "hydra.sweep.dir"):
        if given := arguments.paths.get(key):
            return _sweep_in(given[0].absolute(), arguments)
        if arguments.gives(key) and key not in arguments.paths:
            raise FtioError(f"In a sweep, {key} is one folder for all jobs; give a plain path.")
    with dated_folder("multirun") as out:
        return _sweep_in(out, arguments)


def _sweep_in(out: Path, arguments: Arguments) -> None:
    written = ("out", "cache", "hydra.sweep.dir", "hydra.run.dir")
    inputs = [
        path for key, paths in arguments.paths.items() if key not in written for path in paths
    ]
    if not arguments.gives("report"):
        arguments.overrides.append("report=false")
    store = "hydra.launcher.ray.init.object_store_memory"
    if "hydra/launcher=ray" in arguments.overrides and not arguments.gives(store):
        # The launcher would set a size, with which Ray refuses to join a running cluster.
        arguments.overrides.append(f"+{store}=null")
    jobs = _expand(arguments.overrides)
    with open_out(out, SWEEP, inputs) as folder:
        folder.claim([TABLE, PLOT])
        folder.reserve(str(number) for number in range(len(jobs)))
        scratch, job_count, networks = folder.scratch, len(jobs), networks_that_fit()

        def job(config: DictConfig) -> None:
            _run_job(config, out, scratch, job_count, networks)

        # Hydra's own files go where none of the user's can be.
        arguments.overrides.append(f"hydra.sweep.dir={quote(str(scratch / 'hydra'))}")
        unfinished = "The job did not finish."
        try:
            with keeping_workers():
                call_hydra("config", RunSettings, arguments, job)
        except HydraException:
            raise
        except Exception as error:  # each launcher has its own for a job that was killed
            unfinished += f" {describe(error)}"
        rows = _gather(scratch, jobs, unfinished)
        write_table(folder.staging / TABLE, rows)
        if best(rows):
            from deva_ftio.experiments.sweeps.plot import write_plot  # slow to import

            write_plot(folder.staging / PLOT, rows)
        folder.publish(nested=[str(row.job) for row in rows if row.has_results])
    _print(rows, out)


def _expand(overrides: list[str]) -> list[tuple[str, ...]]:
    """The overrides of each job, in the order in which Hydra numbers them."""
    with initialize_config_dir(str(config_folder()), version_base="1.3"):
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        choices = [
            [f"{one.get_key_element()}={value}" for value in one.sweep_string_iterator()]
            if one.is_discrete_sweep()
            else [one.input_line or ""]
            for one in parser.parse_overrides(overrides)
        ]
    return list(product(*choices))


def _run_job(config: DictConfig, out: Path, scratch: Path, job_count: int, networks: int) -> None:
    hydra = HydraConfig.get()
    os.chdir(hydra.runtime.cwd)  # a launcher's workers start elsewhere
    number, scores, error, has_results = int(hydra.job.num), None, None, False
    try:
        folder = out / str(number)
        settings = replace(to_settings(config, RunSettings), out=folder)
        at_once = min(job_count, networks) if settings.runs_a_network else job_count
        with cores_for_job(hydra.launcher, settings.workers, at_once, scratch) as workers:
            plan = make_plan(replace(settings, workers=workers))
            if not (has_results := is_done(plan, folder)):
                result = run(plan, folder)
                has_results = bool(result.videos)
                result.raise_failures()
        with suppress(FileNotFoundError):
            figures = msgspec.json.decode((folder / "scores.json").read_bytes())
            scores = {measure: figures[measure] for measure in MEASURES}
    except (FtioError, OSError, MemoryError) as failure:
        error = as_text(describe(failure))
    row = Row(number, _by_key(hydra.overrides.task), scores, error, has_results)
    write_atomically(scratch / f"{number}.json", msgspec.json.encode(row))
    print(f"Job {number}: {'failed' if error else 'done'}", file=sys.stderr)


def _by_key(overrides: Sequence[str]) -> dict[str, str]:
    parsed = OverridesParser.create().parse_overrides(list(overrides))
    values = {one.key_or_group: one for one in parsed if not one.is_hydra_override()}
    return {
        key: as_text(getattr(one.value(), "text", None) or _as_typed(one))
        for key, one in values.items()
    }


def _as_typed(override: Override) -> str:
    text = override.get_value_element_as_str()
    return text.lower() if isinstance(override.value(), bool) else text


def _gather(scratch: Path, jobs: list[tuple[str, ...]], unfinished: str) -> list[Row]:
    rows = {number: Row(number, _by_key(job), error=unfinished) for number, job in enumerate(jobs)}
    for file in scratch.glob("*.json"):
        row = msgspec.json.decode(file.read_bytes(), type=Row)
        rows[row.job] = row
    return [rows[number] for number in sorted(rows)]


def _print(rows: list[Row], out: Path) -> None:
    print_table(*as_table(rows))
    if winner := best(rows):
        assert winner.scores is not None
        setting = " ".join(f"{key}={winner.overrides.get(key)}" for key in swept_keys(rows))
        print(f"Best: {setting} (J&F {winner.scores['J&F']:.2f}, job {winner.job})")
    print(f"Table: {out / TABLE}")
    if failed := [row for row in rows if row.error]:
        raise FtioError(
            f"{len(failed)} of {len(rows)} jobs failed. Job {failed[0].job}: {failed[0].error}"
        )
