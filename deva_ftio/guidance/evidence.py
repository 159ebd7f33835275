"""All that the selectors may ask of one video, computed when first asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from deva_ftio.core.pictures import Picture, Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.backbone import Backbone
from deva_ftio.guidance.bubble_sort import Indices
from deva_ftio.guidance.caching import fetch_tensors, picture_key
from deva_ftio.guidance.cues import Cues, Glance
from deva_ftio.guidance.head import coverage, hypercolumns
from deva_ftio.guidance.parent import Parent
from deva_ftio.guidance.sharpness import sharpness
from deva_ftio.io.cache import Cache

_GLANCE_SIZE = 240


@dataclass(frozen=True)
class Evidence:
    pictures: Pictures
    backbone: Backbone
    parent: Parent  # on the backbone's device
    most_candidates: int
    cache: Cache = Cache(None)
    masks: Tracks | None = None  # of the object, from a tracker; they replace the parent's guess

    @cached_property
    def candidates(self) -> Indices:
        """The frames that are looked at: all, or an even spread of those that show the object."""
        frames = np.arange(len(self.pictures))
        if self.masks is not None and len(frames) > self.most_candidates:
            frames = np.flatnonzero([runs.labels.any() for runs in self.masks.maps])
        return frames[evenly_spaced(len(frames), self.most_candidates)]

    @cached_property
    def features(self) -> Tensor:
        """What BubbleNets sees of each candidate."""
        return torch.stack([self._pooled(self.pictures[index]) for index in self._progress()])

    @cached_property
    def cues(self) -> Cues:
        return Cues.of([self._glance(index) for index in self._progress()])

    def _progress(self) -> Iterable[int]:
        return tqdm(self.candidates.tolist(), unit="frame", leave=False, disable=None)

    def _pooled(self, picture: Picture) -> Tensor:
        key = picture_key(picture), self.backbone.fingerprint
        return fetch_tensors(self.cache, "pooled", key, lambda: [self.backbone.pooled(picture)])[0]

    def _glance(self, index: int) -> Glance:
        picture = self.pictures[index]

        def look() -> list[Tensor]:
            stages = self.backbone.stages(picture, _GLANCE_SIZE)
            sides = [side.half() for side in self.parent.side_outputs(stages)]
            guess = torch.sigmoid(hypercolumns(sides) @ self.parent.head)
            return [*sides, stages[-1].mean((0, 1)), torch.tensor(sharpness(picture)), guess]

        key = picture_key(picture), self.backbone.fingerprint, self.parent.digest
        *sides, gist, sharp, guess = fetch_tensors(self.cache, "glances", key, look)
        foreground = guess if self.masks is None else coverage(self.masks[index] > 0, guess)
        return Glance(sides, gist, float(sharp), foreground)


def evenly_spaced(length: int, count: int) -> Indices:
    """The middles of `count` equal stretches of `length` frames, or all if they are fewer."""
    count = min(count, length)
    return (2 * np.arange(count) + 1) * length // (2 * count)
