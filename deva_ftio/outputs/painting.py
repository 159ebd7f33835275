"""Masks in colour, for people to look at."""

from colorsys import hsv_to_rgb

import cv2
import numpy as np

from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.pictures import Picture

_GOLDEN = 0.618034  # steps of hue that keep any first few colours far apart

# By id. DAVIS's own palette is too dark to see on a picture.
COLOURS = np.array(
    [(0, 0, 0)]
    + [hsv_to_rgb((0.9 + i * _GOLDEN) % 1, 0.9 - 0.2 * (i // 8 % 3), 255) for i in range(255)],
    np.uint8,
)
_PACKED = np.pad(COLOURS, ((0, 0), (0, 1))).view("<u4").ravel()


def paint(picture: Picture, runs: LabelMap) -> Picture:
    """A copy of `picture` with each object tinted in its colour."""
    packed = np.repeat(_PACKED[runs.labels], runs.lengths).view(np.uint8)
    colours = cv2.cvtColor(packed.reshape(*runs.shape, 4), cv2.COLOR_RGBA2RGB)
    tinted = cv2.addWeighted(picture, 0.45, colours, 0.55, 0)
    painted = picture.copy()
    cv2.copyTo(tinted, runs.to_array().astype(np.uint8, copy=False), painted)
    return painted
