"""What is measured of a mask on a key frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from deva_ftio.core.label_map import Mask
from deva_ftio.networks.detector.detections import Floats
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.sources.sam2.key_frames import KeyFrame

LEAST_SPEED = 0.3  # below it an object is still

_CENTRE_BIAS = 4.0
_LEAST_INSIDE = 0.05
_STILL_SPEED = 0.3  # added to every speed, so that still objects are ranked among themselves
_TOP_SPEED = 3.0  # beyond it, faster is no more salient
_HALO, _SURROUNDINGS = np.ones((11, 11), np.uint8), np.ones((27, 27), np.uint8)
_COLOUR_BINS = 6  # for each channel


@dataclass(frozen=True, eq=False)
class Observation:
    """Speeds are against the camera, in pixels of the key frame's thumbnail."""

    segment: Segment
    prominence: float  # from its size and place alone
    on_border: float  # the share of its outline that is the picture's edge
    speed: float
    surrounding_speed: float
    colours: Floats  # a histogram that sums to 1

    @property
    def saliency(self) -> float:
        return self.prominence * motion_weight(self.speed)


def observe(segment: Segment, key: KeyFrame) -> Observation | None:
    """None if the mask is empty, or too small to measure."""
    mask = segment.mask(key.speeds.shape)
    if not mask.any():
        return None
    pixels = mask.view(np.uint8)
    rows, columns = np.nonzero(mask)
    centre = columns.mean() / mask.shape[1], rows.mean() / mask.shape[0]
    on_border = _on_border(mask)
    # Flow spills a few pixels over the edge of what moves.
    ring = cv2.dilate(pixels, _SURROUNDINGS) > cv2.dilate(pixels, _HALO)
    colours = cv2.calcHist([key.thumbnail], [0, 1, 2], pixels, [_COLOUR_BINS] * 3, [0, 256] * 3)
    return Observation(
        segment,
        prominence(len(rows) / mask.size, centre) * max(1 - 2 * on_border, _LEAST_INSIDE),
        on_border,
        mean_speed(key.speeds[mask]),
        mean_speed(key.speeds[ring]),
        (colours.ravel() / len(rows)).astype(np.float32),
    )


def prominence(share: float, centre: tuple[float, float]) -> float:
    """Of an object with this `share` of the picture, whose `centre` is between 0 and 1."""
    off_centre = (centre[0] - 0.5) ** 2 + (centre[1] - 0.5) ** 2
    return float(np.sqrt(share) * np.exp(-_CENTRE_BIAS * off_centre))


def motion_weight(speed: float) -> float:
    return float(np.sqrt(speed + _STILL_SPEED))


def mean_speed(speeds: Floats) -> float:
    return float(np.minimum(speeds, _TOP_SPEED).mean()) if speeds.size else 0.0


def colour_similarity(one: Floats, other: Floats) -> float:
    """The Bhattacharyya coefficient of two histograms: 1 if they are the same."""
    return float(np.sqrt(one * other).sum())


def _on_border(mask: Mask) -> float:
    inner = mask[1:-1, 1:-1]  # SAM's masks may stop a pixel short of the edge
    if not inner.any():
        return 1.0
    edge = sum(int(side.sum()) for side in (inner[0], inner[-1], inner[:, 0], inner[:, -1]))
    outline = int((inner[1:] != inner[:-1]).sum() + (inner[:, 1:] != inner[:, :-1]).sum())
    return edge / (edge + outline)
