"""The band along a mask's edge within which two good trackers may disagree."""

import cv2
import numpy as np

from deva_ftio.core.label_map import Mask

_WIDTH = 1 / 120  # of the frame's shorter side: 4 pixels at 480p
_LEAST_WIDTH = 2  # pixels


def outline_width(shape: tuple[int, ...]) -> int:
    return max(_LEAST_WIDTH, round(_WIDTH * min(shape)))


def grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).astype(bool)
