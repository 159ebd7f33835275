"""The review page: the viewer, with the tools of `static/`."""

from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from deva_ftio.networks.sam2 import weights
from deva_ftio.outputs.viewer.description import Json
from deva_ftio.outputs.viewer.page import RunView, render_page
from deva_ftio.pipeline.views import facts_of
from deva_ftio.review.record import load_record
from deva_ftio.review.session import Review


def review_page(review: Review) -> str:
    tracker = review.settings.retracking
    missing = weights.missing(tracker)
    data = {
        "command": review.command,
        "editsFile": str(review.log.path),
        "notices": review.notices,
        "trackerLacks": missing,
        # Looking at a run starts no download; the first add or fix does.
        "hasWeights": not missing and _is_at_hand(tracker.weights),
        "whenMissing": "Is deva-ftio-review still running?",
    }
    static = Path(__file__).with_name("static")
    return render_page(_run_view(review), "review/review", data, [static])


def run_json(review: Review) -> Json:
    return _run_view(review).as_json()


def _run_view(review: Review) -> RunView:
    """With the scores of the results as they were last saved."""
    out, method = review.run.out, review.settings.method
    scores: dict[str, Any] = {}
    if review.settings.score and (out / "scores.json").exists():
        scores = msgspec.json.decode((out / "scores.json").read_bytes())
    by_video: dict[str, list[float]] = {}
    for one in scores.get("objects", {}).values():
        by_video.setdefault(one["video"], []).append(one["J&F"])
    return RunView(
        method,
        facts_of(review.run.plan, len(review.videos)),
        {name: fmean(by_video[name]) if name in by_video else None for name in review.videos},
        {method: {key: scores[key] for key in ("J&F", "J", "F")}} if scores else {},
        load_record(out).failures,
    )


def _is_at_hand(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    is_folder = Path(name).expanduser().is_dir()
    return is_folder or isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
