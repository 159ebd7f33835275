"""The report, in a real browser."""

import shutil

import pytest

from tests.support import command, from_masks, make_davis, moving_box, save_frames, save_masks

MARKUP, FORMULA = "<b>=1+1", "=1+1"


@pytest.fixture
def out(tmp_path):
    davis = make_davis(tmp_path / "davis", (MARKUP, FORMULA, "worst"))
    save_masks(davis / "proposals/worst", moving_box(10, size=36)[1])
    command("run", *from_masks(davis), "out=out", cwd=tmp_path)
    return tmp_path / "out"


def test_names_stay_text_in_the_csvs(out):
    lines = (out / "per-sequence_results-val.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines[1:3]] == ["<b>=1+1_1", "'=1+1_1"]


@pytest.mark.browser
def test_the_page(out):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems, requests = browser.new_page(offline=True), [], []
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url.partition(":")[0]))
        page.goto((out / "report.html").as_uri())

        assert page.locator("#objects a").all_inner_texts() == ["worst", MARKUP, FORMULA]
        assert page.locator("b").count() == 0
        video = page.locator(".video").nth(1)
        assert video.locator(".name").inner_text() == MARKUP
        assert video.locator("rect.corrected").count() == 1
        assert video.locator("tr.kept").count() == 3

        first = video.locator(".viewer").screenshot()
        video.locator("input").fill("4")
        assert video.locator("output").inner_text() == "00004"
        views = {first}
        for layer in ("DEVA's cut", "result", "truth", "none"):
            video.get_by_role("button", name=layer).click()
            views.add(video.locator(".viewer").screenshot())
        assert len(views) == 5
        assert not problems
        assert set(requests) <= {"file", "data"}


def test_its_size_is_bounded(tmp_path):
    pictures, masks = moving_box(10, (40, 70), size=10)
    sizes = []
    for repeats in (10, 100):
        save_frames(tmp_path / "clip", [*pictures] * repeats)
        save_masks(tmp_path / "proposals", [*masks[:9], masks[0] * 0] * repeats)
        given = "dataset.path=clip", "source=masks", "source.path=proposals", "method=ftio"
        command("run", "dataset=video", *given, "out=out", cwd=tmp_path)
        sizes.append((tmp_path / "out/report.html").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]
