"""The outlines in one label map: how long they are, and who shares them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Labels


class Outlines(NamedTuple):
    """Lengths are counted in sides of pixels."""

    lengths: np.ndarray  # by label
    borders: Labels  # by label, the part on the picture's edge
    pairs: Labels  # (2, pairs): the labels that touch, lower first, without the background
    shared: Labels  # by pair


def find_outlines(labels: NDArray[np.float32], count: int) -> Outlines:
    """Of labels 0 to `count` − 1, as floats because OpenCV dilates no wide integers."""
    # Trackers leave a hairline of background between neighbours, which would hide that they touch.
    closed = cv2.dilate(labels, np.ones((3, 3), np.uint8))
    cv2.copyTo(labels, (labels > 0).view(np.uint8), closed)

    flat, width = closed.ravel(), closed.shape[1]
    across = np.flatnonzero(flat[:-1] != flat[1:])
    across = across[(across + 1) % width > 0]
    down = np.flatnonzero(flat[:-width] != flat[width:])
    ones = flat[np.concatenate([across, down])].astype(np.int64)
    others = flat[np.concatenate([across + 1, down + width])].astype(np.int64)
    codes = np.minimum(ones, others) * count + np.maximum(ones, others)
    codes, shared = np.unique(codes, return_counts=True)
    pairs = np.array(np.divmod(codes, count))

    border = np.concatenate([closed[0], closed[-1], closed[:, 0], closed[:, -1]])
    borders = np.bincount(border.astype(np.int64), minlength=count)
    lengths = borders + np.bincount(pairs.ravel(), np.tile(shared, 2), count)
    return Outlines(lengths, borders, pairs[:, pairs[0] > 0], shared[pairs[0] > 0])
