"""The colour frames of a video, as the stages see them."""

from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Shape

Picture = NDArray[np.uint8]  # (height, width, 3), RGB


class Pictures(Protocol):
    """What a stage needs of a video. A (frames, height, width, 3) uint8 RGB array will do."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Picture: ...


def resize_picture(picture: Picture, shape: Shape) -> Picture:
    """Colour or grey at another size, without aliasing."""
    # Halving is OpenCV's fast case, and many times quicker than one INTER_AREA at another ratio.
    while picture.shape[0] >= 2 * shape[0] and picture.shape[1] >= 2 * shape[1]:
        half = (picture.shape[1] // 2, picture.shape[0] // 2)
        picture = np.asarray(cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR), np.uint8)
    if picture.shape[:2] == shape:
        return picture
    return np.asarray(cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_LINEAR), np.uint8)


def shrunk_shape(shape: Shape, short_side: int) -> Shape:
    """`shape` scaled down until its shorter side is at most `short_side`."""
    scale = min(1.0, short_side / min(shape))
    return round(shape[0] * scale), round(shape[1] * scale)
