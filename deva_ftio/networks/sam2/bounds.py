"""Rectangles whose edges need not lie between pixels, and the grids that cover them."""

from collections.abc import Iterable
from math import ceil, floor

from deva_ftio.core.label_map import Shape

Bounds = tuple[float, float, float, float]  # left, top, right, bottom; the last two exclusive
PixelBounds = tuple[int, int, int, int]

_ROUNDING = 1e-6


def bounds_of(shape: Shape) -> PixelBounds:
    return 0, 0, shape[1], shape[0]


def area_of(bounds: Bounds) -> float:
    return (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])


def intersects(one: Bounds, other: Bounds) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def union(all_bounds: Iterable[Bounds]) -> Bounds:
    lefts, tops, rights, bottoms = zip(*all_bounds, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def joint_box(boxes: Iterable[Bounds | None]) -> Bounds | None:
    """The union of those that are not None."""
    known = [box for box in boxes if box]
    return union(known) if known else None


def grown(bounds: Bounds, margin: float, share: float = 0.0) -> Bounds:
    """With `margin` and a `share` of its own width or height added at each edge."""
    left, top, right, bottom = bounds
    across, down = margin + share * (right - left), margin + share * (bottom - top)
    return left - across, top - down, right + across, bottom + down


def placed(cells: Bounds, grid: Shape, covered: Bounds) -> Bounds:
    """Where `cells` of a `grid` lie, if the whole grid lies on `covered`."""
    left, top, right, bottom = covered
    x, y = (right - left) / grid[1], (bottom - top) / grid[0]
    return left + cells[0] * x, top + cells[1] * y, left + cells[2] * x, top + cells[3] * y


def located(bounds: Bounds, covered: Bounds, grid: Shape) -> Bounds:
    """The inverse of `placed`: `bounds` in the cells of the grid."""
    left, top, right, bottom = covered
    x, y = grid[1] / (right - left), grid[0] / (bottom - top)
    return (
        (bounds[0] - left) * x,
        (bounds[1] - top) * y,
        (bounds[2] - left) * x,
        (bounds[3] - top) * y,
    )


def whole_pixels(bounds: Bounds, shape: Shape) -> PixelBounds:
    """The pixels of an array of `shape` that `bounds` touches."""
    left, top, right, bottom = grown(bounds, -_ROUNDING)
    return (
        max(floor(left), 0),
        max(floor(top), 0),
        min(ceil(right), shape[1]),
        min(ceil(bottom), shape[0]),
    )


def fitted(bounds: Bounds, size: Shape, shape: Shape) -> PixelBounds:
    """A rectangle of `size`, as near the centre of `bounds` as an array of `shape` allows."""
    height, width = min(size[0], shape[0]), min(size[1], shape[1])
    left = min(max(round((bounds[0] + bounds[2] - width) / 2), 0), shape[1] - width)
    top = min(max(round((bounds[1] + bounds[3] - height) / 2), 0), shape[0] - height)
    return left, top, left + width, top + height


def shape_of(bounds: PixelBounds) -> Shape:
    return bounds[3] - bounds[1], bounds[2] - bounds[0]


def slices_of(bounds: PixelBounds) -> tuple[slice, slice]:
    return slice(bounds[1], bounds[3]), slice(bounds[0], bounds[2])
