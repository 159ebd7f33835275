"""Stage 2: telling a lost part, which is still in the picture, from an occluded one."""

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Mask
from deva_ftio.core.pictures import Picture
from deva_ftio.stages.consistency.pair import Pair
from deva_ftio.stages.consistency.settings import ConsistencySettings

Histogram = NDArray[np.float32]

_BINS = 8


def histogram(picture: Picture, mask: Mask) -> Histogram:
    """H of equation 7: the masked pixels, counted in bins for each of R, G and B."""
    chosen = mask.view(np.uint8)
    counts = [cv2.calcHist([picture], [c], chosen, [_BINS], [0, 256]) for c in range(3)]
    return np.concatenate(counts, dtype=np.float32).ravel()


def distance(first: Histogram, second: Histogram) -> float:
    """MDH of equation 7, scaled to run from 0 to 1. It is 1 where a histogram is empty."""
    if not (first.any() and second.any()):
        return 1
    return float(np.abs(first / first.sum() - second / second.sum()).sum() / 2)


def is_visible_after_shift(pair: Pair, settings: ConsistencySettings) -> bool:
    """The paper's test: align the centroids, and compare the colours of DR (equation 6)."""
    larger, before = pair.larger.view(np.uint8), pair.picture(pair.donor)
    if any(pair.shift):
        larger, before = _shifted(larger, *pair.shift), _shifted(before, *pair.shift)
    return _looks_the_same(pair, before, larger.view(bool) & ~pair.smaller, settings)


def is_visible_after_flow(pair: Pair, settings: ConsistencySettings) -> bool:
    """The same test aligned by the flow, since a lost part drags the centroid away."""
    return _looks_the_same(pair, pair.project(pair.picture(pair.donor)), pair.missing, settings)


def _looks_the_same(
    pair: Pair, before: Picture, region: Mask, settings: ConsistencySettings
) -> bool:
    is_small = pair.larger_area < settings.small_object * pair.footage.area_scale
    limit = settings.occlusion_distance_small if is_small else settings.occlusion_distance_large
    return (
        distance(histogram(before, region), histogram(pair.picture(pair.target), region)) <= limit
    )


def _shifted(image: NDArray[np.uint8], right: int, down: int) -> NDArray[np.uint8]:
    height, width = image.shape[:2]
    top, left = max(0, -down), max(0, -right)
    padded = cv2.copyMakeBorder(image, max(0, down), top, max(0, right), left, cv2.BORDER_CONSTANT)
    return np.asarray(padded, np.uint8)[top : top + height, left : left + width]
