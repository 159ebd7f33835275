"""How the picture and the camera move from one frame to the next."""

from math import ceil, sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.flow import Flow, Grey, optical_flow
from deva_ftio.core.label_map import Mask, Shape

Affine = NDArray[np.float64]  # 3×3, on x, y, 1
Points = NDArray[np.float32]  # (..., 2): x, y

_REFERENCE_AREA = 854 * 480
_WORKING_AREA = _REFERENCE_AREA // 4
_CELL = 8  # working pixels; DIS resolves little more, so a flow is kept at this spacing
_CAMERA_STRIDE = 2  # cells between the points that the camera is fitted to
_CAMERA_TOLERANCE = 1.0  # working pixels
_SAME_GREY = 20  # levels, within which a cell has found its match
_CLEARLY_BETTER = 8  # grey levels


class Step(NamedTuple):
    """What is kept of a frame's flow: a coarse grid of 8 kB, so that long videos fit in memory."""

    flow: NDArray[np.float16]  # (rows, columns, 2), in working pixels
    is_matched: Mask  # whether the cell looks like the place that it flows to


class Motion(NamedTuple):
    """From one frame to the next, for each working pixel."""

    destinations: Points
    own_flow: Flow  # the flow less the camera's
    # Flow spills from a moving object onto plain background, where the camera's fits just as well.
    is_confirmed: Mask
    step: Step


def working_shape(shape: Shape) -> Shape:
    """`shape` scaled down to the area at which everything is measured."""
    scale = min(1.0, sqrt(_WORKING_AREA / (shape[0] * shape[1])))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def reference_scale(shape: Shape) -> float:
    """What a length at `shape` is multiplied by to be one in a picture of the area of 854×480."""
    return sqrt(_REFERENCE_AREA / (shape[0] * shape[1]))


def cell_centres(cells: Shape, shape: Shape) -> Points:
    """The positions, in a picture of `shape`, of a grid of `cells` laid over it."""
    rows, columns = ((np.arange(cells[i]) + 0.5) * shape[i] / cells[i] - 0.5 for i in (0, 1))
    return np.dstack(np.meshgrid(columns, rows)).astype(np.float32)


class MotionMeter:
    """Measures pairs of frames of one working shape."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._grid = (ceil(shape[0] / _CELL), ceil(shape[1] / _CELL))
        self._pixels = cell_centres(shape, shape)
        self._cells = cell_centres(self._grid, shape)

    def measure(self, source: Grey, target: Grey) -> Motion:
        flow = optical_flow(source, target)
        coarse = resized(flow, self._grid)
        camera_flow = resized(self._camera_flow(coarse), self._shape)
        destinations = self._pixels + flow
        error = _mismatch(source, target, destinations)
        camera_error = _mismatch(source, target, self._pixels + camera_flow)
        is_confirmed = cv2.subtract(camera_error, error) > _CLEARLY_BETTER
        is_matched = resized(cv2.blur(error, (_CELL, _CELL)), self._grid) <= _SAME_GREY
        step = Step(coarse.astype(np.float16), is_matched)
        return Motion(destinations, flow - camera_flow, is_confirmed, step)

    def _camera_flow(self, flow: Flow) -> Flow:
        """The flow of the homography that most of the picture follows."""
        some = np.s_[::_CAMERA_STRIDE, ::_CAMERA_STRIDE]
        points, moves = self._cells[some].reshape(-1, 2), flow[some].reshape(-1, 2)
        if min(self._grid) > 2 * _CAMERA_STRIDE:
            homography, _ = cv2.findHomography(
                points, points + moves, cv2.RANSAC, _CAMERA_TOLERANCE, maxIters=100
            )
            if homography is not None:
                moved = cv2.perspectiveTransform(self._cells, homography)
                return np.asarray(moved - self._cells, np.float32)
        return np.full_like(flow, np.median(moves, axis=0))


def resized(field: np.ndarray, shape: Shape) -> np.ndarray:
    return cv2.resize(field, shape[::-1])


def look_up(
    image: np.ndarray, places: Points, interpolation: int = cv2.INTER_NEAREST
) -> np.ndarray:
    """The values of `image` at `places`, and 0 outside it."""
    return cv2.remap(image, places, None, interpolation)


def _mismatch(source: Grey, target: Grey, destinations: Points) -> np.ndarray:
    return cv2.absdiff(source, look_up(target, destinations, cv2.INTER_LINEAR))
