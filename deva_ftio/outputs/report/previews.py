"""A few small frames of a video, with masks to lay over them."""

from base64 import b64encode
from dataclasses import dataclass

import cv2
import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels, Shape
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.names import name_of
from deva_ftio.core.pictures import resize_picture
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.frames import Frames
from deva_ftio.outputs.painting import COLOURS
from deva_ftio.outputs.pngs import palette_png
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.selection import deva_cut

_LONG_SIDE = 480
_FRAMES_IN_ALL, _FEWEST_FRAMES, _MOST_FRAMES = 160, 2, 40
_MOST_TAGS = 40


@dataclass(frozen=True)
class Preview:
    name: str
    picture: str  # images are data URLs
    layers: dict[str, str]
    tags: dict[str, list[tuple[str, float, float]]]  # by layer: a name, and its x and y in percent


def frames_to_show(video_count: int) -> int:
    return min(_MOST_FRAMES, max(_FEWEST_FRAMES, _FRAMES_IN_ALL // video_count))


def make_previews(
    frames: Frames,
    count: int,
    *,
    proposals: Tracks,
    candidates: Tracks,
    result: Tracks,
    kept: tuple[int, ...],
    truth: Truth | None,
    scores: Scores | None,
) -> list[Preview]:
    scale = min(1.0, _LONG_SIDE / max(frames.shape))
    shape = (max(1, round(frames.shape[0] * scale)), max(1, round(frames.shape[1] * scale)))
    colours = {
        "DEVA's cut": (proposals, proposals.table_keeping(deva_cut(proposals))),
        "result": (result, np.arange(result.count + 1)),
        "all proposals": (candidates, _cycled(np.arange(candidates.count + 1))),
    }
    annotated = {index: place for place, index in enumerate(truth.frame_indices)} if truth else {}
    chosen = _spread(list(annotated), count // 2 + 1 if len(annotated) < len(frames) else count)
    previews = []
    for index in sorted({*chosen, *_spread(list(range(len(frames))), count - len(chosen))}):
        layers = {name: _layer(t.maps[index], table, shape) for name, (t, table) in colours.items()}
        if truth and index in annotated:
            runs = truth.tracks.maps[annotated[index]]
            layers["truth"] = _layer(runs, _truth_colours(truth, scores), shape)
        tags = {
            "result": _tags(result.maps[index], np.array([0, *kept])),
            "all proposals": _tags(candidates.maps[index], np.arange(candidates.count + 1)),
        }
        small = cv2.cvtColor(resize_picture(frames[index], shape), cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
        previews.append(Preview(frames.names[index], _data_url("jpeg", jpeg), layers, tags))
    return previews


def _spread(items: list[int], count: int) -> list[int]:
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[place] for place in np.rint(places).astype(int)]


def _cycled(labels: Labels) -> Labels:
    return np.where(labels > 0, (labels - 1) % MAX_OBJECTS + 1, 0)


def _truth_colours(truth: Truth, scores: Scores | None) -> Labels:
    """Each object takes the colour of the proposal that it was matched with."""
    table = np.zeros(truth.tracks.count + 1, np.int64)
    for one in scores.objects if scores else ():
        if (label := truth.objects[one.id]) < len(table):
            table[label] = one.proposal or MAX_OBJECTS
    return table


def _layer(runs: LabelMap, table: Labels, shape: Shape) -> str:
    labels = LabelMap(runs.shape, runs.lengths, table[runs.labels].astype(np.uint8))
    return _data_url("png", palette_png(labels.sampled(shape), COLOURS, transparency=0))


def _tags(runs: LabelMap, names: Labels) -> list[tuple[str, float, float]]:
    """Names for the largest objects, each on a long run: its centroid may lie outside it."""
    labels, areas, _, centroids = runs.regions
    height, width = runs.shape
    rows, left = np.divmod(runs.starts(), width)
    tags = []
    for row in np.argsort(-areas, kind="stable")[:_MOST_TAGS]:
        own = np.flatnonzero(runs.labels == labels[row])
        run = own[np.argmax(runs.lengths[own] - np.abs(rows[own] - centroids[row, 1]) * 3)]
        x, y = (left[run] + runs.lengths[run] / 2) / width, rows[run] / height
        tags.append(
            (name_of(names[labels[row]]), round(float(100 * x), 1), round(float(100 * y), 1))
        )
    return tags


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(data).decode()}"
