"""The pictures and flows of a video, each computed when first needed and kept for a while."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cache, lru_cache
from typing import TypeVar

import cv2
import numpy as np

from deva_ftio.core.boxes import Box, corners_of
from deva_ftio.core.flow import FlowMethod, Grey, optical_flow, to_grey
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, Pictures, shrunk_shape

T = TypeVar("T")
Planes = Sequence[np.ndarray]  # x and y

_REFERENCE_PIXELS = 854 * 480
_KEPT_PIXELS = 100 * _REFERENCE_PIXELS  # a whole DAVIS video, for the way back
# DIS's fast preset stops at a quarter of 480p, so it may as well start from a half.
_FLOW_SIDE = {"dis": 240, "ilk": 480}
_MOST_AHEAD = 12  # frames


class FrameStore:
    """With a `pool`, flows can be computed there before they are needed."""

    def __init__(
        self, pictures: Pictures, shape: Shape, method: FlowMethod, pool: Executor | None = None
    ) -> None:
        self.shape = shape
        self.area_scale = shape[0] * shape[1] / _REFERENCE_PIXELS
        kept = max(3, min(200, _KEPT_PIXELS // (shape[0] * shape[1])))
        self.lookahead = min(_MOST_AHEAD, kept // 3) if pool else 0
        flow_shape = shrunk_shape(shape, _FLOW_SIDE[method])

        def later(compute: Callable[[], T]) -> Callable[[], T]:
            return pool.submit(compute).result if pool else cache(compute)

        def read(index: int) -> tuple[Picture, Grey]:
            picture = np.ascontiguousarray(pictures[index])
            return picture, to_grey(picture, flow_shape)

        @lru_cache(kept)
        def frame(index: int) -> Callable[[], tuple[Picture, Grey]]:
            return later(lambda: read(index))

        @lru_cache(kept)
        def flow(source: int, target: int) -> Callable[[], Planes]:
            # The frames are queued before their flow, so no thread waits for work behind it.
            second, first = frame(target), frame(source)
            return later(
                lambda: cv2.split(optical_flow(first()[1], second()[1], method, finest_level=1))
            )

        self._frame, self._flow = frame, flow

    def picture(self, index: int) -> Picture:
        return self._frame(index)()[0]

    def prefetch_flow(self, source: int, target: int) -> None:
        self._flow(source, target)

    def scaled(self, length: float) -> int:
        """A length at 480p, in pixels of this video."""
        return round(length * self.area_scale**0.5)

    def destinations(self, source: int, target: int, box: Box) -> Planes:
        """For each pixel in `box` of frame `source`, its x and y within that box of `target`."""
        flow = self._flow(source, target)()
        left, top, right, bottom = corners_of(box)
        scale_y, scale_x = flow[0].shape[0] / self.shape[0], flow[0].shape[1] / self.shape[1]
        to_flow = np.array(
            [[scale_x, 0, (left + 0.5) * scale_x - 0.5], [0, scale_y, (top + 0.5) * scale_y - 0.5]]
        )
        size, flags = (right - left, bottom - top), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        x, y = (
            np.asarray(cv2.warpAffine(one, to_flow, size, None, flags, cv2.BORDER_REPLICATE), "f4")
            for one in flow
        )
        x *= np.float32(1 / scale_x)
        x += np.arange(size[0], dtype=np.float32)
        y *= np.float32(1 / scale_y)
        y += np.arange(size[1], dtype=np.float32)[:, None]
        return x, y
