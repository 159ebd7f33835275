"""Optical flow, shared by consistency, linking and the CPU tracker."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, resize_picture

Flow = NDArray[np.float32]  # (height, width, 2): x and y displacement in pixels
Grey = NDArray[np.uint8]
FlowMethod = Literal["dis", "ilk"]

_SMALLEST_SIDE = 64  # OpenCV's DIS crashes the process on thin images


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
