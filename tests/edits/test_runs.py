"""`edits=` in a run, and the editor that the review page calls."""

import subprocess
import sys

import numpy as np
import pytest

from deva_ftio import apply_edits, segment_video
from deva_ftio.core.errors import FtioError
from deva_ftio.io.cache import Cache
from deva_ftio.io.edits_file import EditsFile, MadeFor, write_edits
from deva_ftio.pipeline import edit_checks
from deva_ftio.pipeline.editing import Editor
from deva_ftio.pipeline.plan import make_plan
from deva_ftio.pipeline.proposals import fetch_proposals
from deva_ftio.pipeline.segmentation import automatic_outcome
from deva_ftio.pipeline.segmented_video import settings_for
from deva_ftio.sources.masks import MasksSource
from tests.edits.scenes import FRAMES, P1, P2, P3, P4, SHAPE, StillTracker, parsed
from tests.support import load_masks, read_json, save_frames, save_masks, textured

MASKS = (10 * P1 + 20 * P2 + 30 * P3 + 40 * P4).astype(np.uint8)
ADD = {"add": {"frame": 3, "box": [50, 0, 60, 9]}}
FIX = {"fix": {"object": "p3", "frame": 5, "box": [40, 20, 60, 40]}}


@pytest.fixture
def folder(tmp_path):
    for name in ("007", "cafe\N{COMBINING ACUTE ACCENT}"):
        save_frames(tmp_path / "videos" / name, [textured(SHAPE, 0)] * FRAMES)
        save_masks(tmp_path / "masks" / name, MASKS)
    return tmp_path


def overrides(folder, text=None, **others):
    if text is not None:
        (folder / "edits.yaml").write_text(text, "utf-8")
        others["edits"] = folder / "edits.yaml"
    source = {"name": "masks", "path": folder / "masks"}
    return {"source": source, "method": "none", "overlay": False, "report": False} | others


def plan_for(folder, text=None, **others):
    return make_plan(settings_for(folder / "videos", overrides(folder, text, **others)))


@pytest.fixture
def tracker(monkeypatch):
    tracker = StillTracker()
    monkeypatch.setattr(Editor, "_tracker", tracker)
    monkeypatch.setattr(Editor, "_tracker_key", "still")
    return tracker


def editor_for(folder, cache):
    plan = plan_for(folder)
    video, settings = plan.dataset.videos[0], plan.settings
    proposals = fetch_proposals(plan.source, video, cache)
    automatic = automatic_outcome(video, proposals, settings, cache)
    return Editor(video, proposals, automatic, settings, cache)


def test_a_run_publishes_the_edited_masks_and_follows_a_change_of_the_file(folder):
    clip, out = folder / "videos/007", folder / "out"
    segment_video(clip, **overrides(folder, "007: [drop: p1]", out=out))
    text = "007: [merge: [p3, p2], split: {object: p1, frame: 6}, drop: p1]"
    segment_video(clip, **overrides(folder, text, out=out, dataset={"stride": 2, "size": 20}))
    expected = 30 * (P2 | P3) + 40 * P4 + P1 * (np.arange(FRAMES) >= 6)[:, None, None]
    assert np.mean(load_masks(out / "masks/007") == expected[::2]) > 0.97
    rows = read_json(out / "objects.json")["007"]["proposals"]
    ids = {row["name"]: row["id"] for row in rows if row["kept"]}
    assert ids == {"p3": 30, "p4": 40, "a1": 1}


def test_exact_edits_import_no_torch(folder):
    arguments = {key: str(value) for key, value in overrides(folder, "007: [drop: p1]").items()}
    program = (
        f"import sys, deva_ftio; deva_ftio.segment_video({str(folder / 'videos/007')!r}, "
        f"source=dict(name='masks', path={str(folder / 'masks')!r}), edits={arguments['edits']!r});"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("007: [drop: p1]\n07: [drop: p1]", "line 2: .*no video '07'; did you mean 007"),
        ("007: [drop: p1]\ncafé:\n- drop: p5", "line 3: there is no p5"),
        ("007:\n- split: {object: p1, frame: 3}\n- drop: a1\n- drop: a2", "line 4: .*no a2"),
        ("007:\n- split: {object: p1, frame: 12}", "line 2: frame 12 is outside"),
        ("007:\n- add: {frame: 0, points: [[20, 50]]}", "line 2: the point .* 60×40"),
    ],
)
def test_the_plan_refuses_wrong_edits(folder, text, message):
    with pytest.raises(FtioError, match=message):
        plan_for(folder, text)


def test_a_file_may_cover_videos_that_the_run_leaves_out_but_no_others(folder):
    only = {"videos": ["007"]}
    assert plan_for(folder, "café: [drop: p9]\n007: [drop: p1]", dataset=only).edits.edits["007"]
    with pytest.raises(FtioError, match="no video 'tea'"):
        plan_for(folder, "tea: [drop: p1]", dataset=only)


def text_made_for(folder, made_for):
    file = EditsFile().with_video("007", parsed({"drop": "p1"}), made_for)
    write_edits(folder / "edits.yaml", file)
    return (folder / "edits.yaml").read_text("utf-8")


def test_a_file_made_for_other_proposals_is_refused_but_other_ids_are_no_matter(folder):
    text = text_made_for(folder, editor_for(folder, Cache(None)).made_for)
    save_masks(folder / "masks/007", MASKS // 10)
    plan_for(folder, text)
    assert apply_edits(MASKS, folder / "edits.yaml").tracks[0][0, 0] == 0

    save_masks(folder / "masks/007", MASKS[:, ::-1])
    with pytest.raises(FtioError, match=r"line 1: .*made for other proposals"):
        plan_for(folder, text)
    with pytest.raises(FtioError, match="made for other proposals"):
        apply_edits(MASKS[:, ::-1], folder / "edits.yaml")


def test_a_tracker_is_not_run_to_find_that_a_file_was_made_for_other_settings(folder, monkeypatch):
    made_for = editor_for(folder, Cache(None)).made_for
    monkeypatch.setattr(MasksSource, "is_tracker", True)
    monkeypatch.delattr(edit_checks, "fetch_proposals")
    plan_for(folder, text_made_for(folder, made_for))
    with pytest.raises(FtioError, match="made for other proposals"):
        plan_for(folder, text_made_for(folder, MadeFor(made_for.masks, "other")))


def test_each_edit_is_tracked_once_whatever_happens_to_other_objects(folder, tracker):
    cache = Cache(folder / "cache")
    cold = editor_for(folder, Cache(None)).apply(parsed({"drop": "p1"}, FIX, ADD))
    editor_for(folder, cache).apply(parsed(ADD, FIX))
    tracker.tracked.clear()
    warm = editor_for(folder, cache).apply(parsed({"drop": "p1"}, FIX, ADD))
    assert not tracker.tracked
    assert warm.tracks.digest == cold.tracks.digest

    editor_for(folder, cache).apply(parsed({"merge": ["p3", "p4"]}, FIX))
    assert tracker.tracked


def test_other_marks_are_never_given_the_cached_masks(folder, tracker):
    editor = editor_for(folder, Cache(folder / "cache"))
    box = {"box": [50, 0, 60, 9]}
    others = [{"mask": P3[0]}, {"mask": P2[0]}, {"box": [50, 0, 60, 8]}]
    for marks in (box, box | {"frame": 4}, box | {"points": [55, 5]}, *others):
        tracker.tracked.clear()
        editor.apply(parsed({"add": {"frame": 3, **marks}}))
        assert tracker.tracked


def test_a_cancelled_edit_leaves_nothing_behind(folder, tracker):
    def cancel(progress):
        if progress.done == 3:
            raise InterruptedError

    editor, seen = editor_for(folder, Cache(folder / "cache")), []
    with pytest.raises(InterruptedError):
        editor.apply(parsed(ADD), cancel)
    outcome = editor.apply(parsed(ADD), seen.append)
    assert [one.frame for one in seen] == [*range(3, FRAMES), 2, 1, 0]
    assert np.array_equal(editor.preview([], *parsed(ADD)).to_array(), outcome.tracks[3] == 1)
