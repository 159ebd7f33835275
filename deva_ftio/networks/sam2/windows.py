"""The cells of a view's grid on which an object is decoded, so that cost follows its size."""

from collections.abc import Sequence

from deva_ftio.core.label_map import Shape
from deva_ftio.networks.sam2.bounds import (
    Bounds,
    PixelBounds,
    bounds_of,
    fitted,
    grown,
    located,
    placed,
    shape_of,
    union,
    whole_pixels,
)
from deva_ftio.networks.sam2.model import CELL
from deva_ftio.networks.sam2.views import View

_MARGIN = 3  # cells around the box
_MARGIN_SHARE = 0.15  # of its width and height
_SIDE_STEP = 4  # few sizes, since a CPU compiles its kernels for each
_EDGE = 0.5  # cells


def grid_of(view: View) -> Shape:
    return view.size[0] // CELL, view.size[1] // CELL


def windows_around(view: View, boxes: Sequence[Bounds | None]) -> list[PixelBounds]:
    """Windows of one size, for a batch. Without a box, the whole grid is searched."""
    grid = grid_of(view)
    needed = [
        whole_pixels(grown(located(box, view.crop, grid), _MARGIN, _MARGIN_SHARE), grid)
        if box
        else bounds_of(grid)
        for box in boxes
    ]
    rows, columns = (
        -(-max(1, *sides) // _SIDE_STEP) * _SIDE_STEP
        for sides in zip(*map(shape_of, needed), strict=True)
    )
    return [fitted(one, (rows, columns), grid) for one in needed]


def covered_by(view: View, window: PixelBounds) -> Bounds:
    """The part of the picture under a window."""
    return placed(window, grid_of(view), view.crop)


def is_cut_off(box: Bounds, view: View, window: PixelBounds, shape: Shape) -> bool:
    """Whether `box` reaches an edge of the window that is not also the picture's."""
    reach = placed(grown(located(box, view.crop, grid_of(view)), _EDGE), grid_of(view), view.crop)
    seen = whole_pixels(covered_by(view, window), shape)
    return union([whole_pixels(reach, shape), seen]) != seen
