"""Stage 2: telling a lost part, which is still in the picture, from an occluded one."""

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.boxes import Patch, shifted
from deva_ftio.core.label_map import Mask
from deva_ftio.core.pictures import Picture
from deva_ftio.stages.consistency.pair import Pair
from deva_ftio.stages.consistency.settings import ConsistencySettings

Histogram = NDArray[np.float32]

_BINS = 8
# Sums a joint histogram into one for each channel: one pass over the pixels, and not three.
_MARGINALS = np.eye(_BINS, dtype=np.float32)[np.indices([_BINS] * 3).reshape(3, -1).T]
_MARGINALS = _MARGINALS.reshape(_BINS**3, 3 * _BINS)


def histogram(picture: Picture, mask: Mask) -> Histogram:
    """H of equation 7: the masked pixels, counted in bins for each of R, G and B."""
    joint = cv2.calcHist([picture], [0, 1, 2], mask.view(np.uint8), [_BINS] * 3, [0, 256] * 3)
    return np.asarray(joint, np.float32).ravel() @ _MARGINALS


def distance(first: Histogram, second: Histogram) -> float:
    """MDH of equation 7, scaled to run from 0 to 1. It is 1 where a histogram is empty."""
    first_total, second_total = first.sum(), second.sum()
    if not (first_total and second_total):
        return 1
    return float(np.abs(first / first_total - second / second_total).sum() / 2)


def is_visible_after_shift(pair: Pair, settings: ConsistencySettings) -> bool:
    """The paper's test: align the centroids, and compare the colours of DR (equation 6)."""
    right, down = pair.shift
    region = Patch.around(_moved(pair.larger, right, down) > pair.smaller)
    if region is None:
        return _is_close(1, pair, settings)
    before = pair.picture(pair.donor)[shifted(region.box, -right, -down)]
    return _looks_the_same(pair, before, region, settings)


def is_visible_after_flow(pair: Pair, settings: ConsistencySettings) -> bool:
    """The same test aligned by the flow, since a lost part drags the centroid away."""
    region = Patch.around(pair.missing)
    if region is None:
        return _is_close(1, pair, settings)
    before = pair.project(pair.picture(pair.donor), region.box)
    return _looks_the_same(pair, before, region, settings)


def suits(pair: Pair, pixels: Patch) -> bool:
    """Whether `pixels` of the target's frame bring its mask's colours closer to the donor's."""
    colours = histogram(pair.frames.picture(pair.target.index)[pixels.box], pixels.mask)
    wanted = histogram(pair.picture(pair.donor), pair.larger)
    held = histogram(pair.picture(pair.target), pair.smaller)
    return distance(held + colours, wanted) < distance(held, wanted)


def _looks_the_same(
    pair: Pair, before: Picture, region: Patch, settings: ConsistencySettings
) -> bool:
    after = pair.picture(pair.target)[region.box]
    difference = distance(histogram(before, region.mask), histogram(after, region.mask))
    return _is_close(difference, pair, settings)


def _is_close(difference: float, pair: Pair, settings: ConsistencySettings) -> bool:
    is_small = pair.larger_area < settings.small_object * pair.frames.area_scale
    limit = settings.occlusion_distance_small if is_small else settings.occlusion_distance_large
    return difference <= limit


def _moved(mask: Mask, right: int, down: int) -> Mask:
    height, width = mask.shape
    top, left = max(0, -down), max(0, -right)
    margins = max(0, down), top, max(0, right), left
    padded = cv2.copyMakeBorder(mask.view(np.uint8), *margins, cv2.BORDER_CONSTANT)
    return padded.view(bool)[top : top + height, left : left + width]
