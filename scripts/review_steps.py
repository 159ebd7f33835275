"""Timing the review server's answers, as its page asks for them."""

import json
import subprocess
import time
from typing import Any
from urllib.request import urlopen

import psutil
from stopwatch import Timing, ours


def time_review(out: object, video: str) -> dict[str, Timing]:
    """Open a run, edit one video without a network, and save."""
    timings, start = {}, time.perf_counter()
    command = list(map(str, ours("deva-ftio-review", out, "browser=false")))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        address = server.stdout.readline().split()[-1]

        def act(action: str, **fields: object) -> Any:
            body = json.dumps({"action": action, "video": video, **fields}).encode()
            return json.load(urlopen(f"{address}action", body))

        def wait(step: str) -> Any:
            """Until the page could draw the result. Returns what it is told of the video."""
            nonlocal start
            while (status := act("status"))["isBusy"] or status["isSaving"]:
                time.sleep(0.02)
            assert not (status["problem"] or status["saveProblem"]), status
            names = "video.js", "result-0.js", "0.jpg"
            script, *_ = [urlopen(f"{address}report/{video}/{name}").read() for name in names]
            megabytes = psutil.Process(server.pid).memory_info().rss / 1e6
            timings[f"review: {step}"] = Timing(time.perf_counter() - start, megabytes)
            start = time.perf_counter()
            return json.loads(script.partition(b"=")[2].rstrip(b";\n"))

        try:
            first, second, *_ = (one["name"] for one in wait("open")["objects"] if one["kept"])
            for edit in ({"merge": [first, second]}, {"drop": first}):
                act("apply", edit=edit)
                wait(*edit)
            act("save")
            wait("save")
        finally:
            server.terminate()
    return timings
