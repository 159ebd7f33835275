"""SAM 2's memory of an object: how a frame is written to it, and how the next one reads it."""

from collections import deque
from collections.abc import Sequence
from math import log
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d
from torch.nn.utils.rnn import pad_sequence
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

from deva_ftio.networks.sam2.attention import attend
from deva_ftio.networks.sam2.bounds import PixelBounds
from deva_ftio.networks.sam2.encoder import as_cells, as_maps
from deva_ftio.networks.sam2.model import CELL, Features, Model, cut

_RECENT_POINTERS = 15
_FEW_CELLS = 256  # a CPU remembers a larger window in less detail
_FINE_SHARE = 0.2
_POSITION_WEIGHT = 0.1  # SAM 2's, for the current frame's position encoding


class Tokens(NamedTuple):
    """Part of a memory. Each tensor has a row for each token."""

    values: Tensor
    keys: Tensor  # the values plus their position encodings
    rotary: Tensor
    bias: Tensor  # the logarithm of the number of cells that the token stands for


class Entry(NamedTuple):
    """One frame in an object's memory."""

    tokens: Tokens
    pointer: Tensor  # (256,)


class MemoryBank:
    """An object's prompted frames, and its most recent ones, oldest first."""

    def __init__(self, recent_frames: int) -> None:
        self.prompted: list[Entry] = []
        self._recent: deque[Tokens] = deque(maxlen=recent_frames)
        self._pointers: deque[Tensor] = deque(maxlen=_RECENT_POINTERS)

    def append(self, entry: Entry) -> None:
        self._recent.append(entry.tokens)
        self._pointers.append(entry.pointer)

    def tokens(self, model: Model) -> Tokens:
        # Entry k encodes "k + 1 frames ago", and the last stands for a prompted frame.
        times = model.layers.memory_temporal_positional_encoding[:, 0].to(model.dtype)
        frames = [(entry.tokens, times[-1]) for entry in self.prompted]
        frames += zip(reversed(self._recent), times, strict=False)
        parts = [tokens._replace(keys=tokens.keys + time) for tokens, time in frames]
        parts.append(self._pointer_tokens(model, parts[0]))
        return Tokens(*(torch.cat(tensors) for tensors in zip(*parts, strict=True)))

    def _pointer_tokens(self, model: Model, like: Tokens) -> Tokens:
        """A pointer is cut into several tokens, which have a time but no place."""
        count = len(self._pointers)
        pointers = torch.stack([*(entry.pointer for entry in self.prompted), *self._pointers])
        ages = model.tensor([count + 1] * len(self.prompted) + list(range(count, 0, -1)))
        times = model.layers.temporal_positional_encoding_projection_layer(
            get_1d_sine_pe(ages / _RECENT_POINTERS, pointers.shape[1]).to(model.dtype)
        )
        pieces = pointers.unflatten(1, (-1, like.values.shape[1]))
        values, keys = (
            one.flatten(0, 1).to(model.dtype) for one in (pieces, pieces + times[:, None])
        )
        unrotated = model.tensor([1, 0]).expand(len(values), *like.rotary.shape[1:])
        return Tokens(values, keys, unrotated, values.new_zeros(len(values)))


def memorise(
    model: Model, features: Features, windows: Sequence[PixelBounds], masks: Tensor
) -> list[Tokens]:
    """The memory encoder. `masks` go from 0 to 1, and cover the windows at the input's size."""
    config, encoder = model.layers.config, model.layers.memory_encoder
    scaled = masks * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
    maps = encoder.feature_projection(as_maps(cut(features.embedding, windows)))
    maps = maps + encoder.mask_downsampler(as_maps(scaled[..., None].to(model.dtype)))
    values = as_cells(encoder.projection(encoder.memory_fuser(maps)))
    keys = values + cut(features.positions.memory, windows)
    rotary, bias = cut(features.positions.rotary, windows), values.new_zeros(values.shape[:3])
    grids = map(Tokens, values, keys, rotary, bias)
    if model.device.type == "cpu" and bias[0].numel() > _FEW_CELLS:
        return list(map(_pooled_off_the_outline, grids, masks))
    return [Tokens(*(part.flatten(0, 1) for part in grid)) for grid in grids]


def _pooled_off_the_outline(grid: Tokens, mask: Tensor) -> Tokens:
    """One token for each block of 2×2 cells, but for the blocks where `mask` varies most.

    Pooling is from Xiong et al., Efficient Track Anything (2024), who pool all blocks.
    """
    shares = avg_pool2d(mask[None], 2 * CELL).flatten()
    order = (shares - 0.5).abs().argsort(stable=True)
    fine, coarse = order.tensor_split([int(len(order) * _FINE_SHARE)])
    blocks = Tokens(*map(_blocks, grid))
    kept = (part[fine].flatten(0, 1) for part in blocks)
    pooled = Tokens(*(part[coarse].mean(1) for part in blocks))
    pooled = pooled._replace(bias=pooled.bias + log(4))
    return Tokens(*map(torch.cat, zip(kept, pooled, strict=True)))


def _blocks(cells: Tensor) -> Tensor:
    """(rows, columns, ...) as (blocks, 4, ...)."""
    tiles = cells.unflatten(1, (-1, 2)).unflatten(0, (-1, 2)).transpose(1, 2)
    return tiles.flatten(2, 3).flatten(0, 1)


def absence(model: Model, tokens: Tokens) -> Entry:
    """The entry for a frame that does not show the object."""
    hidden = model.layers.occlusion_spatial_embedding_parameter.to(model.dtype)
    marked = tokens._replace(values=tokens.values + hidden, keys=tokens.keys + hidden)
    return Entry(marked, model.layers.no_object_pointer[0])


def recall(
    model: Model, features: Features, windows: Sequence[PixelBounds], banks: Sequence[MemoryBank]
) -> Tensor:
    """Memory attention: each window's embedding, conditioned on that object's memory."""
    memory = _stacked([bank.tokens(model) for bank in banks])
    positions, attention = features.positions, model.layers.memory_attention
    grid = cut(features.embedding, windows) + _POSITION_WEIGHT * cut(positions.image, windows)
    cells, rotary = (
        grid.flatten(1, 2)[:, None],
        cut(positions.rotary, windows).flatten(1, 2)[:, None],
    )
    for layer in attention.layers:
        cells = cells + _attend_to_itself(layer.self_attn, layer.layer_norm1(cells), rotary)
        cross = layer.cross_attn_image
        queries = _rotated(cross.q_proj(layer.layer_norm2(cells)), rotary)
        keys = _rotated(cross.k_proj(memory.keys), memory.rotary)
        # The weights sum to 1, so the values can be projected afterwards, and stay 64 wide here.
        read = attend(queries, keys, memory.values, memory.bias[:, None])
        cells = cells + cross.o_proj(cross.v_proj(read))
        cells = cells + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(cells))))
    recalled: Tensor = attention.layer_norm(cells)
    return recalled.view(grid.shape)


def _stacked(memories: list[Tokens]) -> Tokens:
    """A batch with one head. No attention goes to the padding."""
    columns = zip(zip(*memories, strict=True), (0, 0, 0, -torch.inf), strict=True)
    return Tokens(*(pad_sequence(list(parts), True, fill)[:, None] for parts, fill in columns))


def _attend_to_itself(layer: Any, cells: Tensor, rotary: Tensor) -> Tensor:
    queries, keys = _rotated(layer.q_proj(cells), rotary), _rotated(layer.k_proj(cells), rotary)
    attended: Tensor = layer.o_proj(attend(queries, keys, layer.v_proj(cells)))
    return attended


def _rotated(tokens: Tensor, rotary: Tensor) -> Tensor:
    pairs = torch.view_as_complex(tokens.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * torch.view_as_complex(rotary)).flatten(-2).to(tokens.dtype)
