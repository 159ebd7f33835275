"""From the layers of edited objects to one label map a frame."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deva_ftio.core import binary_masks
from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.edits.state import State

_ALL_IDS = np.arange(MAX_OBJECTS + 1, dtype=np.uint8)


class _Stroke(NamedTuple):
    depth: float
    id: int
    mask: LabelMap


class Painter:
    """Paints over the automatic result, and only the frames that differ from the last time."""

    def __init__(self, automatic: Tracks) -> None:
        self._automatic = automatic
        self._painted: dict[int, tuple[object, LabelMap]] = {}

    def paint(self, state: State) -> list[LabelMap]:
        table, depths = self._unedited(state)
        strokes = _strokes(state)
        return [
            self._frame(frame, table, depths, strokes[frame])
            for frame in range(len(self._automatic))
        ]

    def _unedited(self, state: State) -> tuple[Labels, NDArray[np.float64]]:
        """By automatic id the id to show its pixels with, and by that id their depth."""
        tracks = self._automatic
        table, depths = np.zeros(tracks.count + 1, np.uint8), np.full(MAX_OBJECTS + 1, np.inf)
        for label, old in state.automatic_ids.items():
            if label in state.ids and label not in state.layers:
                table[old] = state.ids[label]
                depths[table[old]] = tracks.volumes[old] / tracks.appearances[old]
        return table, depths

    def _frame(
        self, frame: int, table: Labels, depths: NDArray[np.float64], strokes: list[_Stroke]
    ) -> LabelMap:
        runs = self._automatic.maps[frame]
        present = runs.regions.labels
        if not strokes and np.array_equal(table[present], present):
            return runs
        ids = table[present]
        recipe = ids.tobytes(), depths[ids].tobytes(), strokes
        known, painted = self._painted.get(frame, (None, runs))
        if known != recipe:
            painted = _painted(runs.relabel(table), depths, strokes)
            self._painted[frame] = recipe, painted
        return painted


def _strokes(state: State) -> dict[int, list[_Stroke]]:
    """By frame, from back to front."""
    layers = [
        (layer, state.ids[label])
        for label in sorted(state.layers.keys() & state.ids.keys())
        for layer in state.layers[label]
    ]
    strokes = defaultdict(list)
    for layer, id_ in sorted(layers, key=lambda pair: -pair[0].depth):
        for frame, mask in layer.masks.items():
            strokes[frame].append(_Stroke(layer.depth, id_, mask))
    return strokes


def _painted(runs: LabelMap, depths: NDArray[np.float64], strokes: list[_Stroke]) -> LabelMap:
    for depth, id_, mask in strokes:
        runs, inside = binary_masks.aligned(runs, mask)
        runs.labels[(inside > 0) & (depths[runs.labels] >= depth)] = id_
    return runs.relabel(_ALL_IDS)
