"""What the network sees of a frame: all of it, or a magnified crop around small objects."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, sqrt

from deva_ftio.core.label_map import Shape
from deva_ftio.networks.sam2.bounds import (
    Bounds,
    PixelBounds,
    area_of,
    bounds_of,
    fitted,
    grown,
    shape_of,
    union,
    whole_pixels,
)

_SIDE_STEP = 32  # the encoder's coarsest stride
_CONTEXT_SHARE = 0.25  # of a box's width and height, shown beyond each of its edges
_CONTEXT = 0.03  # and this share of the picture's mean side
_MAX_ZOOM = 3.0  # times the scale of the whole frame's view
_MIN_ZOOM = 1.2
_CROP_COST = 0.77  # of the whole frame's view
_SMALLEST_SIDE = 224


@dataclass(frozen=True)
class View:
    """`crop` of the frame, stretched to `size` for the network."""

    frame: int
    crop: PixelBounds
    size: Shape


def whole_view(frame: int, shape: Shape, side: int) -> View:
    return View(frame, bounds_of(shape), (side, side))


def views_of(whole: View, boxes: Mapping[int, Bounds | None]) -> dict[View, list[int]]:
    """Views with the labels to look for in each, given where each object is expected, if known."""
    known = {label: box for label, box in boxes.items() if box}
    if len(known) < len(boxes) or not known:
        return {whole: list(boxes)}
    shape = shape_of(whole.crop)
    margin = _CONTEXT * sqrt(area_of(whole.crop))
    needed = union(grown(box, margin, _CONTEXT_SHARE) for box in known.values())
    return {_zoomed(whole, whole_pixels(needed, shape)): list(boxes)}


def _zoomed(whole: View, needed: PixelBounds) -> View:
    zoom = min(sqrt(_CROP_COST * area_of(whole.crop) / area_of(needed)), _MAX_ZOOM)
    if zoom < _MIN_ZOOM:
        return whole
    scale = zoom * whole.size[0] / sqrt(area_of(whole.crop))
    rows, columns = (
        _SIDE_STEP * round(max(side * scale, _SMALLEST_SIDE) / _SIDE_STEP)
        for side in shape_of(needed)
    )
    crop = fitted(needed, (ceil(rows / scale), ceil(columns / scale)), shape_of(whole.crop))
    return View(whole.frame, crop, (rows, columns))
