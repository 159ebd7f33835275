"""`deva-ftio-review OUT`: look at a run in the browser, and correct it."""

import os
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from deva_ftio.cli.app import launch
from deva_ftio.core.errors import FtioError, missing_extra, refuse_if
from deva_ftio.review.settings import ReviewSettings


def main() -> None:
    pairs = zip(["", *sys.argv[1:]], sys.argv[1:], strict=False)
    sys.argv[1:] = [f"out={word}" if _is_folder(word, before) else word for before, word in pairs]
    launch("review", ReviewSettings, _review)


def _is_folder(word: str, before: str) -> bool:
    is_flag = word.startswith("-") or before.startswith("-")
    return not is_flag and ("=" not in word or os.path.lexists(word))


def _review(settings: ReviewSettings, out: Path) -> None:
    if settings.out is None:
        raise FtioError("Nothing to review; give a run's folder, as in deva-ftio-review OUT.")
    refuse_if(missing_extra("review", "starlette", "uvicorn"))
    from deva_ftio.review.server import Server
    from deva_ftio.review.session import open_review

    with open_review(settings) as review, Server(review, settings.port) as server:
        for notice in review.notices:
            print(notice)
        print(f"Review: {server.address}")
        print(f"Each edit is kept at once in {review.log.path}. Ctrl-C stops.", flush=True)
        if settings.browser:
            # Some browsers' commands return only when the browser closes.
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run()
