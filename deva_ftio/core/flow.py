"""Optical flow, and the part of it that the camera causes."""

from functools import lru_cache
from math import ceil
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, resize_picture

Flow = NDArray[np.float32]  # (height, width, 2): x and y displacement in pixels
Points = NDArray[np.float32]  # (..., 2): x, y
Grey = NDArray[np.uint8]
FlowMethod = Literal["dis", "ilk"]

_SMALLEST_SIDE = 64  # OpenCV's DIS crashes the process on thin images
CELL = 8  # pixels; DIS resolves little more, so a coarse flow has this spacing
_CAMERA_STRIDE = 2  # cells between the points that the camera is fitted to
_CAMERA_TOLERANCE = 1.0  # pixels


def to_grey(picture: Picture, shape: Shape) -> Grey:
    return resize_picture(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), shape)


def optical_flow(
    source: Grey, target: Grey, method: FlowMethod = "dis", *, finest_level: int = 2
) -> Flow:
    """Where each pixel of `source` is in `target`.

    DIS stops at the pyramid level `finest_level`, 1/2**level of the size, and interpolates.
    """
    height, width = source.shape
    if min(height, width) < _SMALLEST_SIDE:
        padding = [(0, max(0, _SMALLEST_SIDE - side)) for side in (height, width)]
        source, target = np.pad(source, padding, "edge"), np.pad(target, padding, "edge")
    if method == "ilk":
        from skimage.registration import optical_flow_ilk

        down, right = optical_flow_ilk(source, target)
        return np.dstack([right, down])[:height, :width]
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    dis.setFinestScale(finest_level)
    flow = dis.calc(np.ascontiguousarray(source), np.ascontiguousarray(target), None)  # type: ignore[call-overload]
    return flow[:height, :width]


def camera_flow(flow: Flow) -> Flow:
    """The flow of the homography that most of the picture follows."""
    shape, coarse = (flow.shape[0], flow.shape[1]), coarsened(flow)
    cells = cell_centres(coarse.shape[:2], shape)
    some = np.s_[::_CAMERA_STRIDE, ::_CAMERA_STRIDE]
    points, moves = cells[some].reshape(-1, 2), coarse[some].reshape(-1, 2)
    if min(coarse.shape[:2]) > 2 * _CAMERA_STRIDE:
        homography, _ = cv2.findHomography(
            points, points + moves, cv2.RANSAC, _CAMERA_TOLERANCE, maxIters=100
        )
        if homography is not None:
            return resized(cv2.perspectiveTransform(cells, homography) - cells, shape)
    return np.full_like(flow, np.median(moves, axis=0))


def coarsened(field: np.ndarray) -> np.ndarray:
    """A value for each cell of the picture."""
    return resized(field, (ceil(field.shape[0] / CELL), ceil(field.shape[1] / CELL)))


def resized(field: np.ndarray, shape: Shape) -> np.ndarray:
    return cv2.resize(field, shape[::-1])


@lru_cache(8)
def cell_centres(cells: Shape, shape: Shape) -> Points:
    """The positions, in a picture of `shape`, of a grid of `cells` laid over it."""
    rows, columns = ((np.arange(cells[i]) + 0.5) * shape[i] / cells[i] - 0.5 for i in (0, 1))
    return np.dstack(np.meshgrid(columns, rows)).astype(np.float32)


def look_up(
    image: np.ndarray, places: Points, interpolation: int = cv2.INTER_NEAREST
) -> np.ndarray:
    """The values of `image` at `places`, and 0 outside it."""
    return cv2.remap(image, places, None, interpolation)
