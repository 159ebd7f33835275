"""Where to prompt SAM: evenly, but more densely where nothing has been found yet."""

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Mask, Shape

_GRID = 64  # places a side
_COVERED_WEIGHT = 0.25  # points lie four times as far apart on what is already segmented


class PointPicker:
    """Farthest-point sampling. A fixed grid would spend most of its points on sky and road."""

    def __init__(self, shape: Shape) -> None:
        steps = (np.arange(_GRID) + 0.5) / _GRID
        self._points = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
        self._pixels = self._points * shape[::-1]
        self._gaps = 2 * np.minimum(self._pixels, shape[::-1] - self._pixels).min(axis=1)
        self._weights = np.ones(_GRID**2)

    def cover(self, mask: Mask) -> None:
        """Note a segment, given at any size. The seams beside it are not worth a point either."""
        grown = cv2.dilate(mask.astype(np.uint8), np.ones((3, 3), np.uint8))
        on_grid = cv2.resize(grown, (_GRID, _GRID), interpolation=cv2.INTER_NEAREST_EXACT)
        self._weights[on_grid.ravel() > 0] = _COVERED_WEIGHT

    def pick(self, count: int) -> NDArray[np.float32]:
        """The next points, as x and y between 0 and 1."""
        picked = []
        for _ in range(count):
            picked.append(np.argmax(self._gaps * self._weights))
            distances = np.hypot(*(self._pixels - self._pixels[picked[-1]]).T)
            self._gaps = np.minimum(self._gaps, distances)
        return self._points[picked].astype(np.float32)
