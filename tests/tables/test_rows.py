"""A row of `deva-ftio-table` holds what its title says, whatever the user overrides."""

import pytest

from deva_ftio.cli.table import overrides_of
from deva_ftio.core.errors import FtioError
from deva_ftio.core.settings import checked
from deva_ftio.experiments.tables import published
from deva_ftio.experiments.tables.rows import (
    ABLATIONS,
    LINKING_ABLATIONS,
    METHODS,
    settings_of_rows,
)
from deva_ftio.experiments.tables.run import run_tables
from deva_ftio.io.files import config_folder
from deva_ftio.pipeline.settings import RunSettings
from tests.support import moving_box, read_json, save_frames, save_masks

EXPERIMENTS = {name: overrides_of(name) for name in METHODS | ABLATIONS | LINKING_ABLATIONS}


def rows_with(**overrides):
    return settings_of_rows(checked(overrides, RunSettings), EXPERIMENTS)


def test_every_ablation_has_a_title_and_the_papers_have_their_figures():
    files = config_folder().glob("experiment/plus_*.yaml")
    assert {file.stem for file in files} == LINKING_ABLATIONS.keys()
    assert published.ABLATIONS.keys() == ABLATIONS.keys()


@pytest.mark.parametrize(
    ("overrides", "typed"),
    [
        ({"selection": {"alpha": 7}}, "selection.alpha=7 "),
        ({"selection": {"criterion": "count"}}, "selection.criterion=count"),
        ({"consistency": {"refine": False}}, "consistency.refine=false"),
        ({"consistency": {"max_propagation": 3}}, "consistency.max_propagation=3"),
        ({"linking": {"carve": False}}, "linking.carve=false"),
    ],
)
def test_a_key_that_the_rows_compare_is_refused(overrides, typed):
    with pytest.raises(FtioError, match=typed):
        rows_with(**overrides)


def test_other_keys_reach_every_row_and_the_rows_own_values_hold():
    rows = rows_with(method="ftio_plus", selection={"alpha": 5, "max_objects": 3})
    assert {row.selection.max_objects for row in rows.values()} == {3}
    for name, title in ABLATIONS.items():
        row, value = rows[name], title.rpartition(" ")[2]
        assert row.method == ("os" if "(OS)" in title else "ftio")
        assert row.selection.alpha == (int(value) if "α" in title else 5)
        assert "Propagation" not in title or row.consistency.max_propagation == int(value)


def test_titles_name_the_users_changes(tmp_path):
    """Without truth there is no row for α, so it may be set."""
    pictures, masks = moving_box(3)
    overrides = {
        "dataset": {"name": "video", "path": save_frames(tmp_path / "clip", pictures)},
        "source": {"name": "masks", "path": save_masks(tmp_path / "masks", masks)},
        "selection": {"alpha": 7, "max_objects": 3},
    }
    settings = checked(overrides | {"report": False, "workers": 1}, RunSettings)
    markdown = run_tables(settings, overrides_of, tmp_path / "out")
    assert markdown.splitlines()[0].endswith("selection.alpha=7, selection.max_objects=3")
    assert "First 3 objects" in markdown
    assert "First 20" not in markdown
    assert read_json(tmp_path / "out/runs/os/run.json")["config"]["selection"]["alpha"] == 7
