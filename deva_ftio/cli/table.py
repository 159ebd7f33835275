"""`deva-ftio-table`: run the experiments of the paper's tables, and write the tables."""

from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from deva_ftio.cli.app import launch
from deva_ftio.core.errors import FtioError
from deva_ftio.io.files import config_folder
from deva_ftio.pipeline.settings import RunSettings


def main() -> None:
    launch("table", RunSettings, _tables)


def overrides_of(experiment: str) -> Any:
    file = config_folder() / "experiment" / f"{experiment}.yaml"
    return OmegaConf.to_container(OmegaConf.load(file))


def _tables(settings: RunSettings, out: Path) -> None:
    from deva_ftio.experiments.tables.run import run_tables

    if any(one.lstrip("+").startswith("method=") for one in HydraConfig.get().overrides.task):
        raise FtioError("The tables have a row for each method; leave out method=.")
    print(run_tables(settings, overrides_of, out))
    print(f"Tables: {out}")
