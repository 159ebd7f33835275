"""What the network sees of a frame: all of it, or magnified crops around small objects.

SAM 2's masks have a quarter of its input's resolution, so they are as fine as the object is large
in the view. A crop costs less than the whole frame.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil, sqrt

from deva_ftio.core.label_map import Shape
from deva_ftio.networks.sam2.bounds import (
    Bounds,
    PixelBounds,
    area_of,
    fitted,
    grown,
    shape_of,
    union,
    whole_pixels,
)

_CONTEXT_SHARE = 0.25  # of a box's width and height, shown beyond each of its edges
_CONTEXT = 0.03  # and this share of the frame's mean side
_CROP_COST = 0.77  # of the whole frame's pixels; at 512, Hiera's windows then need no padding
_MIN_ZOOM, _MAX_ZOOM = 1.2, 3.0  # times the scale of the whole frame's view
_MAX_SCALE = 2.4  # a large frame may be magnified further: up to this many times its own pixels
_SHARED_ZOOM = 0.6  # objects share a crop if each keeps this much of the zoom it would have alone
_MAX_VIEWS = 2
_SIDE_STEP, _SMALLEST_SIDE = 32, 224


@dataclass(frozen=True)
class View:
    """`crop` of a frame, stretched to `size` for the network."""

    frame: int
    crop: PixelBounds
    size: Shape


@dataclass
class _Group:
    needed: Bounds
    labels: list[int] = field(default_factory=list)


def views_of(whole: View, boxes: Mapping[int, Bounds | None]) -> dict[View, list[int]]:
    """Views, with the labels to look for in each. `boxes` is None where an object's is unknown."""
    margin, shape = _CONTEXT * sqrt(area_of(whole.crop)), shape_of(whole.crop)
    needs = {
        label: whole_pixels(grown(box, margin, _CONTEXT_SHARE), shape) if box else whole.crop
        for label, box in boxes.items()
    }
    groups: list[_Group] = []
    for label, needed in sorted(needs.items(), key=lambda item: -area_of(item[1])):
        zooms = [_zoom(whole, union([group.needed, needed])) for group in groups]
        if len(groups) < _MAX_VIEWS and max(zooms, default=0) < _SHARED_ZOOM * _zoom(whole, needed):
            groups.append(_Group(needed, [label]))
        else:
            group = groups[zooms.index(max(zooms))]
            group.needed = union([group.needed, needed])
            group.labels.append(label)
    views: dict[View, list[int]] = {}
    for group in groups:
        views.setdefault(_view_of(whole, group.needed), []).extend(group.labels)
    return views


def _scale(whole: View) -> float:
    return whole.size[0] / sqrt(area_of(whole.crop))


def _zoom(whole: View, needed: Bounds) -> float:
    affordable = sqrt(_CROP_COST * area_of(whole.crop) / area_of(needed))
    zoom = min(affordable, max(_MAX_ZOOM, _MAX_SCALE / _scale(whole)))
    return zoom if zoom >= _MIN_ZOOM else 1.0


def _view_of(whole: View, needed: Bounds) -> View:
    if (zoom := _zoom(whole, needed)) == 1:
        return whole
    scale, shape = zoom * _scale(whole), shape_of(whole.crop)
    rows, columns = (
        _SIDE_STEP * round(max(side * scale, _SMALLEST_SIDE) / _SIDE_STEP)
        for side in shape_of(whole_pixels(needed, shape))
    )
    crop = fitted(needed, (ceil(rows / scale), ceil(columns / scale)), shape)
    return View(whole.frame, crop, (rows, columns))
