"""Ultralytics' YOLO format for segmentation: a line of class and polygon for each object."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from deva_ftio.outputs.exports.parts import Part, TrackedVideo, class_numbers, with_parent
from deva_ftio.outputs.exports.polygons import polygon_of
from deva_ftio.outputs.exports.run_lengths import Instance, instances

DATA = "exports/yolo/data.yaml"

# Readers either round a coordinate or cut it off. A quarter into the pixel, both find that pixel.
_INTO_PIXEL = 0.25


def image_path(video: str, image: str) -> str:
    """All videos share one folder, since some readers look no deeper."""
    return f"exports/yolo/images/{video}_{image}"


def label_path(video: str, frame: str) -> str:
    return f"exports/yolo/labels/{video}_{frame}.txt"


def write_part(video: TrackedVideo, part: Part) -> None:
    y_texts, x_texts = map(_coordinate_texts, video.tracks.shape)

    def outline(instance: Instance) -> str:
        x, y = (polygon_of(instance.crop()) + instance.box[:2]).T
        return " ".join(np.column_stack([x_texts[x], y_texts[y]]).ravel().tolist())

    rows = (
        (frame, [(one.label, outline(one)) for one in instances(runs)])
        for frame, runs in zip(video.frames.names, video.tracks.maps, strict=True)
    )
    part.write_rows("yolo", rows)


def join(parts: Sequence[Part], out: Path) -> None:
    numbers = class_numbers(parts, first=0)
    for part in parts:
        classes = part.header.classes
        for frame, outlines in part.read_rows("yolo"):
            lines = "".join(f"{numbers[classes[label]]} {text}\n" for label, text in outlines)
            with_parent(out / label_path(part.header.name, frame)).write_bytes(lines.encode())
    # Without `path`, the folders are relative to this file, so the dataset can be moved.
    # Every name is quoted: YAML's versions disagree on which bare words are numbers.
    names = yaml.safe_dump(list(numbers), default_style='"')
    text = f"train: images\nval: images\nnc: {len(numbers)}\nnames:\n{names}"
    (out / DATA).write_bytes(text.encode())


def _coordinate_texts(size: int) -> NDArray[np.object_]:
    return np.array([f"{(pixel + _INTO_PIXEL) / size:.5f}" for pixel in range(size)], object)
