"""Small clips of textured sprites on textured ground."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.link import link
from deva_ftio.stages.linking.settings import LinkingSettings

SHAPE = (240, 427)
FRAMES = 16
GROUND = 100_000  # the first id of the pieces of ground


class Sprite(NamedTuple):
    """Rectangles (left, top, width, height) that move as one, `speed` pixels a frame rightwards."""

    id: int
    rectangles: list
    speed: int = 3
    since: int = 0  # the first frame in which it is visible


@cache
def texture(seed, shape, brightness):
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 1, shape), (0, 0), 2)
    return np.clip(brightness + 35 * grain / grain.std(), 0, 255).astype(np.uint8)


def draw(*sprites, frames=FRAMES, pan=0, plain_ground=False):
    """Pictures and ids. The ground moves `pan` pixels a frame leftwards."""
    ground = texture(0, (SHAPE[0], SHAPE[1] + pan * frames), 90).copy()
    if plain_ground:
        ground[60:180] = 90
    greys = np.array([ground[:, pan * t :][:, : SHAPE[1]] for t in range(frames)])
    ids = np.zeros(greys.shape, np.int32)
    for number, sprite in enumerate(sprites, 1):
        skin = texture(number, SHAPE, 170)
        for t in range(sprite.since, frames):
            for left, top, width, height in sprite.rectangles:
                x, rows = left + sprite.speed * t, slice(top, top + height)
                greys[t, rows, x : x + width] = skin[rows, left : left + width]
                ids[t, rows, x : x + width] = sprite.id
    return np.repeat(greys[..., None], 3, axis=-1), ids


def run(pictures, ids, cuts=(), *, oversegmented=True, **settings):
    """The result, and the sprites' masks in the ids that were given.

    A tracker that is `oversegmented` also finds pieces of ground along the top and bottom, late.
    """
    if oversegmented:
        rows, columns = np.ogrid[: 1 : 1j * ids.shape[1], : 0.99 : 1j * ids.shape[2]]
        pieces = (GROUND + (4 * columns).astype(int) + 4 * (rows > 0.5)) * (abs(rows - 0.5) > 0.335)
        ids = np.concatenate([ids[:2], np.where(ids[2:] > 0, ids[2:], pieces)])
    linked = link(Tracks.from_frames(ids), pictures, LinkingSettings(**settings), cuts=cuts)
    masks = linked.tracks.source_ids[np.asarray(linked.tracks)]
    return linked, masks * (masks < GROUND)


def rules(linked):
    return [join.rule for join in linked.joins]


def iou(one, other):
    return (one & other).sum() / (one | other).sum()
