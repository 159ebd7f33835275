"""How the picture and the camera move from one frame to the next."""

from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.flow import (
    CELL,
    Flow,
    Grey,
    Points,
    camera_flow,
    cell_centres,
    coarsened,
    look_up,
    optical_flow,
)
from deva_ftio.core.label_map import Mask, Shape

Affine = NDArray[np.float64]  # 3×3, on x, y, 1

_REFERENCE_AREA = 854 * 480
_WORKING_AREA = _REFERENCE_AREA // 4
_SAME_GREY = 20  # levels, within which a cell has found its match
_CLEARLY_BETTER = 8  # grey levels


class CoarseFlow(NamedTuple):
    """What is kept of a frame's flow: a coarse grid of 8 kB, so that long videos fit in memory."""

    vectors: NDArray[np.float16]  # (rows, columns, 2), in working pixels
    is_matched: Mask  # whether the cell looks like the place that it flows to


class Motion(NamedTuple):
    """From one frame to the next, for each working pixel."""

    destinations: Points
    own_flow: Flow  # the flow less the camera's
    # Flow spills from a moving object onto plain background, where the camera's motion explains
    # the next frame just as well. So a pixel moves only if its flow explains it clearly better.
    is_moving: Mask
    greys: tuple[Grey, Grey]  # its grey level here, and at its destination
    coarse: CoarseFlow


def working_shape(shape: Shape) -> Shape:
    """`shape` scaled down to the area at which everything is measured."""
    scale = min(1.0, sqrt(_WORKING_AREA / (shape[0] * shape[1])))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def reference_scale(shape: Shape) -> float:
    """What a length at `shape` is multiplied by to be one in a picture of the area of 854×480."""
    return sqrt(_REFERENCE_AREA / (shape[0] * shape[1]))


def estimate_motion(source: Grey, target: Grey) -> Motion:
    flow, pixels = optical_flow(source, target), cell_centres(source.shape, source.shape)
    camera, destinations = camera_flow(flow), pixels + flow
    warped = look_up(target, destinations, cv2.INTER_LINEAR)
    error = cv2.absdiff(source, warped)
    camera_error = cv2.absdiff(source, look_up(target, pixels + camera, cv2.INTER_LINEAR))
    is_moving = cv2.subtract(camera_error, error) > _CLEARLY_BETTER
    is_matched = coarsened(cv2.blur(error, (CELL, CELL))) <= _SAME_GREY
    coarse = CoarseFlow(coarsened(flow).astype(np.float16), is_matched)
    return Motion(destinations, flow - camera, is_moving, (source, warped), coarse)
