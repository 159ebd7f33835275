"""The parent network: foreground against background, before any frame of the video is drawn.

As in OSVOS, each stage of a backbone has a thin side output, and one linear
layer fuses them. Here the side layers are principal components, so training takes seconds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from deva_ftio.core.digests import digest_of
from deva_ftio.core.label_map import Mask
from deva_ftio.core.pictures import Picture
from deva_ftio.guidance.one_shot.head import cell_coverage, fit_head, hypercolumns
from deva_ftio.guidance.pca import PCA
from deva_ftio.networks.backbone import STAGE_CHANNELS, Backbone, Stages

SIDE_CHANNELS = (32, 96, 192, 64)

_CELLS_PER_FRAME = 400


@dataclass(frozen=True)
class ParentNetwork:
    sides: tuple[PCA, ...]
    head: Tensor

    @classmethod
    def from_tensors(cls, tensors: Sequence[Tensor]) -> "ParentNetwork":
        head, *sides = (tensor.float() for tensor in tensors)
        return cls(tuple(map(PCA, sides[::2], sides[1::2])), head)

    def tensors(self) -> list[Tensor]:
        return [self.head, *(part for side in self.sides for part in (side.mean, side.axes))]

    def to(self, device: torch.device) -> "ParentNetwork":
        return self.from_tensors([tensor.to(device) for tensor in self.tensors()])

    @cached_property
    def digest(self) -> str:
        return digest_of(*(tensor.cpu().numpy().tobytes() for tensor in self.tensors()))

    def side_outputs(self, stages: Stages) -> list[Tensor]:
        return [side(stage) for side, stage in zip(self.sides, stages, strict=True)]

    def logits(self, stages: Stages) -> Tensor:
        return hypercolumns(self.side_outputs(stages)) @ self.head


def sample_cells(backbone: Backbone, picture: Picture, foreground: Mask, size: int) -> Tensor:
    """Random grid cells of a frame, a row each: the backbone's features, then the truth."""
    columns = hypercolumns(backbone.stages(picture, size))
    columns[..., -1] = cell_coverage(foreground, columns)
    rows = columns.flatten(0, 1)
    order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))
    return rows[order[:_CELLS_PER_FRAME]]


def train_parent(samples: Iterable[Tensor]) -> ParentNetwork:
    """Learn from the `sample_cells` of annotated frames."""
    *stages, covered = torch.cat(list(samples)).float().split([*STAGE_CHANNELS, 1], dim=1)
    sides = tuple(map(PCA.fit, stages, SIDE_CHANNELS))
    outputs = [side(stage)[None] for side, stage in zip(sides, stages, strict=True)]
    columns = hypercolumns(outputs)[0]
    return ParentNetwork(sides, fit_head(columns, covered[:, 0], torch.zeros_like(columns[0])))
