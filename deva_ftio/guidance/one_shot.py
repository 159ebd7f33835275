"""One-shot segmentation after OSVOS: tune the parent on drawn frames, then see each frame alone."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from deva_ftio.core.label_map import Mask, Shape
from deva_ftio.core.pictures import Picture, Pictures
from deva_ftio.guidance.backbone import Backbone
from deva_ftio.guidance.caching import fetch_tensors, picture_key
from deva_ftio.guidance.head import balanced, coverage, fit_head, hypercolumns
from deva_ftio.guidance.parent import Parent
from deva_ftio.guidance.settings import OneShotSettings
from deva_ftio.io.cache import Cache

Lesson = Mapping[int, Mask]  # one object's mask on each frame where it was drawn
Logits = NDArray[np.float32]  # positive on the object


@dataclass(frozen=True)
class OneShot:
    backbone: Backbone
    parent: Parent  # on the backbone's device
    settings: OneShotSettings = OneShotSettings()
    cache: Cache = Cache(None)

    @property
    def fingerprint(self) -> tuple[object, ...]:
        return self.backbone.fingerprint, self.parent.digest, self.settings

    @property
    def lessons_at_once(self) -> int:
        """Heads share a frame's features; a fully tuned network shares nothing."""
        return 128 if self.settings.tuning == "head" else 1

    def logits(self, pictures: Pictures, lessons: Sequence[Lesson]) -> Iterator[Logits]:
        """For each frame, a coarse map for each lesson: (lessons, height, width)."""
        heads = [self._fit_head(pictures, lesson) for lesson in lessons]
        if self.settings.tuning == "head":
            weights = torch.stack(heads, dim=1)
            for index in range(len(pictures)):
                maps = self._columns(pictures[index]) @ weights
                yield maps.permute(2, 0, 1).contiguous().cpu().numpy()
        else:
            networks = [
                self._fine_tune(pictures, *pair) for pair in zip(lessons, heads, strict=True)
            ]
            for index in range(len(pictures)):
                picture = pictures[index]
                yield np.stack([network(picture).cpu().numpy() for network in networks])

    def _columns(self, picture: Picture) -> Tensor:
        def side_outputs() -> list[Tensor]:
            stages = self.backbone.stages(picture, self.settings.size)
            return [side.half() for side in self.parent.side_outputs(stages)]

        key = picture_key(picture), self.backbone.fingerprint, self.parent.digest
        sides = fetch_tensors(self.cache, "side-outputs", (key, self.settings.size), side_outputs)
        return hypercolumns([side.to(self.backbone.device) for side in sides])

    def _fit_head(self, pictures: Pictures, lesson: Lesson) -> Tensor:
        columns = torch.cat([self._columns(pictures[index]) for index in lesson])
        one_frame = columns[: len(columns) // len(lesson)]
        covered = torch.cat([coverage(mask, one_frame) for mask in lesson.values()])
        return fit_head(columns.flatten(0, 1), covered.flatten(), self.parent.head)

    def _fine_tune(
        self, pictures: Pictures, lesson: Lesson, head: Tensor
    ) -> Callable[[Picture], Tensor]:
        """Tune a copy of every layer, on each drawn frame and its mirror image in turn."""
        backbone = copy.deepcopy(self.backbone)
        _, *sides = self.parent.tensors()
        parent = Parent.from_tensors([tensor.clone() for tensor in (head, *sides)])
        weights = [*backbone.network.parameters(), *parent.tensors()]
        optimiser = torch.optim.Adam(
            [weight.requires_grad_() for weight in weights], self.settings.learning_rate
        )

        def network(picture: Picture) -> Tensor:
            return parent.logits(backbone.stages(picture, self.settings.size))

        examples = [
            (pictures[index][:, ::direction], mask[:, ::direction])
            for direction in (1, -1)
            for index, mask in lesson.items()
        ]
        for step in range(self.settings.steps):
            picture, mask = examples[step % len(examples)]
            logits = network(picture)
            targets, importance = balanced(coverage(mask, logits))
            functional.binary_cross_entropy_with_logits(
                logits, targets, importance, reduction="sum"
            ).backward()
            optimiser.step()
            optimiser.zero_grad()
        for weight in weights:
            weight.requires_grad_(False)
        return network


def enlarged(logits: Logits, shape: Shape) -> Logits:
    return np.asarray(cv2.resize(logits, shape[::-1], interpolation=cv2.INTER_LINEAR), np.float32)
