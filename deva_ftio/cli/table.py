"""`deva-ftio-table`: run the experiments of the paper's tables, and write the tables."""

from pathlib import Path

from hydra import compose
from hydra.core.hydra_config import HydraConfig
from msgspec.structs import replace

from deva_ftio.cli.app import launch
from deva_ftio.cli.config import config_folder, to_settings
from deva_ftio.core.errors import FtioError
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.stages.methods import MethodSettings


def main() -> None:
    launch("table", RunSettings, _tables)


def _tables(settings: RunSettings, out: Path) -> None:
    from deva_ftio.experiments.tables.experiments import run_tables

    overrides = [
        one for one in HydraConfig.get().overrides.task if not one.startswith("experiment=")
    ]

    def settings_of(experiment: str) -> RunSettings:
        row = to_settings(compose("table", [*overrides, f"experiment={experiment}"]), RunSettings)
        return replace(
            settings, **{key: getattr(row, key) for key in MethodSettings.__struct_fields__}
        )

    if any(one.startswith("method=") for one in overrides):
        raise FtioError("The tables have a row for each method; leave out method=.")
    files = sorted((config_folder() / "experiment").glob("plus_*.yaml"))
    # The line after the package directive says what the experiment is.
    linking = {file.stem: file.read_text("utf-8").splitlines()[1].strip("# .") for file in files}
    print(run_tables(settings, settings_of, linking, out))
    print(f"Tables: {out}")
