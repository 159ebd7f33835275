"""Driving the viewer as a user does, and making small runs to look at."""

import shlex

import numpy as np
from hydra import compose, initialize_config_dir

from deva_ftio.cli.arguments import parse
from deva_ftio.cli.config import register, to_settings
from deva_ftio.io.files import config_folder
from deva_ftio.pipeline.plan import make_plan
from deva_ftio.pipeline.run import run
from deva_ftio.pipeline.settings import RunSettings

SHAPE = (120, 200)  # of the clips in tests.support


def settings_of(*overrides):
    register(RunSettings)
    with initialize_config_dir(str(config_folder()), version_base="1.3"):
        config = compose("config", parse(list(overrides), RunSettings).overrides)
    return to_settings(config, RunSettings)


def run_with(*overrides):
    settings = settings_of(*overrides, "workers=1")
    run(make_plan(settings), settings.out).raise_failures()
    return settings.out


def run_command(command, *overrides):
    """Run a command that the page shows."""
    program, *words = shlex.split(command)
    assert program == "deva-ftio"
    return run_with(*words, *overrides)


class Page:
    def __init__(self, tab):
        self.tab = tab

    def __getitem__(self, selector):
        return self.tab.locator(selector)

    def expect(self, selector):
        from playwright.sync_api import expect

        expect.set_options(timeout=30_000)
        return expect(self[selector])

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    def click(self, name):
        self.tab.get_by_role("button", name=name, exact=True).click()

    def shows(self, **place):
        """Wait until this video, frame or view is drawn."""
        for name, value in place.items():
            self.expect("#stage").to_have_attribute(f"data-{name}", str(value))

    def view(self, name):
        self[f"#views [value={name}]"].click()
        self.shows(view=name)
        return self.pixels()

    def pixels(self, canvas="#masks"):
        """The canvas as (height, width, RGBA)."""
        script = """canvas => {
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            return [width, data.join()];
        }"""
        width, values = self[canvas].evaluate(script)
        return np.fromstring(values, np.uint8, sep=",").reshape(-1, width, 4)

    def on_screen(self, x, y):
        """Where the middle of a pixel of the input is in the window."""
        self["#stage"].scroll_into_view_if_needed()
        box, (height, width) = self["#stage"].bounding_box(), SHAPE
        return (
            box["x"] + (x + 0.5) / width * box["width"],
            box["y"] + (y + 0.5) / height * box["height"],
        )

    def click_pixel(self, x, y, **options):
        self.tab.mouse.click(*self.on_screen(x, y), **options)
