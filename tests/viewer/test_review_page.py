"""The review page, in a real browser."""

import threading

import numpy as np
import pytest
import yaml

from deva_ftio.networks.sam2 import weights
from deva_ftio.pipeline.editing import Editor
from tests.edits.scenes import StillTracker
from tests.support import load_masks, read_json, save_frames
from tests.viewer.pages import SHAPE, run_command, run_with
from tests.viewer.serving import CENTRES, VIDEO, proposals, served, small_run

pytestmark = [pytest.mark.browser, pytest.mark.review]


class SteppedTracker(StillTracker):
    """Gives a further frame for each permit, so that a test can look at tracking in progress."""

    def __init__(self):
        super().__init__()
        self.shape, self.permits, self.encoded = SHAPE, threading.Semaphore(0), []

    def encode(self, frame):
        self.encoded.append(frame)

    def track(self, prompts, frames):
        for frame, segments in super().track(prompts, frames):
            assert frame == prompts[1][0].frame or self.permits.acquire(timeout=30)
            yield frame, segments


@pytest.fixture
def tracker(monkeypatch):
    tracker = SteppedTracker()
    monkeypatch.setattr(Editor, "_tracker", tracker)
    monkeypatch.setattr(Editor, "_tracker_key", "stepped")
    monkeypatch.setattr(weights, "missing", lambda settings: [])
    monkeypatch.setattr("deva_ftio.review.page._is_at_hand", lambda name: True)
    return tracker


@pytest.fixture
def no_torch(monkeypatch):
    monkeypatch.setattr(weights, "missing", lambda settings: ["torch not installed: run pip"])
    monkeypatch.setattr(Editor, "_tracker", None)


def edits_in(out):
    return (yaml.safe_load((out / "edits.yaml").read_bytes()) or {}).get(VIDEO, [])


def opened(open_page, address):
    page = open_page(address)
    page.shows(frame=0)
    page.expect("#saved").not_to_be_empty()
    return page


def settled(page, count):
    """Wait until the page shows the result of `count` edits."""
    page.expect("#edits .applied").to_have_count(count)
    page.expect("#saving .primary").to_be_enabled()


def select(page, name):
    page.click_pixel(*CENTRES[name])
    page.expect("#object h2").to_contain_text(name)


def drag(page, start, end):
    mouse = page.tab.mouse
    mouse.move(*page.on_screen(*start))
    mouse.down()
    mouse.move(*page.on_screen(*end))
    mouse.up()


def saved_and_replayed(page, out):
    page.click("Save results")
    page.expect("#saved").to_have_text("Up to date")
    again = run_command(page["#replay code"].inner_text(), "cache=null", f"out={out}-again")
    masks = load_masks(out / "masks" / VIDEO)
    assert np.array_equal(load_masks(again / "masks" / VIDEO), masks)
    return masks


def test_exact_edits_need_no_torch_and_are_saved_as_they_replay(tmp_path, open_page, no_torch):
    out = small_run(tmp_path)
    with served(out) as address:
        page = opened(open_page, address)
        page.press("a")
        page.expect("#problem").to_contain_text("torch not installed")
        select(page, "p4")
        page.expect("#object").to_contain_text("Not kept: rank 4")
        page.click("Keep")
        settled(page, 1)
        select(page, "p1")
        page.press("d")
        settled(page, 2)
        select(page, "p2")
        page.press("m")
        page.click_pixel(*CENTRES["p3"])
        settled(page, 3)
        page.click("Merge…")
        page["#actions"].get_by_role("button", name="p4").click()
        settled(page, 4)
        page["#actions"].get_by_role("button", name="p4").click()
        settled(page, 5)
        page.press("ArrowRight", "ArrowRight", "s")
        settled(page, 6)
        page.tab.get_by_label("Class", exact=True).fill("<i>cat: 1")
        page.press("Enter")
        settled(page, 7)

        assert edits_in(out) == [
            {"keep": "p4"},
            {"drop": "p1"},
            {"merge": ["p2", "p3"]},
            {"merge": ["p2", "p4"]},
            {"detach": "p4"},
            {"split": {"object": "p2", "frame": 2}},
            {"classify": {"object": "p2", "class": "<i>cat: 1"}},
        ]
        assert page[".lane[data-name=p2] button"].inner_text() == "p2 <i>cat: 1"
        page.expect("#saved").to_have_text("Not saved yet")
        masks = saved_and_replayed(page, out)
        assert np.array_equal(page.pixels()[..., 3] > 0, masks[2] > 0)
    assert np.array_equal(masks > 0, proposals() > 1)
    assert [len(np.unique(masks[frames, :, 50:150])) for frames in (0, 2, slice(None))] == [2, 2, 3]
    assert read_json(out / "run.json")["config"]["edits"] == str(out / "edits.yaml")


def test_no_edit_is_lost_to_a_second_tab_a_restart_or_a_run(tmp_path, open_page, no_torch):
    out = small_run(tmp_path)
    with served(out) as address:
        first, second = opened(open_page, address), opened(open_page, address)
        first.tab.get_by_label("Keep p1").click()
        second.tab.get_by_label("Keep p2").click()
        for page in (first, second):
            settled(page, 2)
            assert page[".lane"].all_inner_texts() == ["p3"]
        first.press("Control+z")
        settled(second, 1)
        second.click("Redo")
        settled(second, 2)
    second.expect("#problem").to_contain_text("start deva-ftio-review again")

    small_run(tmp_path)
    with served(out) as address:
        second.tab.goto(address)
        settled(second, 2)
        second.expect("#saved").to_have_text("Not saved yet")
    assert edits_in(out) == [{"drop": "p1"}, {"drop": "p2"}]


def test_a_box_shows_its_mask_and_spreads_until_it_is_cancelled(tmp_path, open_page, tracker):
    out = small_run(tmp_path, "dataset.stride=2", "dataset.size=60")
    tracker.shape = (60, 100)
    with served(out) as address:
        page = opened(open_page, address)
        page.press("ArrowRight", "a")
        drag(page, (20, 70), (59, 99))
        page.expect("#stage").to_have_attribute("aria-busy", "false")
        assert np.array_equal(
            np.argwhere(page.pixels("#sketch")[..., 3])[[0, -1]], [[35, 10], [49, 29]]
        )
        page.click_pixel(30, 80)
        page.click_pixel(50, 90, button="right")
        page.click_pixel(55, 95)
        page.press("Backspace", "Enter")
        page.expect("#progress").to_contain_text("1 of at most 3")
        marks = {"box": [20, 70, 60, 100], "points": [[30, 80]], "exclude": [[50, 90]]}
        assert edits_in(out) == [{"add": {"frame": 2, **marks}}]

        page.click("Cancel")
        page.expect("#edits .undone").to_have_count(1)
        tracker.permits.release()
        settled(page, 0)
        assert edits_in(out) == []
        assert set(tracker.tracked) == {1, 2}
        assert 1 in tracker.encoded

        tracker.permits.release(100)
        page.click("Redo")
        settled(page, 1)
        assert page[".lane[data-name=a1] .edited"].count() == 1
        assert saved_and_replayed(page, out)[:, 70:100, 20:60].all()


def test_a_fix_can_be_painted(tmp_path, open_page, tracker):
    out = small_run(tmp_path)
    tracker.permits.release(100)
    with served(out) as address:
        page = opened(open_page, address)
        select(page, "p2")
        page.press("f")
        page.click("Brush")
        drag(page, (75, 30), (75, 100))
        page.click("Eraser")
        page.click_pixel(65, 15)
        page.expect("#draft .primary").to_be_enabled()
        painted = page.pixels("#sketch")[..., 3] > 0
        page.click("Track")
        settled(page, 1)
        masks = saved_and_replayed(page, out)
    assert [painted[y, x] for x, y in ((85, 15), (75, 90), (65, 15))] == [True, True, False]
    assert np.array_equal(masks[0] == 2, painted)
    assert (out / edits_in(out)[0]["fix"]["mask"]).is_file()


def test_it_leads_to_the_frame_that_needs_a_fix(tmp_path, open_page, no_torch):
    masks = proposals()
    masks[3, 20:, 60:90] = 0
    with served(small_run(tmp_path, masks=masks)) as address:
        page = opened(open_page, address)
        page.click("Next doubtful frame")
        page.shows(frame=3)
        page.expect("#object h2").to_have_text("p2")
        page.expect("#notes").to_contain_text("Doubtful here")
        assert page[".lane[data-name=p2] .doubtful"].count() == 1


@pytest.mark.sam2
def test_sam2_tracks_a_point_that_the_keyboard_sets(tmp_path, open_page):
    pictures = np.full((3, *SHAPE, 3), 200, np.uint8)
    pictures[:, 35:85, 75:125] = 200, 30, 30
    out = run_with(str(save_frames(tmp_path / VIDEO, pictures)), "source=none", f"out={tmp_path}/o")
    with served(out) as address:
        page = opened(open_page, address)
        page.press("a", "l", "p")
        page.expect("#stage").to_have_attribute("aria-busy", "false")
        previewed = page.pixels("#sketch")[..., 3] > 0
        page.press("Enter")
        settled(page, 1)
        masks = saved_and_replayed(page, out)
    assert edits_in(out) == [{"add": {"frame": 0, "points": [[105, 60]]}}]
    tracked = masks[0] > 0  # in a magnified crop, which may move the outline by a pixel
    assert (tracked & previewed).sum() > 0.95 * (tracked | previewed).sum()
    assert np.mean((masks > 0) == (pictures[..., 1] == 30)) > 0.98
