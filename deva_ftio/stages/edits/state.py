"""The objects of a video part of the way through its edits: their names, ids and masks."""

from copy import copy
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import count
from typing import Any

from msgspec import structs

from deva_ftio.core import binary_masks
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.edits.layers import Layer, Layers, extent
from deva_ftio.stages.outcome import Outcome


class State:
    """Objects go by their labels. One that no edit has changed has no layers of its own."""

    def __init__(self, proposals: Tracks, automatic: Outcome) -> None:
        self.proposals, self.automatic, self.names = proposals, automatic, automatic.names
        appearances = automatic.tracks.appearances
        self.automatic_ids = {
            label: id_
            for label, id_ in automatic.ids.items()
            if id_ < len(appearances) and appearances[id_]
        }
        self.ids = dict(self.automatic_ids)  # of the objects in the result
        self.layers: dict[int, Layers] = {}
        self.info: dict[int, ObjectInfo] = {}
        self.reasons = dict(automatic.reasons)
        self.joins = {join.part: join for join in automatic.joins}
        self.split_from: dict[int, int] = {}
        self.prompted: dict[int, frozenset[int]] = {}  # the frames of its add and fixes
        self.findings = automatic.findings
        self.added = 0
        self.prompts = 0
        self.extent = lru_cache(2 * MAX_OBJECTS)(extent)  # copies of the state share it

    def copy(self) -> "State":
        state = copy(self)
        state.ids, state.layers, state.info = dict(self.ids), dict(self.layers), dict(self.info)
        state.reasons, state.joins = dict(self.reasons), dict(self.joins)
        state.split_from, state.prompted = dict(self.split_from), dict(self.prompted)
        return state

    def label_of(self, name: str) -> int:
        """The label of a proposal or an added object, even if it is now part of another."""
        return self.names.existing(name, self.added)

    def object_named(self, name: str) -> int:
        label = self.label_of(name)
        if label in self.joins:
            whole = self.names.of(self.whole_of(label))
            raise FtioError(f"{name} is part of {whole}; name {whole}, or detach {name} first.")
        return label

    def kept_object_named(self, name: str) -> int:
        label = self.object_named(name)
        if label not in self.ids:
            raise FtioError(f"{name} is not in the result; put `keep: {name}` before this edit.")
        return label

    def whole_of(self, label: int) -> int:
        while label in self.joins:
            label = self.joins[label].whole
        return label

    def layers_of(self, label: int) -> Layers:
        return self.layers[label] if label in self.layers else (Layer.of(*self._origin(label)),)

    def mask_of(self, label: int, frame: int) -> LabelMap:
        if label in self.layers:
            masks = (layer.masks[frame] for layer in self.layers[label] if frame in layer.masks)
            return reduce(binary_masks.union, masks, binary_masks.empty(self.proposals.shape))
        tracks, own_label = self._origin(label)
        return binary_masks.mask_of(tracks.maps[frame], own_label)

    def info_of(self, label: int) -> ObjectInfo:
        if label in self.info:
            return self.info[label]
        tracks, own_label = self._origin(label)
        return tracks.info.get(own_label) or self.automatic.candidates.info_of(label)

    def change_info(self, label: int, **changes: Any) -> None:
        self.info[label] = structs.replace(self.info_of(label), **changes)

    def new_label(self) -> int:
        self.added += 1
        return self.names.proposal_count + self.added

    def show(self, label: int, reason: str) -> None:
        """Put an object in the result, under the id that the method gave it if that is free."""
        self.reasons[label] = reason
        if label in self.ids:
            return
        if len(self.ids) >= MAX_OBJECTS:
            raise FtioError(f"a result holds at most {MAX_OBJECTS} objects; drop one first.")
        if label not in self.automatic_ids:
            self.layers[label] = self.layers_of(label)
        taken = set(self.ids.values())
        lowest_free = next(id_ for id_ in count(1) if id_ not in taken)
        former = self.automatic_ids.get(label, lowest_free)
        self.ids[label] = lowest_free if former in taken else former

    def move_findings(self, label: int, frames: range, target: int) -> None:
        """Give an object's flags in `frames` to the object `target`; 0 forgets them."""
        findings = (
            replace(one, label=target) if one.label == label and one.frame in frames else one
            for one in self.findings
        )
        self.findings = tuple(one for one in findings if one.label)

    def _origin(self, label: int) -> tuple[Tracks, int]:
        if label in self.automatic_ids:
            return self.automatic.tracks, self.automatic_ids[label]
        return self.automatic.candidates, label
