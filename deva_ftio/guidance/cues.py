"""What can be told of each frame before anything is drawn.

A segmenter that is taught on one frame finds again what looks like the object in that frame. So
the frame to draw is the one whose foreground resembles the foreground of all the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from deva_ftio.guidance.head import hypercolumns
from deva_ftio.guidance.sharpness import is_blurred

Values = NDArray[np.float64]  # by frame

_PROBES = 2048
_MOST_PLACES = 400  # of one frame's foreground, to match with
_EPSILON = 1e-6


class Glance(NamedTuple):
    """One frame, seen at a small size."""

    sides: list[Tensor]  # the parent's side outputs
    gist: Tensor  # the mean of the backbone's last stage
    sharpness: float
    foreground: Tensor  # (height, width), from 0 to 1: the parent's guess, or a known mask


@dataclass(frozen=True)
class Cues:
    # [frame, probe]: how like a probe, a place on the foreground of any frame, is the most
    # similar place on this frame's foreground
    matches: NDArray[np.float32]
    typicality: Values  # the likeness of the whole frame to the video's mean
    sharpness: Values
    size: Values  # the foreground's share of the frame
    visibility: Values  # the share of the foreground that is clear of the frame's edge

    @classmethod
    def of(cls, glances: Sequence[Glance]) -> "Cues":
        gists = functional.normalize(torch.stack([one.gist for one in glances]).double(), dim=1)
        foregrounds = torch.stack([one.foreground for one in glances]).double()
        inner = foregrounds[:, 1:-1, 1:-1].sum((1, 2))
        return cls(
            _matches(glances).numpy(),
            (gists @ gists.mean(0)).numpy(),
            np.array([one.sharpness for one in glances]),
            foregrounds.mean((1, 2)).numpy(),
            (inner / foregrounds.sum((1, 2)).clamp(min=_EPSILON)).numpy(),
        )

    @property
    def coverage(self) -> Values:
        return self.matches.mean(axis=1, dtype=np.float64)

    @property
    def flaws(self) -> NDArray[np.int64]:
        """0 for a frame that is fit to draw on, 1 if it is blurred, more without the object."""
        return is_blurred(self.sharpness) + 2 * (self.size == 0)

    def table(self) -> NDArray[np.float64]:
        """[frame, cue]: what the blend weighs, each cue standardised within the video."""
        centrality = -abs(np.linspace(-1, 1, len(self.size)))
        cues = self.coverage, self.typicality, self.sharpness, np.sqrt(self.size), self.visibility
        return standardised(np.array([*cues, centrality])).T


def standardised(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / (centred.std(axis=1, keepdims=True) + _EPSILON)


def _matches(glances: Sequence[Glance]) -> Tensor:
    probes = _probes(glances)
    rows = []
    for glance in glances:
        sureness, places = glance.foreground.flatten().sort(descending=True, stable=True)
        own = places[sureness >= sureness[0] / 2][:_MOST_PLACES]
        rows.append((probes @ _unit_columns(glance)[own].T).amax(1))
    return torch.stack(rows)


def _probes(glances: Sequence[Glance]) -> Tensor:
    """Places at even steps through the video's foreground. All frames count alike."""
    weights = torch.stack([one.foreground.flatten() for one in glances]).double().square()
    totals = functional.normalize(weights, p=1, dim=1).flatten().cumsum(0)
    chosen = torch.searchsorted(totals, (torch.arange(_PROBES) + 0.5) / _PROBES * totals[-1])
    frames, places = chosen // weights.shape[1], chosen % weights.shape[1]
    return torch.cat([_unit_columns(one)[places[frames == i]] for i, one in enumerate(glances)])


def _unit_columns(glance: Glance) -> Tensor:
    return functional.normalize(hypercolumns(glance.sides).flatten(0, 1)[:, :-1], dim=1)
