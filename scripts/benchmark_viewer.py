"""Time opening the report of a long and of a large run, and a click on the review page.

Needs Chromium on PATH and the extras test and sam2. The runs repeat one clip and its proposals.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from stopwatch import once, ours

CASES = {"30-videos": (30, 70), "10000-frames": (1, 10_000)}  # videos, and frames in each
_CLICKS = 9


def make_run(frames: Path, masks: Path, videos: int, length: int, folder: Path) -> Path:
    """The clip is played to and fro, so that it is as long as wanted and has no cut."""
    for kind, source in (("frames", frames), ("masks", masks)):
        files = sorted(source.resolve().iterdir())
        cycle = files + files[-2:0:-1]
        for video in range(videos):
            (folder / kind / str(video)).mkdir(parents=True)
            for index in range(length):
                file = cycle[(video + index) % len(cycle)]
                (folder / kind / f"{video}/{index:05}{file.suffix}").symlink_to(file)
    given = folder / "frames", "source=masks", f"source.path={folder}/masks", "method=os"
    rest = "overlay=false", "youtube_vis=false", f"cache={folder}/cache", f"out={folder}/out"
    seconds = once(ours("deva-ftio", *given, *rest)).seconds
    megabytes = sum(file.stat().st_size for file in folder.glob("out/report/*/*")) / 1e6
    print(f"{videos} × {length} frames: a run of {seconds:.1f} s; {megabytes:.0f} MB in report/")
    return folder / "out"


def time_opening(page: Page, out: Path) -> None:
    start = time.perf_counter()
    page.goto((out / "report.html").as_uri())
    page.wait_for_selector("#stage[data-frame='0']")
    first = time.perf_counter() - start
    page.keyboard.press("End")
    page.wait_for_selector("#stage:not([data-frame='0'])")
    print(f"  first frame after {first:.2f} s, last after {time.perf_counter() - start:.2f} s")


def time_clicks(page: Page, out: Path) -> None:
    """Each is the first click on a frame that has been on screen for a second."""
    command = list(map(str, ours("deva-ftio-review", out, "browser=false")))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            page.goto(server.stdout.readline().split()[-1])
            page.get_by_role("button", name="Add object").click()
            first, *others = (_time_click(page) for _ in range(_CLICKS + 1))
        finally:
            server.terminate()
    print(f"  a click's mask after {statistics.median(others):.2f} s, at most {max(others):.2f} s")
    print(f"  the very first, while SAM 2 loads, after {first:.1f} s")


def _time_click(page: Page) -> float:
    page.keyboard.press("ArrowRight")
    page.wait_for_timeout(1000)
    page.evaluate("""() => {
        const stage = document.getElementById("stage");
        let start;
        stage.addEventListener("pointerup", () => (start = performance.now()), true);
        window.answered = new Promise((resolve) => {
            const isDone = () => start && stage.ariaBusy === "false";
            const check = () => isDone() && resolve(performance.now() - start);
            new MutationObserver(check).observe(stage, { attributeFilter: ["aria-busy"] });
        });
    }""")
    page.click("#markers")
    return page.evaluate("window.answered") / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path, help="a folder of JPEG frames")
    parser.add_argument("masks", type=Path, help="a folder with a PNG of proposals for each")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for case in arguments.only:
            with tempfile.TemporaryDirectory() as folder:
                out = make_run(arguments.frames, arguments.masks, *CASES[case], Path(folder))
                time_opening(browser.new_page(), out)
                time_clicks(browser.new_page(), out)


if __name__ == "__main__":
    main()
