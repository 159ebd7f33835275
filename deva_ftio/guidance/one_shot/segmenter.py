"""Fine-tune the parent network on annotated frames, then segment each frame on its own."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, Pictures
from deva_ftio.guidance.drawings import AnnotatedMasks
from deva_ftio.guidance.one_shot.head import cell_coverage, class_balanced, fit_head, hypercolumns
from deva_ftio.guidance.one_shot.parent import ParentNetwork
from deva_ftio.guidance.settings import OneShotSettings
from deva_ftio.guidance.tensor_cache import fetch_tensors, picture_key
from deva_ftio.io.cache import Cache
from deva_ftio.networks.backbone import Backbone

Logits = NDArray[np.float32]  # positive on the object


@dataclass(frozen=True)
class OneShotSegmenter:
    backbone: Backbone
    parent: ParentNetwork  # on the backbone's device
    settings: OneShotSettings = OneShotSettings()
    cache: Cache = Cache(None)

    @property
    def fingerprint(self) -> tuple[object, ...]:
        return self.backbone.fingerprint, self.parent.digest, self.settings

    @property
    def batch_size(self) -> int:
        """How many fine-tunings run together. Heads share a frame's features; networks do not."""
        return 128 if self.settings.tuning == "head" else 1

    def logits(
        self,
        pictures: Pictures,
        annotations: Sequence[AnnotatedMasks],
        frames: Sequence[int] | None = None,
    ) -> Iterator[Logits]:
        """For each of `frames`, or for all, a coarse map of shape (annotations, height, width)."""
        frames = range(len(pictures)) if frames is None else frames
        heads = [self._fit_head(pictures, masks) for masks in annotations]
        if self.settings.tuning == "head":
            weights = torch.stack(heads, dim=1)
            for index in frames:
                maps = self._columns(pictures[index]) @ weights
                yield maps.permute(2, 0, 1).contiguous().cpu().numpy()
        else:
            networks = [
                self._fine_tune(pictures, *pair) for pair in zip(annotations, heads, strict=True)
            ]
            for index in frames:
                picture = pictures[index]
                yield np.stack([network(picture).cpu().numpy() for network in networks])

    def _columns(self, picture: Picture) -> Tensor:
        def side_outputs() -> list[Tensor]:
            stages = self.backbone.stages(picture, self.settings.size)
            return [side.half() for side in self.parent.side_outputs(stages)]

        key = picture_key(picture), self.backbone.fingerprint, self.parent.digest
        sides = fetch_tensors(self.cache, "side-outputs", (key, self.settings.size), side_outputs)
        return hypercolumns([side.to(self.backbone.device) for side in sides])

    def _fit_head(self, pictures: Pictures, masks: AnnotatedMasks) -> Tensor:
        columns = torch.cat([self._columns(pictures[index]) for index in masks])
        one_frame = columns[: len(columns) // len(masks)]
        covered = torch.cat([cell_coverage(mask, one_frame) for mask in masks.values()])
        return fit_head(columns.flatten(0, 1), covered.flatten(), self.parent.head)

    def _fine_tune(
        self, pictures: Pictures, masks: AnnotatedMasks, head: Tensor
    ) -> Callable[[Picture], Tensor]:
        """Fine-tune a copy of every layer, on each annotated frame and its mirror image in turn."""
        backbone = copy.deepcopy(self.backbone)
        _, *sides = self.parent.tensors()
        parent = ParentNetwork.from_tensors([tensor.clone() for tensor in (head, *sides)])
        weights = [*backbone.network.parameters(), *parent.tensors()]
        optimiser = torch.optim.Adam(
            [weight.requires_grad_() for weight in weights], self.settings.learning_rate
        )

        def network(picture: Picture) -> Tensor:
            return parent.logits(backbone.stages(picture, self.settings.size))

        examples = [
            (pictures[index][:, ::direction], mask[:, ::direction])
            for direction in (1, -1)
            for index, mask in masks.items()
        ]
        for step in range(self.settings.steps):
            picture, mask = examples[step % len(examples)]
            logits = network(picture)
            targets, importance = class_balanced(cell_coverage(mask, logits))
            functional.binary_cross_entropy_with_logits(
                logits, targets, importance, reduction="sum"
            ).backward()
            optimiser.step()
            optimiser.zero_grad()
        for weight in weights:
            weight.requires_grad_(False)
        return network


def upsampled(logits: Logits, shape: Shape) -> Logits:
    return np.asarray(cv2.resize(logits, shape[::-1], interpolation=cv2.INTER_LINEAR), np.float32)
