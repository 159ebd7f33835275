"""BubbleNets (Griffin and Corso, CVPR 2019).

A network predicts which of two frames is the better one to annotate, and a bubble sort ranks all
frames with that comparison.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from deva_ftio.guidance.settings import VariantName

Indices = NDArray[np.int64]
Comparison = Callable[[Indices, Indices], NDArray[np.floating[Any]]]  # > 0: the first is better

_WIDTHS = (256, 128, 64, 32)
_LEAK = 0.2
_DROPOUT = 0.2


@dataclass(frozen=True)
class Variant:
    compared: int = 2  # with 1, the network predicts y_i and not y_i − y_j
    references: int = 3
    has_positions: bool = True  # the normalised frame indices I = i / n
    middle_bias: float = 0  # λ: the label loses λ |I − 0.5|

    @property
    def slots(self) -> int:
        return self.compared + self.references


VARIANTS: dict[VariantName, Variant] = {
    "bn0": Variant(),
    "nifi": Variant(has_positions=False),
    "nrf": Variant(references=0),
    "lsp": Variant(compared=1),
    "lf": Variant(middle_bias=0.5),
}


class BubbleNet(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, variant: Variant, features: int) -> None:
        super().__init__()
        self.variant = variant
        appended = variant.slots * variant.has_positions
        self.first = nn.Linear(variant.slots * features + appended, _WIDTHS[0])
        self.hidden = nn.ModuleList(
            nn.Linear(before + appended, after) for before, after in pairwise(_WIDTHS)
        )
        self.last = nn.Linear(_WIDTHS[-1], 1)

    def products(self, features: Tensor, positions: Tensor) -> Tensor:
        """What each frame adds to the first layer from each slot: (frames × slots, width).

        That layer is linear, so it is applied once a frame and not once a comparison.
        """
        if self.variant.has_positions:
            features = torch.cat([features, positions[:, None]], dim=1)
        by_slot = self.first.weight.view(_WIDTHS[0], self.variant.slots, -1).transpose(0, 1)
        return (features @ by_slot.flatten(0, 1).T).view(-1, _WIDTHS[0])

    def forward(self, products: Tensor, positions: Tensor, frames: Tensor) -> Tensor:
        """The prediction f for each row of `frames`: the compared frames, then the references."""
        slots = self.variant.slots
        sums = functional.embedding_bag(frames * slots + torch.arange(slots), products, mode="sum")
        values = functional.leaky_relu(sums + self.first.bias, _LEAK)
        appended = [positions[frames]] if self.variant.has_positions else []
        for layer in self.hidden:
            values = functional.dropout(values, _DROPOUT, self.training)
            values = functional.leaky_relu(layer(torch.cat([values, *appended], dim=1)), _LEAK)
        return self.last(values)[:, 0]


def with_other_frames(
    frames: Indices, count: int, length: int | Indices, random: np.random.Generator
) -> Indices:
    """Append `count` random frames to each row, with no repeat unless the video is too short."""
    for _ in range(count):
        drawn = random.integers(np.maximum(length - frames.shape[1], 1), size=len(frames))
        for taken in np.sort(frames, axis=1).T:
            drawn += drawn >= taken
        frames = np.column_stack([frames, drawn % length])
    return frames


def sort_frames(network: BubbleNet, features: Tensor, *, batch: int = 5, seed: int = 0) -> Indices:
    """The frames, best first. Each comparison sums f over `batch` random sets of references.

    The authors' code draws such a batch too, but reads only its first row.
    """
    count, variant = len(features), network.variant
    random = np.random.default_rng(seed)
    batch = batch if variant.references else 1
    positions = torch.arange(count) / count

    def compare(first: Indices, second: Indices) -> NDArray[np.float32]:
        pairs = np.column_stack([first, second]).repeat(batch, axis=0)
        frames = torch.from_numpy(with_other_frames(pairs, variant.references, count, random))
        if variant.compared == 2:
            gains = network(products, positions, frames)
        else:
            gains = network(products, positions, frames[:, [0, *range(2, frames.shape[1])]])
            gains -= network(products, positions, frames[:, 1:])
        return gains.view(-1, batch).sum(1).numpy()

    with torch.inference_mode():
        products = network.products(features, positions)
        return bubble_sort(count, compare)


def bubble_sort(count: int, compare: Comparison) -> Indices:
    """The items 0 to `count` − 1, best first, after `count` − 1 full passes.

    The passes run at the same time, each two positions behind the one before. That gives the
    result of running them in turn, and batches the (n − 1)² comparisons into 3n calls.
    """
    order = np.arange(count)
    starts = 2 * np.arange(count - 1)
    for tick in range(3 * count - 5):
        positions = tick - starts
        positions = positions[(positions >= 0) & (positions < count - 1)]
        rising = positions[compare(order[positions], order[positions + 1]) > 0]
        order[rising], order[rising + 1] = order[rising + 1], order[rising]
    return order[::-1]
