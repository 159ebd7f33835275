"""A small run, and the review server on it."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np

from deva_ftio.review.settings import ReviewSettings
from tests.support import save_frames, save_masks, textured
from tests.viewer.pages import SHAPE, run_with

VIDEO = "it's <i>a clip"
FRAMES = 6
# Squares in a row, by falling size. A run keeps the first three.
CENTRES = {"p1": (25, 30), "p2": (75, 25), "p3": (125, 22), "p4": (170, 18)}


def proposals():
    masks = np.zeros((FRAMES, *SHAPE), np.uint8)
    for id_, (x, y) in enumerate(CENTRES.values(), 1):
        masks[:, 10 : 2 * y - 10, x - 15 : x + 15] = id_
    return masks


def small_run(folder, *overrides, masks=None):
    save_frames(folder / VIDEO, [textured(SHAPE, 0)] * FRAMES)
    save_masks(folder / "proposals", proposals() if masks is None else masks)
    return run_with(
        str(folder / VIDEO),
        "source=masks",
        f"source.path={folder}/proposals",
        "method=os",
        "selection.max_objects=3",
        "overlay=false",
        "youtube_vis=false",
        f"out={folder}/out",
        *overrides,
    )


@contextmanager
def served(out, **settings):
    """The address of a server on the run in `out`."""
    from deva_ftio.review.server import Server
    from deva_ftio.review.session import open_review

    with open_review(ReviewSettings(out, **settings)) as review, Server(review, 0) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server.address
        finally:
            server.stop()
            thread.join()


def request(address, path="", body=None, **headers):
    """The status and the body. `path` is sent as it is, after the address's own."""
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=60)
    connection.request("POST" if body else "GET", parts.path + path, body, headers)
    response = connection.getresponse()
    answer = response.status, response.read()
    connection.close()
    return answer


def act(address, action, video=VIDEO, **fields):
    body = json.dumps({"action": action, "video": video, **fields})
    return json.loads(request(address, "action", body)[1])
