"""The report, in a real browser."""

import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from deva_ftio import segment_video
from deva_ftio.outputs.painting import COLOURS
from tests.support import (
    from_masks,
    load_masks,
    make_davis,
    moving_box,
    read_json,
    save_frames,
    save_masks,
)
from tests.viewer.pages import run_command, run_with

MARKUP, FORMULA = "<b>it's #1, 5%?", "=1+1"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """In each video p1 is a speck, p2 the box, and p3 the part that the box loses on one frame."""
    folder = tmp_path_factory.mktemp("report")
    davis = make_davis(folder / "da vis", (MARKUP, FORMULA, "worst"))
    save_masks(davis / "proposals/worst", moving_box(10, size=36)[1])
    return run_with(*from_masks(davis), "compare=[os]", "cache=null", f"out={folder}/out")


@pytest.fixture
def page(out, open_page):
    page = open_page((out / "report.html").as_uri())
    page.shows(video="worst")
    page.tab.context.set_offline(True)
    page.press("]")
    page.shows(video=MARKUP)
    return page


def own_video(folder, pictures, masks):
    save_frames(folder / "clip", pictures, "shot_{:03}.jpg")
    save_masks(folder / "masks", masks, "shot_{:03}.png")
    given = f"{folder}/clip", "source=masks", f"source.path={folder}/masks", f"out={folder}/out"
    return *given, "method=os", "overlay=false", "youtube_vis=false"


def test_names_stay_text_in_the_csvs(out):
    lines = (out / "per-sequence_results-val.csv").read_text().splitlines()
    assert lines[2].startswith("'=1+1_1,")


@pytest.mark.browser
def test_videos_are_ordered_by_the_score_that_they_show(page):
    rows = [text.split("\n") for text in page["#videos button"].all_inner_texts()]
    assert [name for name, _ in rows] == ["worst", MARKUP, FORMULA]
    assert [float(score) for _, score in rows] == sorted(float(score) for _, score in rows)
    assert page["b"].count() == 0
    assert page["#score-tables table:last-child tbody td:first-child"].all_inner_texts() == [
        "os",
        "ftio",
    ]


@pytest.mark.browser
def test_a_correction_shows_before_and_after_in_one_colour(page, out):
    page.press("c")
    page.shows(frame=4, view="changes")
    masks = load_masks(out / "masks" / MARKUP)[4]
    top, restored = (50, 60), (70, 60)
    assert page.pixels()[restored][3] > page.pixels()[top][3] > 0

    views = {name: page.view(name) for name in ("result", "proposals", "before", "truth", "os")}
    assert np.array_equal(views["result"][..., 3] > 0, masks > 0)
    for pixels in views.values():
        assert np.allclose(pixels[top][:3], COLOURS[masks[top]], atol=2)
    assert np.array_equal(views["result"][restored], views["result"][top])
    assert not np.array_equal(views["before"][restored], views["before"][top])
    assert not page.view("picture").any()


@pytest.mark.browser
def test_errors_are_the_difference_from_the_truth(page):
    page.press("[")
    page.shows(video="worst")
    pixels = page.view("errors")
    # The truth is the square from 40 to 80, and the result that from 36 to 72.
    missed, extra, right = pixels[76, 76], pixels[38, 38], pixels[55, 55]
    assert [one[:3].argmax() for one in (extra, right, missed)] == [0, 1, 2]
    assert not pixels[100, 100].any()


@pytest.mark.browser
def test_a_click_tells_what_an_object_is(page):
    page.click_pixel(60, 50)
    page.expect("#object").to_contain_text("p2Kept as id 1: rank 1 by C")
    assert page[".lane[data-name=p2] .corrected"].count() == 1
    page.press("Escape")
    page.expect("#object").to_contain_text("Click anything")


@pytest.mark.browser
def test_ticks_give_a_whole_command_that_keeps_only_those(page, tmp_path):
    page.click("Untick all")
    page.tab.get_by_label("Keep p1").check()
    again = run_command(page["#choice code"].inner_text(), f"out={tmp_path}")
    kept = {
        video: {one["name"] for one in summary["proposals"] if one["kept"]}
        for video, summary in read_json(again / "objects.json").items()
    }
    assert kept[MARKUP] == {"p1"}
    assert {"p1", "p2"} <= kept[FORMULA]


@pytest.mark.browser
def test_it_fits_a_phone_and_follows_dark_mode(page):
    def brightness():
        colour = page["body"].evaluate("body => getComputedStyle(body).backgroundColor")
        return int(colour[4:].partition(",")[0])

    page.tab.set_viewport_size({"width": 360, "height": 700})
    assert page["html"].evaluate("html => html.scrollWidth") <= 360
    assert brightness() > 200
    page.tab.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.tab.close()


@pytest.mark.browser
def test_it_plays_every_frame_under_the_input_s_numbers(tmp_path, open_page):
    pictures, masks = moving_box(10)
    masks[:, 110:112, ::2] = np.arange(2, 102)
    given = own_video(tmp_path, [*pictures] * 7, [*masks] * 7)
    moved = shutil.move(run_with(*given, "dataset.stride=2"), tmp_path / "moved")
    shutil.rmtree(tmp_path / "clip")
    page = open_page((moved / "report.html").as_uri())
    page.shows(frame=0)
    assert page["#proposals tbody tr"].count() == 101
    page["#stage"].evaluate("""stage => {
        window.drawn = new Set();
        const note = () => drawn.add(Number(stage.dataset.frame));
        new MutationObserver(note).observe(stage, { attributes: true });
    }""")
    page["#speed"].select_option("4")
    page.press("Space")
    page.shows(frame=34)
    assert page.tab.evaluate("[...drawn].filter(Boolean)") == list(range(1, 35))
    page.press("ArrowLeft")
    page.shows(frame=33)
    assert page["#frame-number"].input_value() == "66"
    assert page["#frame-name"].inner_text() == "shot_066"
    assert np.array_equal(page.pixels()[..., 3] > 0, load_masks(moved / "masks/clip")[33] > 0)

    shutil.rmtree(moved / "report")
    page.tab.reload()
    page.expect("#problem").to_contain_text("beside report.html")


def test_jpeg_frames_are_copied_unless_they_have_tags(tmp_path):
    given = own_video(tmp_path, *moving_box(2))
    tagged, tags = tmp_path / "clip/shot_001.jpg", Image.Exif()
    tags[ExifTags.Base.Artist] = "A private name"
    Image.open(tagged).save(tagged, exif=tags)
    report = run_with(*given) / "report/clip"
    assert (report / "0.jpg").read_bytes() == (tmp_path / "clip/shot_000.jpg").read_bytes()
    assert b"private" not in (report / "1.jpg").read_bytes()


@pytest.mark.browser
def test_a_notebook_shows_a_long_result_by_some_of_its_frames(tmp_path, open_page):
    pictures, masks = moving_box(10, (40, 70), size=10)
    own_video(tmp_path, [*pictures] * 11, [*masks] * 11)
    source = {"name": "masks", "path": tmp_path / "masks"}
    result = segment_video(tmp_path / "clip", source=source, method="os")
    (tmp_path / "cell.html").write_text("<meta charset=utf-8>" + result._repr_html_(), "utf-8")
    cell = open_page((tmp_path / "cell.html").as_uri()).tab.frame_locator("iframe")
    cell.locator("#stage[data-frame='0']").wait_for()
    cell.locator("#slider").fill("54")
    cell.locator("#stage[data-frame='54']").wait_for()
    assert cell.locator("#frame-name").inner_text() == "shot_108"
    assert cell.locator("#tags").inner_text() == "p1"
