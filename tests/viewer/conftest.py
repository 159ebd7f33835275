import shutil

import pytest

from tests.viewer.pages import Page

_QUIET = ("--disable-gpu", "--disable-background-networking", "--disable-component-update")


@pytest.fixture(scope="package")
def window():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        yield browser.new_context(viewport={"width": 1000, "height": 600})


@pytest.fixture
def open_page(window):
    """Opens an address, in a new tab from the second on. A script's error fails the test."""
    idle, errors = window.pages[:1], []

    def note(event):
        errors.append(event.error)

    def open_(address):
        tab = idle.pop() if idle else window.new_page()  # a new one costs half a second
        tab.goto(address)
        return Page(tab)

    window.on("weberror", note)
    yield open_
    window.remove_listener("weberror", note)
    window.set_offline(False)
    for tab in window.pages[1:]:
        tab.close()
    for tab in window.pages:
        tab.goto("about:blank")
    assert not errors
