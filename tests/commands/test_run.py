"""What a run leaves."""

import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

from deva_ftio import FtioError
from deva_ftio.outputs.submission import Expected, check_submission
from tests.support import CHECKOUT, command, from_masks, load_masks, read_json, results_in


def test_the_demo_shows_what_each_stage_is_for(tmp_path):
    printed = subprocess.check_output(
        [sys.executable, CHECKOUT / "eval_ftio.py"], cwd=tmp_path, text=True
    )
    rows = (line.split() for line in printed.splitlines())
    cut, selected, repaired = (
        float(row[-3]) for row in rows if row and row[0] in ("deva_cut", "os", "ftio")
    )
    assert cut + 10 < selected < repaired - 5
    (objects,) = tmp_path.glob("outputs/*/*/objects.json")
    assert {flag["verdict"] for flag in read_json(objects)["demo"]["left_alone"]} >= {"occlusion"}


def test_the_files_of_a_run(tmp_path, davis):
    command("run", *from_masks(davis), "out=out", "save_proposals=true", cwd=tmp_path)
    out = tmp_path / "out"
    assert {path.name for path in tmp_path.iterdir()} == {"out", "davis"}
    scores = read_json(out / "scores.json")
    assert (scores["J&F"], scores["subset"]) == (100, False)
    assert (
        (out / "per-sequence_results-val.csv")
        .read_text()
        .startswith("Sequence,J-Mean,F-Mean\nant_1,1.000,1.000\n")
    )
    assert (
        (out / "global_results-val.csv")
        .read_text()
        .endswith("F-Decay\n1.000,1.000,1.000,0.000,1.000,1.000,0.000\n")
    )
    with zipfile.ZipFile(out / "submission.zip") as archive:
        assert len(archive.namelist()) == 30
        image = Image.open(archive.open("bee/00009.png"))
        assert image.getpalette()[:12] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]
        assert image.getpalette()[-3:] == [224, 224, 192]
    account = read_json(out / "objects.json")["ant"]
    assert [(one["source_id"], one["N"], one["id"]) for one in account["proposals"]] == [
        (7, 10, 1),
        (3, 10, 2),
        (14, 1, None),  # the repair gave all of its pixels to the first
    ]
    assert [(one["frame"], one["absorbed"]) for one in account["corrections"]] == [(4, ["p3"])]
    record = read_json(out / "run.json")
    assert record["config"]["selection"]["alpha"] == 5
    assert set(record["inputs"]["cat"]) == {"frames", "proposals", "truth"}
    assert np.array_equal(
        load_masks(out / "proposals/ant")[..., 0], load_masks(davis / "proposals/ant")
    )


def test_workers_order_and_cache_change_nothing(tmp_path, davis):
    command("run", *from_masks(davis), "out=a", "workers=1", "cache=null", cwd=tmp_path)
    for out, more in [("b", "workers=3"), ("c", "dataset.videos=[cat,ant,bee]")]:
        command("run", *from_masks(davis), f"out={out}", more, cwd=tmp_path)
        assert results_in(tmp_path / out) == results_in(tmp_path / "a")


@pytest.mark.parametrize("method", ["ftio", "ftio_plus"])
def test_a_cached_result_is_described_byte_for_byte_as_a_fresh_one(tmp_path, method):
    for out in ("a", "b"):
        command("run", f"method={method}", "cache=cache", f"out={out}", cwd=tmp_path)
    for name in ("objects.json", "scores.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    fresh, cached = (read_json(tmp_path / out / "run.json")["results"] for out in "ab")
    assert fresh == cached  # or the overlay and the report would be written again


def test_workers_started_by_spawn(tmp_path, davis):
    script = tmp_path / "spawning.py"
    script.write_text(
        "import multiprocessing\nfrom deva_ftio.cli.run import main\n"
        "if __name__ == '__main__':\n    multiprocessing.set_start_method('spawn')\n    main()\n"
    )
    subprocess.run(
        [sys.executable, script, *from_masks(davis), "out=a", "workers=2"], cwd=tmp_path, check=True
    )
    assert read_json(tmp_path / "a/scores.json")["J&F"] == 100


def test_a_subset_is_marked_and_has_no_zip(tmp_path, davis):
    command("run", *from_masks(davis), "out=a", "dataset.videos=bee", cwd=tmp_path)
    assert read_json(tmp_path / "a/scores.json")["subset"]
    assert not (tmp_path / "a/submission.zip").exists()


def test_test_dev_has_a_zip_and_no_scores(tmp_path, davis):
    command("run", *from_masks(davis, "davis19_testdev"), "out=a", cwd=tmp_path)
    assert (tmp_path / "a/submission.zip").exists()
    assert not (tmp_path / "a/scores.json").exists()


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        ("proposals/bee/00003.png", lambda path: path.unlink()),
        ("proposals/bee/00003.png", lambda path: path.write_bytes(path.read_bytes()[:850])),
        ("proposals/bee", shutil.rmtree),
        ("JPEGImages/480p/bee", shutil.rmtree),
        ("Annotations_unsupervised/480p/bee/00003.png", lambda path: path.unlink()),
    ],
)
def test_a_bad_video_is_named_and_the_others_are_kept(tmp_path, davis, path, damage):
    damage(davis / path)
    done = command("run", *from_masks(davis), "out=a", cwd=tmp_path, succeeds=False)
    assert str(davis / path) in done.stderr
    assert {folder.name for folder in (tmp_path / "a/masks").iterdir()} == {"ant", "cat"}
    assert not (tmp_path / "a/submission.zip").exists()


def test_all_that_is_missing_is_said_at_once(tmp_path):
    done = command("run", *from_masks(tmp_path / "typo"), cwd=tmp_path, succeeds=False)
    assert "dataset.root" in done.stderr
    assert "source.path" in done.stderr


def test_the_check_of_a_submission_can_fail(tmp_path, davis):
    shutil.make_archive(tmp_path / "s", "zip", davis / "proposals", "ant/00000.png")
    good = Expected(["00000"], (120, 200), 20)
    check_submission(tmp_path / "s.zip", {"ant": good})
    for wrong in ({"frame_names": ["00000", "00001"]}, {"shape": (200, 120)}, {"highest_id": 21}):
        with pytest.raises(FtioError):
            check_submission(tmp_path / "s.zip", {"ant": good._replace(**wrong)})


def test_the_score_command_agrees_with_the_run(tmp_path, davis):
    command("run", *from_masks(davis), "method=os", "out=run", cwd=tmp_path)
    shutil.make_archive(tmp_path / "whole", "zip", tmp_path, "run")
    for results in ("run", "run/masks", "run/submission.zip", "whole.zip"):
        command("score", f"results={results}", f"dataset.root={davis}", "out=scored", cwd=tmp_path)
        assert read_json(tmp_path / "scored/scores.json") == read_json(tmp_path / "run/scores.json")
    shutil.rmtree(tmp_path / "run/masks/bee")
    done = command("score", "results=run", f"dataset.root={davis}", cwd=tmp_path, succeeds=False)
    assert "dataset.videos=[ant,cat]" in done.stderr


def test_the_score_command_refuses_too_many_ids(tmp_path, davis):
    shutil.copytree(davis / "Annotations_unsupervised", davis / "Annotations")
    arguments = f"results={davis}/proposals", f"dataset.root={davis}", "task=semi-supervised"
    assert "allows ids up to 1" in command("score", *arguments, cwd=tmp_path, succeeds=False).stderr


def test_drop_beside_a_comparison_with_devas_cut(tmp_path):
    printed = command("run", "selection.drop=[p2]", "out=a", "report=false", cwd=tmp_path).stdout
    assert "deva_cut" in printed
    proposals = read_json(tmp_path / "a/objects.json")["demo"]["proposals"]
    assert not next(one for one in proposals if one["name"] == "p2")["kept"]
