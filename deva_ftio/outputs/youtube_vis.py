"""Tracks in YouTube-VIS's JSON, with masks in COCO's run-length code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import msgspec
import numpy as np

from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks

YOUTUBE_VIS = "youtube_vis.json"


@dataclass(frozen=True)
class EncodedVideo:
    description: dict[str, object]
    # By id, the JSON of its lists over frames: as text they are a tenth of the size.
    objects: dict[int, dict[str, bytes]]


def encode_video(name: str, frame_names: Sequence[str], tracks: Tracks) -> EncodedVideo:
    present = np.flatnonzero(tracks.appearances).tolist()
    keys = ("segmentations", "areas", "bboxes")
    lists = {label: [[b"null"] * len(tracks) for _ in keys] for label in present}
    for index, objects in enumerate(map_ahead(_encode_frame, tracks.maps)):
        for label, values in objects.items():
            for column, value in zip(lists[label], values, strict=True):
                column[index] = msgspec.json.encode(value)
    height, width = tracks.shape
    file_names = [f"{name}/{frame}.jpg" for frame in frame_names]
    return EncodedVideo(
        dict(name=name, width=width, height=height, length=len(tracks), file_names=file_names),  # noqa: C408
        {
            label: {
                key: b"[%b]" % b",".join(one)
                for key, one in zip(keys, lists.pop(label), strict=True)
            }
            for label in present
        },
    )


def write_youtube_vis(path: Path, videos: Sequence[EncodedVideo]) -> None:
    """The form of the dataset's annotations. With `score`, its `annotations` are results too."""
    annotations: list[dict[str, object]] = []
    for video_id, video in enumerate(videos, 1):
        for label, lists in video.objects.items():
            annotations.append(
                {"id": len(annotations) + 1, "video_id": video_id, "mask_id": label}
                | {"category_id": 1, "iscrowd": 0, "score": 1 / label}
                | {key: video.description[key] for key in ("width", "height", "length")}
                | {key: msgspec.Raw(text) for key, text in lists.items()}
            )
    document = {
        "videos": [{"id": id_, **video.description} for id_, video in enumerate(videos, 1)],
        "categories": [{"id": 1, "name": "object", "supercategory": "object"}],
        "annotations": annotations,
    }
    path.write_bytes(msgspec.json.encode(document))


def _encode_frame(runs: LabelMap) -> dict[int, tuple[object, int, list[int]]]:
    from pycocotools.mask import frPyObjects

    height, width = runs.shape
    by_column = cv2.transpose(runs.to_array().astype(np.uint8, copy=False)).ravel()
    edges = np.concatenate(
        [[0], np.flatnonzero(by_column[1:] != by_column[:-1]) + 1, [by_column.size]]
    )
    labels = by_column[edges[:-1]]
    objects: dict[int, tuple[object, int, list[int]]] = {}
    for label, area, box in zip(*(column.tolist() for column in runs.regions[:3]), strict=True):
        own = np.flatnonzero(labels == label)
        ends = np.column_stack([edges[own], edges[own + 1]]).ravel()
        counts = np.trim_zeros(np.diff(ends, prepend=0, append=by_column.size), "b")
        code = frPyObjects({"size": [height, width], "counts": counts}, height, width)
        left, top, right, bottom = box
        mask = {"size": [height, width], "counts": code["counts"].decode()}
        objects[label] = (mask, area, [left, top, right - left, bottom - top])
    return objects
