"""From deep pixels to 8 bits: HDR video, and sensors that fill only part of 16 bits."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.pictures import Picture

Transfer = Literal["pq", "hlg"]

_SAMPLED_FRAMES = 64
_OUTLIERS = 0.1  # percent at each end: dead and hot pixels
_REFERENCE_WHITE, _PEAK = 203, 1000  # cd/m², from ITU-R BT.2408
_KNEE = 0.6  # of reference white; brighter light is compressed
_BT2020_TO_BT709 = np.array(  # in linear light, from ITU-R BT.2407
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


class Levels(NamedTuple):
    """The values that become black and white. They hold for a whole video, which never flickers."""

    black: float
    white: float

    def apply(self, pixels: NDArray[Any]) -> Picture:
        scaled = (pixels.astype(np.float32) - self.black) * (255 / (self.white - self.black))
        grey_or_rgb = np.nan_to_num(scaled).clip(0, 255).round().astype(np.uint8)
        return grey_or_rgb if pixels.ndim == 3 else np.dstack([grey_or_rgb] * 3)


def find_levels(read: Callable[[int], NDArray[Any]], frame_count: int) -> Levels | None:
    """The range that the frames use; None if their top 8 bits already make a good picture."""
    lowest, black, white, highest = np.inf, np.inf, -np.inf, -np.inf
    for index in np.unique(np.linspace(0, frame_count - 1, _SAMPLED_FRAMES).astype(int)).tolist():
        pixels = read(index)
        if pixels.dtype == np.uint8:
            return None
        if not (values := pixels[np.isfinite(pixels)]).size:
            continue
        marks = np.percentile(values, [0, _OUTLIERS, 100 - _OUTLIERS, 100]).tolist()
        lowest, black = min(lowest, marks[0]), min(black, marks[1])
        white, highest = max(white, marks[2]), max(highest, marks[3])
        if pixels.dtype == np.uint16 and white - black >= 1 << 14:
            return None
    if black < white:
        return Levels(black, white)
    return Levels(lowest, highest) if lowest < highest else Levels(0, 65535)


def tone_map(rgb: NDArray[np.uint16], transfer: Transfer, is_wide_gamut: bool) -> Picture:
    """HDR as an ordinary screen shows it: BT.709 colours, with highlights rolled off."""
    light = _light_by_code(transfer).take(rgb)
    if is_wide_gamut:
        light = np.asarray(cv2.transform(light, _BT2020_TO_BT709), np.uint16)
    return _code_by_light().take(light)


@cache
def _light_by_code(transfer: Transfer) -> NDArray[np.uint16]:
    """The display's light, with 65535 for `_PEAK`. The constants are ITU-R BT.2100's."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == "pq":
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = 10_000 / _PEAK * ratio ** (1 / 0.1593017578125)
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    return (light.clip(0, 1) * 65535).round().astype(np.uint16)


@cache
def _code_by_light() -> NDArray[np.uint8]:
    light = np.linspace(0, _PEAK / _REFERENCE_WHITE, 1 << 16)
    excess, headroom = np.maximum(light - _KNEE, 0), 1 - _KNEE
    compressed = np.minimum(light, _KNEE) + headroom * excess / (excess + headroom)
    return (255 * compressed ** (1 / 2.4)).round().astype(np.uint8)  # BT.1886's gamma
