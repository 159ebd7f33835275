"""The masks of edited objects. They are kept whole, so that what one hides can show again."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace

from deva_ftio.core import binary_masks
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.tracks import Tracks

Masks = Mapping[int, LabelMap]  # by frame, of 0 and 1; a frame without the object is left out


@dataclass(frozen=True, eq=False)
class Layer:
    """Some of an object's masks. Where layers overlap, the one of least depth shows.

    The depth is by default the mean area, since trackers readily take a rider for part of the
    mount, and seldom the mount for part of the rider.
    """

    masks: Masks
    depth: float

    @classmethod
    def of(cls, tracks: Tracks, label: int) -> "Layer":
        masks = {
            frame: binary_masks.mask_of(runs, label)
            for frame, runs in enumerate(tracks.maps)
            if label in runs.labels
        }
        return cls(masks, mean_area(masks))


Layers = tuple[Layer, ...]


def mean_area(masks: Masks) -> float:
    return sum(map(binary_masks.area, masks.values())) / max(1, len(masks))


def divided(layers: Layers, frames: Container[int]) -> tuple[Layers, Layers]:
    """What lies in `frames`, and the rest."""

    def part(is_inside: bool) -> Layers:
        return _changed(
            layers,
            (
                {t: mask for t, mask in layer.masks.items() if (t in frames) == is_inside}
                for layer in layers
            ),
        )

    return part(True), part(False)


def without(layers: Layers, taken: Masks) -> Layers:
    def rest(masks: Masks) -> Masks:
        cut = {t: binary_masks.difference(masks[t], taken[t]) for t in masks.keys() & taken.keys()}
        return {t: mask for t, mask in {**masks, **cut}.items() if mask.labels.any()}

    return _changed(layers, (rest(layer.masks) for layer in layers))


def flattened(layers: Layers) -> Masks:
    masks: dict[int, LabelMap] = {}
    for layer in layers:
        for frame, mask in layer.masks.items():
            masks[frame] = binary_masks.union(masks[frame], mask) if frame in masks else mask
    return masks


def extent(layers: Layers) -> tuple[int, int]:
    """How many frames hold the object, and its pixels in all of them."""
    masks = flattened(layers)
    return len(masks), sum(map(binary_masks.area, masks.values()))


def _changed(layers: Layers, masks: Iterable[Masks]) -> Layers:
    return tuple(replace(layer, masks=new) for layer, new in zip(layers, masks, strict=True) if new)
