"""The pictures and flows of a video, each computed when first needed and kept for a while."""

from functools import lru_cache

import cv2
import numpy as np

from deva_ftio.core.flow import Flow, FlowMethod, Grey, optical_flow, to_grey
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, Pictures, shrunk_shape

Box = tuple[slice, slice]  # rows, columns

_REFERENCE_PIXELS = 854 * 480
_KEPT_PIXELS = 100 * _REFERENCE_PIXELS  # a whole DAVIS video, for the way back
# DIS's fast preset stops at a quarter of 480p, so it may as well start from a half.
_FLOW_SIDE = {"dis": 240, "ilk": 480}


class Footage:
    def __init__(self, pictures: Pictures, shape: Shape, method: FlowMethod) -> None:
        self.shape = shape
        self.area_scale = shape[0] * shape[1] / _REFERENCE_PIXELS
        flow_shape = shrunk_shape(shape, _FLOW_SIDE[method])
        kept = lru_cache(max(3, min(200, _KEPT_PIXELS // (shape[0] * shape[1]))))

        @kept
        def picture(index: int) -> Picture:
            return np.ascontiguousarray(pictures[index])

        @kept
        def grey(index: int) -> Grey:
            return to_grey(picture(index), flow_shape)

        @kept
        def flow(source: int, target: int) -> Flow:
            return optical_flow(grey(source), grey(target), method, finest_level=1)

        self.picture, self._flow = picture, flow

    def scaled(self, length: float) -> int:
        """A length at 480p, in pixels of this video."""
        return round(length * self.area_scale**0.5)

    def destinations(self, source: int, target: int, box: Box) -> Flow:
        """For each pixel in `box` of frame `source`, its x and y within that box of `target`."""
        flow = self._flow(source, target)
        rows, columns = box
        scale_y, scale_x = flow.shape[0] / self.shape[0], flow.shape[1] / self.shape[1]
        to_flow = np.array(
            [
                [scale_x, 0, (columns.start + 0.5) * scale_x - 0.5],
                [0, scale_y, (rows.start + 0.5) * scale_y - 0.5],
            ]
        )
        width, height = columns.stop - columns.start, rows.stop - rows.start
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        x, y = (
            cv2.warpAffine(part, to_flow, (width, height), None, flags, cv2.BORDER_REPLICATE)
            for part in cv2.split(flow)
        )
        x = x * np.float32(1 / scale_x) + np.arange(width, dtype=np.float32)
        y = y * np.float32(1 / scale_y) + np.arange(height, dtype=np.float32)[:, None]
        return np.asarray(cv2.merge([x, y]), np.float32)
