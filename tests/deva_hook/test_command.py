"""`source=deva` as users run it, with the real network and random weights."""

import json
import shutil

import pytest

from deva_ftio.sources.deva.installation import DETECTIONS_URL
from tests.deva_hook.clips import drawn_clip
from tests.support import command


def masks_in(out):
    return {file.name: file.read_bytes() for file in out.glob("masks/clip/*.png")}


def test_one_message_lists_what_is_missing_before_anything_is_downloaded(tmp_path):
    overrides = ("dataset=davis17_val", "dataset.root=nowhere", "source.weights=typo.pth")
    message = command("run", *overrides, cwd=tmp_path, succeeds=False).stderr
    for part in ("nowhere", "typo.pth", DETECTIONS_URL, "source.detections="):
        assert part in message


@pytest.mark.deva
def test_deva_runs_once_and_its_saved_proposals_give_the_same_masks(tmp_path, random_weights):
    clip = drawn_clip(tmp_path, 4)
    archive = shutil.make_archive(tmp_path / "detections", "zip", clip.detections)
    shared = ("dataset=video", f"dataset.path={clip.frames}", "method=ftio", "report=false")
    deva = ("source=deva", f"source.weights={random_weights}", "source.size=-1", "device=cpu")
    deva += ("source.temporal_setting=online",)

    def run(*overrides):
        done = command("run", *shared, *overrides, cwd=tmp_path)
        return done.stdout + done.stderr

    first = run(*deva, f"source.detections={archive}", "save_proposals=true", "out=first")
    second = run(*deva, f"source.detections={clip.detections}", "selection.alpha=3", "out=second")
    run("source=masks", "source.path=first/proposals", "out=third")

    assert "DEVA will track 4 frames" in first
    assert "Warning" not in first
    assert "DEVA will track" not in second
    assert len(masks_in(tmp_path / "first")) == 4
    assert masks_in(tmp_path / "third") == masks_in(tmp_path / "first")
    record = json.loads((tmp_path / "first/run.json").read_text())
    assert record["config"]["source"]["solver"] == "cbc"
