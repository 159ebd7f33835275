"""Opening a run whose inputs have moved, whose cache is gone, or that another release wrote."""

import json
import shutil
import time

import numpy as np
import pytest

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import PROPOSALS, Cache
from deva_ftio.io.edits_file import parse_edit
from deva_ftio.io.files import default_cache_folder
from deva_ftio.pipeline.proposals import Proposals
from deva_ftio.review.session import open_review
from deva_ftio.review.settings import ReviewSettings
from deva_ftio.sources.masks import MasksSource
from tests.support import load_masks, read_json, save_frames, textured
from tests.viewer.pages import SHAPE, run_command
from tests.viewer.serving import FRAMES, VIDEO, proposals, small_run


def masks_after(out, *edits, **settings):
    """The masks that saving these edits leaves, which the page's command must give too."""
    with open_review(ReviewSettings(out, **settings)) as review:
        for edit in edits:
            review.video(VIDEO).add(parse_edit(edit, out))
        review.save()
        while review.is_saving:
            time.sleep(0.01)
        assert (review.save_problem, review.is_saved) == (None, True)
    masks = load_masks(out / "masks" / VIDEO)
    again = run_command(review.command, f"out={out}-again")
    assert np.array_equal(load_masks(again / "masks" / VIDEO), masks)
    return masks


def as_of_release_0_1(out, **config):
    record = read_json(out / "run.json")
    record["config"] |= config
    del record["config"]["edits"], record["results"]
    record["config"]["linking"]["a_key_that_has_gone"] = 1
    (out / "run.json").write_text(json.dumps(record))
    ledger = out / ".deva_ftio/run.json"
    files = read_json(ledger)["files"] | {"run.json": [digest_of_files([out / "run.json"])]}
    ledger.write_text(json.dumps({"files": files}))
    return record


def only(*ids):
    return proposals() * np.isin(proposals(), ids)


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    with pytest.raises(FtioError, match=r"has no run\.json"):
        masks_after(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_moved_run_says_how_to_find_its_inputs(tmp_path):
    masks_after(small_run(tmp_path / "a"), {"drop": "p1"})
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    with pytest.raises(FtioError, match=r"deva-ftio-review \S+/b/out video=NEW_PATH"):
        masks_after(moved / "out")
    with pytest.raises(FtioError, match=r"video=.* proposals=NEW_PATH"):
        masks_after(moved / "out", video=moved / VIDEO)
    places = {"video": moved / VIDEO, "proposals": moved / "proposals"}
    with open_review(ReviewSettings(moved / "out", **places)) as review:
        assert review.is_saved
    assert np.array_equal(masks_after(moved / "out", {"drop": "p2"}, **places), only(3))


def test_other_frames_under_the_same_name_are_refused(tmp_path):
    out = small_run(tmp_path)
    save_frames(tmp_path / VIDEO, [textured(SHAPE, 1)] * FRAMES)
    with pytest.raises(FtioError, match=r"frames of .* are not those that the run used"):
        masks_after(out)


def test_without_the_cache_it_offers_the_masks(tmp_path, monkeypatch):
    monkeypatch.setattr(MasksSource, "is_tracker", True)
    out = small_run(tmp_path, f"cache={tmp_path}/cache")
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(FtioError, match=r"(?s)track again.*cache=NEW_PATH.*from_masks=true"):
        masks_after(out)
    (out / "edits.yaml").write_text(f'"{VIDEO}": [drop: p1]')
    with pytest.raises(FtioError, match="move that file away"):
        masks_after(out, from_masks=True)
    (out / "edits.yaml").unlink()
    assert np.array_equal(masks_after(out, {"drop": "p2"}, from_masks=True), only(1, 3))


def test_without_the_source_it_offers_the_masks(tmp_path, monkeypatch):
    out = small_run(tmp_path)
    monkeypatch.setattr(MasksSource, "missing", lambda source: ["torch not installed"])
    with pytest.raises(FtioError, match=r"(?s)torch not installed.*from_masks=true"):
        masks_after(out)


def test_it_goes_on_from_the_edits_that_the_run_was_given(tmp_path):
    given = tmp_path / "mine.yaml"
    given.write_text(text := f'"{VIDEO}": [drop: p1]')
    out = small_run(tmp_path, f"edits={given}")
    assert np.array_equal(masks_after(out, {"drop": "p3"}), only(2))
    assert given.read_text() == text


def test_an_old_run_that_can_be_made_again_keeps_its_source(tmp_path):
    out = small_run(tmp_path)
    as_of_release_0_1(out)
    assert np.array_equal(masks_after(out, {"keep": "p4"}), proposals())
    assert read_json(out / "run.json")["config"]["method"] == "os"


def test_an_old_run_that_would_come_out_otherwise_keeps_its_masks(tmp_path):
    out = small_run(tmp_path)
    as_of_release_0_1(out, selection={"max_objects": 1})
    assert np.array_equal(masks_after(out), only(1, 2, 3))


@pytest.mark.parametrize("is_cached", [True, False])
def test_an_old_run_of_sam2_opens_without_tracking(tmp_path, is_cached):
    out = small_run(tmp_path)
    record = as_of_release_0_1(out, source={"name": "sam2", "tracker": "flow", "key_interval": 5})
    if is_cached:
        key = record["inputs"][VIDEO]["proposals"]
        stored = Proposals(Tracks.from_frames(proposals()), key, 0)
        Cache(default_cache_folder()).fetch(PROPOSALS, key, Proposals, lambda: stored)
    shutil.rmtree(tmp_path / "proposals")
    assert np.array_equal(masks_after(out, {"drop": "p1"}), only(2, 3))
    if is_cached:
        assert np.array_equal(masks_after(out, {"keep": "p4"}) > 0, proposals() > 1)
