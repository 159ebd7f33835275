"""Cues to how good a frame is to annotate, which need no annotation.

A segmenter that is fine-tuned on one frame finds what looks like the object in that frame. So the
frame to annotate is the one whose foreground resembles the foreground of all the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from deva_ftio.guidance.one_shot.head import hypercolumns
from deva_ftio.guidance.ranking.sharpness import is_blurred

Values = NDArray[np.float64]  # by frame

_QUERIES = 2048
_MAX_KEYS = 400  # the grid cells of a frame's foreground that queries are matched with
_EPSILON = 1e-6


class FrameFeatures(NamedTuple):
    """The features of one frame, at a low resolution."""

    sides: list[Tensor]  # the parent's side outputs
    global_descriptor: Tensor  # the mean of the backbone's last stage
    sharpness: float
    foreground: Tensor  # (height, width), from 0 to 1: predicted, or from a known mask


@dataclass(frozen=True)
class Cues:
    # [frame, query]: a query is a grid cell on the foreground of any frame, and this is its
    # cosine similarity to the nearest cell on this frame's foreground
    similarities: NDArray[np.float32]
    typicality: Values  # the similarity of the global descriptor to the video's mean
    sharpness: Values
    size: Values  # the foreground's proportion of the frame
    visibility: Values  # the proportion of the foreground that is clear of the frame's edge

    @classmethod
    def of(cls, frames: Sequence[FrameFeatures]) -> "Cues":
        descriptors = functional.normalize(
            torch.stack([one.global_descriptor for one in frames]).double(), dim=1
        )
        foregrounds = torch.stack([one.foreground for one in frames]).double()
        inner = foregrounds[:, 1:-1, 1:-1].sum((1, 2))
        return cls(
            _similarities(frames).numpy(),
            (descriptors @ descriptors.mean(0)).numpy(),
            np.array([one.sharpness for one in frames]),
            foregrounds.mean((1, 2)).numpy(),
            (inner / foregrounds.sum((1, 2)).clamp(min=_EPSILON)).numpy(),
        )

    @property
    def coverage(self) -> Values:
        return self.similarities.mean(axis=1, dtype=np.float64)

    @property
    def defects(self) -> NDArray[np.int64]:
        """0 for a frame that is fit to annotate, 1 if it is blurred, more without the object."""
        return is_blurred(self.sharpness) + 2 * (self.size == 0)

    def table(self) -> NDArray[np.float64]:
        """[frame, cue]: what the blend weighs, each cue standardised within the video."""
        centrality = -abs(np.linspace(-1, 1, len(self.size)))
        cues = self.coverage, self.typicality, self.sharpness, np.sqrt(self.size), self.visibility
        return standardised(np.array([*cues, centrality])).T


def standardised(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / (centred.std(axis=1, keepdims=True) + _EPSILON)


def _similarities(frames: Sequence[FrameFeatures]) -> Tensor:
    queries = _queries(frames)
    rows = []
    for frame in frames:
        confidence, cells = frame.foreground.flatten().sort(descending=True, stable=True)
        keys = cells[confidence >= confidence[0] / 2][:_MAX_KEYS]
        rows.append((queries @ _unit_columns(frame)[keys].T).amax(1))
    return torch.stack(rows)


def _queries(frames: Sequence[FrameFeatures]) -> Tensor:
    """Grid cells sampled evenly from the video's foreground, equally many from each frame."""
    weights = torch.stack([one.foreground.flatten() for one in frames]).double().square()
    totals = functional.normalize(weights, p=1, dim=1).flatten().cumsum(0)
    chosen = torch.searchsorted(totals, (torch.arange(_QUERIES) + 0.5) / _QUERIES * totals[-1])
    owners, cells = chosen // weights.shape[1], chosen % weights.shape[1]
    return torch.cat([_unit_columns(one)[cells[owners == i]] for i, one in enumerate(frames)])


def _unit_columns(frame: FrameFeatures) -> Tensor:
    return functional.normalize(hypercolumns(frame.sides).flatten(0, 1)[:, :-1], dim=1)
