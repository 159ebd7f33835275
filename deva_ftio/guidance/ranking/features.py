"""The features of one video that selectors rank by, each computed when it is first needed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from deva_ftio.core.pictures import Picture, Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.one_shot.head import cell_coverage, hypercolumns
from deva_ftio.guidance.one_shot.parent import ParentNetwork
from deva_ftio.guidance.ranking.bubblenets import Indices
from deva_ftio.guidance.ranking.cues import Cues, FrameFeatures
from deva_ftio.guidance.ranking.sharpness import sharpness
from deva_ftio.guidance.tensor_cache import fetch_tensors, picture_key
from deva_ftio.io.cache import Cache
from deva_ftio.networks.backbone import Backbone

_FEATURE_SIZE = 240


@dataclass(frozen=True)
class VideoFeatures:
    pictures: Pictures
    backbone: Backbone
    parent: ParentNetwork  # on the backbone's device
    max_candidates: int
    cache: Cache = Cache(None)
    masks: Tracks | None = None  # of the object, from a tracker; they replace the prediction

    @cached_property
    def candidates(self) -> Indices:
        """The frames that are examined: all, or an even spread of those that show the object."""
        frames = np.arange(len(self.pictures))
        if self.masks is not None and len(frames) > self.max_candidates:
            frames = np.flatnonzero([runs.labels.any() for runs in self.masks.maps])
        return frames[evenly_spaced(len(frames), self.max_candidates)]

    @cached_property
    def pooled(self) -> Tensor:
        """BubbleNets' input: the pooled features of each candidate."""
        return torch.stack([self._pooled(self.pictures[index]) for index in self._progress()])

    @cached_property
    def cues(self) -> Cues:
        return Cues.of([self._frame_features(index) for index in self._progress()])

    def _progress(self) -> Iterable[int]:
        return tqdm(self.candidates.tolist(), unit="frame", leave=False, disable=None)

    def _pooled(self, picture: Picture) -> Tensor:
        key = picture_key(picture), self.backbone.fingerprint
        return fetch_tensors(self.cache, "pooled", key, lambda: [self.backbone.pooled(picture)])[0]

    def _frame_features(self, index: int) -> FrameFeatures:
        picture = self.pictures[index]

        def compute() -> list[Tensor]:
            stages = self.backbone.stages(picture, _FEATURE_SIZE)
            sides = [side.half() for side in self.parent.side_outputs(stages)]
            predicted = torch.sigmoid(hypercolumns(sides) @ self.parent.head)
            return [*sides, stages[-1].mean((0, 1)), torch.tensor(sharpness(picture)), predicted]

        key = picture_key(picture), self.backbone.fingerprint, self.parent.digest
        *sides, global_descriptor, sharp, predicted = fetch_tensors(
            self.cache, "frame-features", key, compute
        )
        foreground = (
            predicted if self.masks is None else cell_coverage(self.masks[index] > 0, predicted)
        )
        return FrameFeatures(sides, global_descriptor, float(sharp), foreground)


def evenly_spaced(length: int, count: int) -> Indices:
    """The middles of `count` equal stretches of `length` frames, or all if they are fewer."""
    count = min(count, length)
    return (2 * np.arange(count) + 1) * length // (2 * count)
