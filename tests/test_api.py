"""The public calls, on what Python users hold."""

import doctest

import numpy as np
import pytest
from PIL import Image

import deva_ftio
from deva_ftio import FtioError, SelectionSettings, Tracks
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.outputs.wording import counted_classes
from tests.support import command, moving_box, results_in, save_masks, save_video

PICTURES, MASKS = moving_box(7)


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_masks(tmp_path / "masks", MASKS)
    return save_video(tmp_path / "clip.mp4", PICTURES)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.guide] * (name == "rank_frames"))
        for name in deva_ftio.__all__
        if name != "FtioError"
    ],
)
def test_each_public_name_has_an_example_that_runs(name, clip):
    names = {one: getattr(deva_ftio, one) for one in deva_ftio.__all__} | {"np": np}
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(names[name], name, globs=names):
        runner.run(test)
    assert runner.tries
    assert not runner.failures


@pytest.mark.parametrize("cache", [None, "cache"])
def test_segment_video_saves_what_the_command_writes(clip, tmp_path, cache):
    source = {"name": "masks", "path": "masks"}
    result = deva_ftio.segment_video(clip, source=source, dataset={"stride": 2}, cache=cache)
    assert np.array_equal(result.tracks, MASKS[::2])
    assert {path.name for path in tmp_path.iterdir()} <= {"masks", "clip.mp4", "cache"}
    result.save("python")
    given = "source=masks", "source.path=masks", "dataset.stride=2", "out=shell"
    assert "Found 1 object" in command("run", "clip.mp4", *given, cwd=tmp_path).stdout
    assert results_in(tmp_path / "python") == results_in(tmp_path / "shell")
    with pytest.raises(FtioError, match="in the input"):
        result.save("masks")


def test_a_result_exports_and_shows_itself(clip, tmp_path):
    result = deva_ftio.segment_video(clip, source={"name": "masks", "path": "masks"})
    result.export("mot", "out")
    exports = result.export(["trajectories"], "out")
    assert {path.name for path in exports.iterdir()} == {"mot", "trajectories.csv"}
    assert not (tmp_path / "out/overlays").exists()
    assert result._repr_html_().startswith("<iframe")
    with pytest.raises(FtioError, match="voc"):
        result.export("voc", "out")


@pytest.mark.parametrize("id_", [9, 4711])
@pytest.mark.parametrize("form", [np.asarray, Tracks.from_frames])
def test_make_consistent_returns_the_callers_ids(form, id_):
    masks = MASKS.astype(int) * id_
    masks[3] = 0
    repair = deva_ftio.make_consistent(form(masks), list(map(Image.fromarray, PICTURES)))
    assert np.unique(repair.tracks[3]).tolist() == [0, id_]
    assert [one.label for one in repair.findings] == [id_]


def test_make_consistent_keeps_the_ranks_of_a_selection():
    selected = deva_ftio.select(MASKS * 9)
    assert np.array_equal(deva_ftio.make_consistent(selected, PICTURES).tracks, MASKS)


def test_numpy_scalars_are_settings_and_a_misspelt_task_is_not():
    rule = SelectionSettings(alpha=np.float32(2), max_objects=np.int64(3))
    assert rule == SelectionSettings(alpha=2, max_objects=3)
    assert deva_ftio.ftio(MASKS, PICTURES, rule, cuts=np.array([3])).kept == (1,)
    with pytest.raises(FtioError, match="task=semi_supervised: expected one of"):
        deva_ftio.score(MASKS, MASKS, task="semi_supervised")


def test_a_slice_of_tracks():
    tracks = Tracks.from_frames(MASKS).with_info({1: ObjectInfo("cat", 1, {2: 0.5, 3: 0.9})})
    part = tracks[1:6:2]
    assert np.array_equal(part, MASKS[1:6:2])
    assert part.info_of(1) == ObjectInfo("cat", 1, {1: 0.9})


LARGE, SMALL = np.array([[True, True, True, False]]), np.array([[False, True, False, False]])


@pytest.mark.parametrize(
    ("frames", "ids"),
    [
        ([{}, {7: SMALL, 5: LARGE}], [5, 7, 5, 0]),
        ({1: {5: LARGE[None], 7: SMALL[None]}, 0: {}}, [5, 7, 5, 0]),
        ([{}, {0: SMALL, 1: LARGE}], [1, 2, 1, 0]),
        (np.array([[LARGE & False] * 2, [SMALL, LARGE]]), [2, 1, 2, 0]),
        ([(0, [], []), (1, [5, 7], np.array([[LARGE], [SMALL]]) * 20.0 - 10)], [5, 7, 5, 0]),
    ],
    ids=["by id", "by frame and id", "an id of 0", "a stack", "logits"],
)
def test_what_sam_2_yields(frames, ids):
    tracks = Tracks.from_frames(frames)
    assert tracks.source_ids[np.asarray(tracks)].tolist() == [[[0] * 4], [ids]]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([{1: LARGE * 0.8 + 0.1}], "probabilities"),
        ([(5, [1], [LARGE])], "in order"),
        ({3: {1: LARGE}}, "every frame"),
        ([{"cat": LARGE}], "whole numbers"),
    ],
)
def test_masks_that_could_mean_two_things_are_refused(frames, message):
    with pytest.raises(FtioError, match=message):
        Tracks.from_frames(frames)


def test_what_was_found_in_words():
    found = ["horse", "person", None, "person", "bus", "bus"]
    assert counted_classes(found) == "2 people, 2 buses, 1 horse, 1 other object"
