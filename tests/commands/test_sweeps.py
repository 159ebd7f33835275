"""Sweeps under each launcher, Ray for one run, and the tables."""

import csv
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest

from deva_ftio.io.files import config_folder
from tests.support import command, from_masks, make_davis, results_in

SWEEP = ("selection.max_objects=1,20", "-m", "consistency.use_all_objects=true,false")


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A dataset, and each job of the sweep as a run of its own with no cache."""
    folder = tmp_path_factory.mktemp("alone")
    davis = make_davis(folder / "davis")
    jobs = [(most, use_all) for most in (1, 20) for use_all in ("true", "false")]
    for number, (most, use_all) in enumerate(jobs):
        job = f"selection.max_objects={most}", f"consistency.use_all_objects={use_all}"
        command("run", *from_masks(davis), *job, "cache=null", f"out={number}", cwd=folder)
    return davis, [results_in(folder / str(number)) for number in range(4)]


@pytest.fixture(scope="module")
def ray_address():
    pytest.importorskip("ray")
    code = (
        "import ray, sys\n"
        "head = ray.init(num_cpus=2, include_dashboard=False, object_store_memory=10**8)\n"
        "print(head.address_info['gcs_address'], flush=True)\n"
        "sys.stdin.read()"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray on loopback
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as head:
            yield head.stdout.readline().strip()


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local", "ray"])
def test_each_job_equals_a_run_on_its_own(tmp_path, alone, launcher, request):
    davis, expected = alone
    more = [f"hydra/launcher={launcher}"]
    if launcher == "joblib":
        more.append("workers=2")  # workers inside the launcher's own
    if launcher == "ray":
        more.append(f"hydra.launcher.ray.init.address='{request.getfixturevalue('ray_address')}'")
    root = Path(os.path.relpath(davis, tmp_path))
    done = command("run", *from_masks(root), *SWEEP, *more, "out=s", "cache=cache", cwd=tmp_path)
    assert [results_in(tmp_path / f"s/{number}") for number in range(4)] == expected
    rows = rows_of(tmp_path / "s/sweep.csv")
    assert list(rows[0])[:5] == [
        "selection.max_objects",
        "consistency.use_all_objects",
        "J&F",
        "J",
        "F",
    ]
    assert [row["consistency.use_all_objects"] for row in rows] == ["true", "false"] * 2
    assert "Best: selection.max_objects=1 consistency.use_all_objects=true" in done.stdout
    assert (tmp_path / "s/sweep.png").exists()
    assert not list(tmp_path.glob("s/*/report.html"))


def test_the_videos_of_one_run_on_ray(tmp_path, alone, ray_address):
    davis, expected = alone
    command("run", *from_masks(davis), f"ray={ray_address}", "out=a", cwd=tmp_path)
    assert results_in(tmp_path / "a") == expected[2]


def test_a_failed_job_is_a_row_and_the_others_are_not_run_again(tmp_path, davis):
    arguments = *from_masks(davis), "-m", "out=s", "cache=null"
    command("run", *arguments, "selection.alpha=1,2,3,4", cwd=tmp_path)
    written = (tmp_path / "s/0/run.json").stat().st_mtime_ns
    (tmp_path / "s/2/masks/ant/00000.png").unlink()
    command("run", *arguments, "selection.alpha=1,-1,3", cwd=tmp_path, succeeds=False)
    rows = rows_of(tmp_path / "s/sweep.csv")
    assert [(row["status"], row["J&F"]) for row in rows] == [
        ("ok", "100.0"),
        ("failed", ""),
        ("ok", "100.0"),
    ]
    assert (tmp_path / "s/0/run.json").stat().st_mtime_ns == written
    assert (tmp_path / "s/2/masks/ant/00000.png").exists()
    assert {path.name for path in tmp_path.glob("s/[0-9]")} == {"0", "2"}


def test_a_sweep_over_paths_and_experiments(tmp_path, davis):
    paths = f"source.path={davis}/proposals,{davis}/Annotations_unsupervised/480p"
    command(
        "run", *from_masks(davis)[:3], paths, "experiment=glob([count*,size*])", "-m", cwd=tmp_path
    )
    (table,) = tmp_path.glob("multirun/*/*/sweep.csv")
    assert [float(row["J&F"]) == 100 for row in rows_of(table)] == [False, False, True, True]


def test_the_tables(tmp_path, davis):
    command("table", *from_masks(davis), "out=t", cwd=tmp_path)
    out = tmp_path / "t"
    assert (out / "tables.md").read_text("utf-8").startswith("# Not the paper's data")
    methods = {row["Method"]: row for row in rows_of(out / "table1.csv")}
    assert (methods["FTIO"]["J&F"], methods["FTIO"]["Paper J&F"]) == ("100.0", "75.9")
    assert methods["FTIO"]["95 % interval"].startswith("[+")
    ablations = len(list(config_folder().glob("experiment/plus_*.yaml")))
    assert [len(rows_of(out / f"table{number}.csv")) for number in (2, 3, 4, 5)] == [
        3,
        12,
        6,
        ablations + 1,
    ]
    assert r"J\&F" in (out / "tables.tex").read_text("utf-8")


def test_the_tables_of_test_dev_leave_a_zip_for_each_method(tmp_path, davis):
    command("table", *from_masks(davis, "davis19_testdev"), "out=t", cwd=tmp_path)
    assert len(list(tmp_path.glob("t/submission-*.zip"))) == 5
