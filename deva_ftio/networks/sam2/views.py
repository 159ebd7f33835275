"""What the network sees of a frame: all of it, or magnified crops around small objects.

SAM 2's masks have a quarter of its input's resolution, so they are as fine as the object is large
in the view.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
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

_CONTEXT_SHARE = 0.1  # of a box's width and height, shown beyond each of its edges
_CONTEXT = 0.03  # and this share of the frame's mean side
_MIN_ZOOM = 1.2  # times the scale of the whole frame's view
_SMALLEST_CROP = 0.3  # of the frame's mean side; closer, SAM 2 would see only blur
_SMALLEST_CROP_PIXELS = 192  # but a large frame has detail down to this
_SHARED_ZOOM = 0.6  # objects share a crop if each keeps this much of the zoom it would have alone
_SIDE_SHARES = (1, 2 / 3)  # for each view of a frame; the second has the smaller objects
_SIDE_STEP, _SMALLEST_SIDE = 64, 256  # few sizes, since a CPU compiles its kernels for each


@dataclass(frozen=True)
class View:
    """`crop` of a frame, stretched to `size` for the network."""

    frame: int
    crop: PixelBounds
    size: Shape


@dataclass
class _Group:
    needed: Bounds
    labels: list[int]


def views_of(whole: View, boxes: Mapping[int, Bounds | None], side: int) -> dict[View, list[int]]:
    """Views, with the labels to look for in each. `boxes` is None where an object's is unknown.

    A crop has at most about `side` squared pixels.
    """
    margin, shape = _CONTEXT * _mean_side(whole.crop), shape_of(whole.crop)
    needs = {
        label: whole_pixels(grown(box, margin, _CONTEXT_SHARE), shape) if box else whole.crop
        for label, box in boxes.items()
    }
    views: dict[View, list[int]] = {}
    for group, share in zip(
        _groups(needs, partial(_zoom, whole, side)), _SIDE_SHARES, strict=False
    ):
        view = _view_of(whole, group.needed, _zoom(whole, round(share * side), group.needed))
        views.setdefault(view, []).extend(group.labels)
    return views


def _groups(needs: Mapping[int, Bounds], zoom: Callable[[Bounds], float]) -> list[_Group]:
    groups: list[_Group] = []
    for label, needed in sorted(needs.items(), key=lambda item: -area_of(item[1])):
        zooms = [zoom(union([group.needed, needed])) for group in groups]
        if len(groups) < len(_SIDE_SHARES) and max(zooms, default=0) < _SHARED_ZOOM * zoom(needed):
            groups.append(_Group(needed, [label]))
        else:
            group = groups[zooms.index(max(zooms))]
            group.needed = union([group.needed, needed])
            group.labels.append(label)
    return groups


def _mean_side(bounds: Bounds) -> float:
    return sqrt(area_of(bounds))


def _zoom(whole: View, side: int, needed: Bounds) -> float:
    smallest = min(_SMALLEST_CROP * _mean_side(whole.crop), _SMALLEST_CROP_PIXELS)
    zoom = side / whole.size[0] * _mean_side(whole.crop) / max(_mean_side(needed), smallest)
    return zoom if zoom >= _MIN_ZOOM else 1.0


def _view_of(whole: View, needed: Bounds, zoom: float) -> View:
    if zoom == 1:
        return whole
    scale, shape = zoom * whole.size[0] / _mean_side(whole.crop), shape_of(whole.crop)
    height, width = shape_of(whole_pixels(needed, shape))
    rows, columns = (
        _SIDE_STEP * round(max(side * scale, _SMALLEST_SIDE) / _SIDE_STEP)
        for side in (height, width)
    )
    size = max(ceil(rows / scale), height), max(ceil(columns / scale), width)
    return View(whole.frame, fitted(needed, size, shape), (rows, columns))
