"""A short clip drawn in code, with truth and with the faults that trackers make.

The car's roof flickers into a proposal of its own, the ball is detected late and once lost, and
the balloon passes behind the tower. The scenery gives more proposals than may be kept.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.label_map import Labels, Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.frames import Frames
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.video import Video

FRAME_COUNT = 40
SHAPE = (270, 480)

_CAR, _BALL, _BALLOON, _ROOF, _SKY, _GRASS, _ROAD, _TOWER, _HOUSE, _SPECK = *range(1, 10), 30
_ROOF_SPLITS = {9, 10, 11, 12, 24, 31, 32}
_BALL_MISSED = {0, 1, 2, 3, 4, 5, 6, 7, 21, 22}


class _Scene(NamedTuple):
    picture: Picture
    proposals: Labels
    truth: Labels


class DemoFrames(Frames):
    input_names = tuple(f"{index:05}" for index in range(FRAME_COUNT))
    input_shape = SHAPE

    def _read(self, input_index: int) -> Picture:
        return _draw(input_index).picture

    def _input_digest(self) -> str:
        return digest_of_files([Path(__file__)])


class DemoAnnotations:
    def read(self, frames: Frames) -> Truth:
        tracks = Tracks.from_frames(_draw(index).truth for index in range(FRAME_COUNT))
        labels = {id_: tracks.source_ids.tolist().index(id_) for id_ in (_CAR, _BALL, _BALLOON)}
        return Truth(tracks, tuple(range(FRAME_COUNT)), labels)

    def digest(self, frames: Frames) -> str:
        return self.read(frames).tracks.digest


def demo_video() -> Video:
    return Video("demo", DemoFrames(Sampling(fps=12)), DemoAnnotations())


@cache
def demo_proposals() -> Tracks:
    return Tracks.from_frames(_draw(index).proposals for index in range(FRAME_COUNT))


@cache
def _draw(time: int) -> _Scene:
    canvas = _Canvas(SHAPE)
    canvas.box(_SKY, (150, 196, 232), 0, 0, 480, 150)
    canvas.box(_GRASS, (104, 156, 84), 0, 150, 480, 45)
    canvas.box(_ROAD, (108, 108, 116), 0, 195, 480, 75)
    for house in range(5):
        shade = (205 - 14 * house, 176, 140 + 16 * house)
        canvas.box(_HOUSE + house, shade, 14 + 50 * house, 118 - 9 * (house % 3), 38, 50)
    canvas.disk(_BALLOON, (236, 150, 40), 30 + 11 * time, 52, 14)
    canvas.box(_TOWER, (86, 70, 66), 288, 14, 70, 160)
    canvas.disk(_BALL, (248, 240, 150), 440 - 2 * time, 170 + round(6 * np.sin(time / 3)), 18)
    left = 16 + 6 * time
    canvas.box(_ROOF, (226, 104, 96), left + 20, 186, 74, 28)
    canvas.box(_CAR, (200, 44, 48), left, 214, 116, 28)
    for wheel in (26, 90):
        canvas.disk(_CAR, (34, 34, 38), left + wheel, 243, 11)

    whole = np.where(canvas.ids == _ROOF, np.uint8(_CAR), canvas.ids)
    proposals = (canvas.ids if time in _ROOF_SPLITS else whole).copy()
    if time in _BALL_MISSED:
        proposals[whole == _BALL] = 0
    proposals[260:266, 20 * (time // 2) + 8 :][:, :6] = _SPECK + time // 2
    return _Scene(canvas.picture, proposals, whole * (whole <= _BALLOON))


class _Canvas:
    def __init__(self, shape: Shape) -> None:
        self.picture = np.zeros((*shape, 3), np.uint8)
        self.ids = np.zeros(shape, np.uint8)

    def box(
        self, id_: int, colour: tuple[int, ...], x: int, y: int, width: int, height: int
    ) -> None:
        self._paint(id_, colour, x, y, np.ones((height, width), bool))

    def disk(self, id_: int, colour: tuple[int, ...], x: int, y: int, radius: int) -> None:
        rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
        self._paint(id_, colour, x - radius, y - radius, np.hypot(rows, columns) < radius)

    def _paint(self, id_: int, colour: tuple[int, ...], x: int, y: int, mask: np.ndarray) -> None:
        box = np.s_[y : y + mask.shape[0], x : x + mask.shape[1]]
        np.copyto(self.picture[box], _texture(colour, *mask.shape), where=mask[..., None])
        self.ids[box][mask] = id_


@cache
def _texture(colour: tuple[int, ...], height: int, width: int) -> Picture:
    """A grain that moves with its object, for the optical flow to follow."""
    grain = np.random.default_rng(colour).normal(0, 26, (height, width))
    return np.clip(cv2.blur(grain, (5, 5))[..., None] + colour, 0, 255).astype(np.uint8)
