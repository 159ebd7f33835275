import shutil

import pytest

from tests.viewer.pages import Page

_QUIET = ("--disable-gpu", "--disable-background-networking", "--disable-component-update")


@pytest.fixture(scope="package")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


@pytest.fixture
def open_page(chromium):
    """Opens an address in a new tab. A script's error in any tab fails the test."""
    context, errors = chromium.new_context(viewport={"width": 1100, "height": 700}), []
    context.on("weberror", lambda event: errors.append(event.error))

    def open_(address):
        tab = context.new_page()
        tab.goto(address)
        return Page(tab)

    yield open_
    context.close()
    assert not errors
