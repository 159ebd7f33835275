"""Random scenes of cut-outs whose masks are exactly right."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from tests.support import SAMPLE, sample_names, textured

SHAPE = (240, 426)
MARGIN = 100  # of the ground on each side, for the camera to pan over


class Actor(NamedTuple):
    """A cut-out with its centre at `place` in the middle frame. Later actors are in front."""

    colours: np.ndarray
    mask: np.ndarray
    place: tuple
    velocity: tuple
    since: int = 0  # the first frame that shows it


class Synthetic:
    """Textured blobs on textured ground."""

    @staticmethod
    def ground(random):
        shape = (SHAPE[0], SHAPE[1] + 2 * MARGIN)
        return textured(shape, random.integers(99), random.integers(60, 200, 3))

    @staticmethod
    def cut_out(random, height):
        shape = (height, int(height * random.uniform(0.4, 1.8)))
        mask = np.zeros(shape, np.uint8)
        for _ in range(3):
            centre, axes = (
                random.uniform(*span, 2) * shape[::-1] for span in ((0.4, 0.6), (0.3, 0.8))
            )
            cv2.ellipse(mask, (tuple(centre), tuple(axes), 0), 1, -1)
        return textured(shape, random.integers(999), random.integers(20, 236, 3)), mask > 0


class Real:
    """The objects of the sample, on its frames."""

    @staticmethod
    def ground(random):
        picture, _ = _sample_frame(random.choice(sample_names()), 0)
        return cv2.resize(picture, (SHAPE[1] + 2 * MARGIN, SHAPE[0]), interpolation=cv2.INTER_AREA)

    @staticmethod
    def cut_out(random, height):
        picture, ids = _sample_frame(random.choice(sample_names()), random.choice([0, 20]))
        mask = (ids == random.choice(np.unique(ids)[1:])).view(np.uint8)
        left, top, wide, high = cv2.boundingRect(mask)
        box, size = np.s_[top : top + high, left : left + wide], (height * wide // high, height)
        colours, mask = (
            cv2.resize(one[box], size, None, 0, 0, cv2.INTER_AREA) for one in (picture, mask)
        )
        return colours, mask > 0


@cache
def _sample_frame(video, frame):
    files = f"JPEGImages/480p/{video}/{frame:05}.jpg", f"Annotations/480p/{video}/{frame:05}.png"
    return [np.array(Image.open(SAMPLE / file)) for file in files]


def side_by_side(random, cut_out):
    """Two to four that overlap, at the same speed or nearly."""
    velocity, spread = random.uniform((-4, -1), (4, 1)), random.choice([0, 0.3])
    return [
        Actor(
            *cut_out(random, random.integers(50, 100)),
            random.uniform((170, 90), (250, 150)),
            velocity + random.normal(0, spread, 2),
        )
        for _ in range(random.integers(2, 5))
    ]


def crowd(random, cut_out):
    """Thirty all over the picture, of a few kinds, going the same way."""
    kinds = [cut_out(random, random.integers(35, 70)) for _ in range(random.integers(1, 5))]
    speed, spread = random.choice([-2, 1, 3]), random.choice([0, 0.5])
    return [
        Actor(
            *kinds[i % len(kinds)],
            random.uniform(0, SHAPE[::-1]),
            (random.normal(speed, spread), 0),
        )
        for i in range(30)
    ]


def crossing(random, cut_out):
    """Each is hidden for a while by one that goes the other way, or leaves the picture."""
    return [
        Actor(
            *cut_out(random, height),
            random.uniform((0, 100), (426, 140)),
            (random.uniform(-12, 12), 0),
        )
        for height in sorted(random.integers(25, 130, 6))
    ]


def from_behind(random, cut_out):
    """Small ones come out from behind a large one, which moves nearly as they do or stands."""
    speed = random.choice([0, 2])
    small = [
        Actor(*cut_out(random, 30), random.normal((213, 120), 20), random.normal((speed, 0), 2))
        for _ in range(4)
    ]
    return [*small, Actor(*cut_out(random, 120), (213, 120), (speed, 0))]


def small_beside_large(random, cut_out):
    """Small ones keep pace with a large one, and others stand still anywhere."""
    velocity = (random.uniform(1, 4), 0)
    still = [Actor(*cut_out(random, 25), random.uniform(0, SHAPE[::-1]), (0, 0)) for _ in range(3)]
    small = [Actor(*cut_out(random, 35), random.normal((213, 130), 35), velocity) for _ in range(3)]
    return [*still, Actor(*cut_out(random, 140), (213, 120), velocity), *small]


def out_of_nowhere(random, cut_out):
    """Some appear whole from one frame to the next, as after a jump cut."""
    actors = side_by_side(random, cut_out)
    return [actor._replace(since=random.integers(10)) for actor in actors]


SCENES = (side_by_side, crowd, crossing, from_behind, small_beside_large, out_of_nowhere)


def film(scene, material, seed, frames=16):
    """Pictures and ids. The camera pans for odd seeds."""
    random = np.random.default_rng(seed)
    ground, pan = material.ground(random), seed % 2 * random.uniform(-3, 3)
    actors = scene(random, material.cut_out)
    pictures, ids = np.zeros((frames, *SHAPE, 3), np.uint8), np.zeros((frames, *SHAPE), np.uint8)
    for index, time in enumerate(np.arange(frames) - frames // 2):
        camera = round(pan * time)
        pictures[index] = ground[:, MARGIN + camera :][:, : SHAPE[1]]
        for number, actor in enumerate(actors, 1):
            centre = np.add(actor.place, np.multiply(actor.velocity, time)) - (camera, 0)
            places = np.argwhere(actor.mask)
            moved = places + np.round(centre[::-1] - np.divide(actor.mask.shape, 2)).astype(int)
            is_seen = ((moved >= 0) & (moved < SHAPE)).all(axis=1) & (index >= actor.since)
            pictures[index][tuple(moved[is_seen].T)] = actor.colours[tuple(places[is_seen].T)]
            ids[index][tuple(moved[is_seen].T)] = number
    return pictures, ids
