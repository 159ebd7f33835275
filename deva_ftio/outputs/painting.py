"""Masks in colour, for people to look at."""

from collections.abc import Mapping
from colorsys import hsv_to_rgb
from importlib.metadata import distribution

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from deva_ftio.core.boxes import enclosing
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.pictures import Picture
from deva_ftio.core.tracks import Tracks

_GOLDEN = 0.618034  # steps of hue that keep any first few colours far apart
_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"  # Pillow's own has hardly more than ASCII

# By id. DAVIS's own palette is too dark to see on a picture.
COLOURS = np.array(
    [(0, 0, 0)]
    + [hsv_to_rgb((0.9 + i * _GOLDEN) % 1, 0.9 - 0.2 * (i // 8 % 3), 255) for i in range(255)],
    np.uint8,
)
_PACKED = np.pad(COLOURS, ((0, 0), (0, 1))).view("<u4").ravel()


def paint(picture: Picture, runs: LabelMap) -> Picture:
    """A copy of `picture` with each object tinted in its colour."""
    painted = picture.copy()
    if len(runs.regions.boxes):
        box = enclosing(runs.regions.boxes, runs.shape)
        packed = runs.with_labels(_PACKED[runs.labels]).crop(box)
        colours = cv2.cvtColor(packed[..., None].view(np.uint8), cv2.COLOR_RGBA2RGB)
        tinted = cv2.addWeighted(picture[box], 0.45, colours, 0.55, 0)
        cv2.copyTo(tinted, runs.crop(box).astype(np.uint8, copy=False), painted[box])
    return painted


def make_captions(tracks: Tracks) -> dict[int, Picture]:
    """By id, a small picture of the class and the id, for each object that has a class."""
    named = {label: name for label, name in tracks.classes.items() if name}
    if not named:
        return {}
    size = max(10, min(tracks.shape) // 32)
    font = ImageFont.truetype(str(distribution("matplotlib").locate_file(_FONT)), size)
    captions = {}
    for label, name in named.items():
        text = " ".join([*name[:80].split(), str(label)])
        extent = round(font.getlength(text)) + size // 2, size * 4 // 3
        image = Image.new("RGB", extent, tuple(COLOURS[label].tolist()))
        ink = "black" if COLOURS[label] @ (0.3, 0.59, 0.11) > 110 else "white"
        ImageDraw.Draw(image).text((extent[0] / 2, extent[1] / 2), text, ink, font, "mm")
        captions[label] = np.asarray(image)[: tracks.shape[0], : tracks.shape[1]]
    return captions


def draw_captions(picture: Picture, runs: LabelMap, captions: Mapping[int, Picture]) -> None:
    """Put each caption above its object, or as near to that as the frame allows."""
    regions = runs.regions.of(list(captions))
    for label, box, centroid in zip(regions.labels, regions.boxes, regions.centroids, strict=True):
        height, width, _ = (caption := captions[int(label)]).shape
        top = max(int(box[1]) - height - 2, 0)
        left = min(max(int(centroid[0]) - width // 2, 0), picture.shape[1] - width)
        picture[top : top + height, left : left + width] = caption
