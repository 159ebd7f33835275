"""A video's objects, lanes and scores as JSON for `static/video.js`."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from deva_ftio.core.label_map import LabelMap
from deva_ftio.outputs.viewer.view import VideoView, names_by_id

Json = dict[str, Any]


def describe(view: VideoView, step: int) -> Json:
    """With a `step` above 1, as if the video had only every `step`-th of its frames."""
    frames, summary = view.frames, view.summary

    def shown(marks: Iterable[Json]) -> list[Json]:
        return [one | {"frame": one["frame"] // step} for one in marks if one["frame"] % step == 0]

    def flags(given: object) -> list[Json]:
        plain = msgspec.to_builtins(given)
        return shown(flag | {"donor": frames.input_indices[flag["donor"]]} for flag in plain)

    names = {key: layer.names for key, layer in view.layers.items()}
    return {
        "name": view.name,
        "inputShape": frames.input_shape,
        "aspect": float(frames.pixel_aspect) * frames.input_shape[1] / frames.input_shape[0],
        "rate": float(frames.timing.rate) / frames.sampling.stride / step,
        "numbers": list(frames.input_indices[::step]),
        "names": frames.names[::step],
        "cuts": [-(-cut // step) for cut in summary.cuts],
        "layers": {key: {"names": one} for key, one in names.items()},
        "objects": summary.proposals,
        "automatic": names_by_id(view.automatic),
        "joins": summary.joins,
        "spans": _spans(view.proposals.maps[::step], names["proposals"])
        | _spans(view.outcome.tracks.maps[::step], names["result"]),
        "corrections": flags(summary.corrections),
        "leftAlone": flags(summary.left_alone),
        "doubtful": shown(mark._asdict() for mark in view.doubtful),
        "edited": shown(mark._asdict() for mark in view.edited),
        "truth": _truth_objects(view, names["result"]),
        "scores": {method: one.j_and_f for method, one in view.scores.items() if one.objects},
    }


def _spans(
    maps: Sequence[LabelMap], names: Sequence[str | None]
) -> dict[str | None, list[tuple[int, int]]]:
    """By name, the stretches of frames that hold the object, as start and stop."""
    present = [runs.regions.labels.astype(np.int64) for runs in maps]
    # With a spare frame between labels, consecutive keys are consecutive frames of one object.
    period = len(maps) + 1
    keys = np.sort(np.concatenate([labels * period + t for t, labels in enumerate(present)]))
    firsts = keys[np.diff(keys, prepend=-1) > 1]
    lasts = keys[np.diff(keys, append=len(names) * period + 1) > 1]
    spans: dict[str | None, list[tuple[int, int]]] = {}
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        spans.setdefault(names[first // period], []).append((first % period, last % period + 1))
    return spans


def _truth_objects(view: VideoView, names: Sequence[str | None]) -> list[Json]:
    """The lowest score first, each with the name of the object that it was matched with."""
    if not view.truth:
        return []
    matches = dict(enumerate(names))
    return [
        {
            "id": one.id,
            "label": view.truth.objects[one.id],
            "match": matches.get(one.proposal or 0),
            "score": one.j_and_f,
            "j": one.j,
            "f": one.f,
        }
        for one in sorted(view.scores[view.method].objects, key=lambda one: one.j_and_f)
    ]
