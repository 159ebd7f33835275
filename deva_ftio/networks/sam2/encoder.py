"""SAM 2's image encoder, Hiera with its neck, on pictures of any shape.

It runs transformers' layers, and leaves out work whose result is never used: attention weights that
are computed twice, the projection of padding, and position encodings made anew for each picture.
"""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import interpolate, max_pool2d

from deva_ftio.networks.sam2.attention import attend


def encode(model: Any, pixels: Tensor) -> list[Tensor]:
    """Features at strides 4, 8 and 16, each (height, width, channels), as the decoder takes them.

    `pixels` is (height, width, 3), with sides that are multiples of 32.
    """
    backbone, decoder = model.vision_encoder.backbone, model.mask_decoder
    tokens = backbone.patch_embed(as_maps(pixels[None]))[0]
    tokens = tokens + _positions(backbone, tokens.shape[:2])
    stages = []
    for index, block in enumerate(backbone.blocks):
        tokens = _block(block, tokens)
        if index in backbone.stage_ends:
            stages.append(as_maps(tokens[None]))
    laterals = model.vision_encoder.neck.convs[::-1]
    fine, middle, coarse, top = (conv(maps) for conv, maps in zip(laterals, stages, strict=True))
    levels = decoder.conv_s0(fine), decoder.conv_s1(middle), coarse + interpolate(top, None, 2.0)
    return [as_cells(level)[0] for level in levels]


def as_maps(cells: Tensor) -> Tensor:
    """(batch, height, width, channels) seen as convolutions take it."""
    return cells.permute(0, 3, 1, 2)


def as_cells(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1)


@lru_cache(maxsize=8)
def _positions(backbone: Any, grid: torch.Size) -> Tensor:
    positions: Tensor = backbone._get_pos_embed(grid)[0]
    return positions.contiguous()


def _block(block: Any, tokens: Tensor) -> Tensor:
    normed = block.layer_norm1(tokens)
    if block.query_stride:
        tokens = _pooled(block.proj(normed))
    tokens = block.attn.proj(_attend(block, normed)).add_(tokens)
    result: Tensor = block.mlp(block.layer_norm2(tokens)).add_(tokens)
    return result


def _attend(block: Any, tokens: Tensor) -> Tensor:
    """Attention within each window. A block that begins a stage halves the grid."""
    layer, (height, width, _) = block.attn, tokens.shape
    window = (block.window_size,) * 2 if block.window_size else (height, width)
    queries, pairs = layer.qkv(tokens).tensor_split([layer.dim_out], -1)
    # Hiera pads its input with zeros, and attends to them. Their projection is the bias.
    padding = layer.qkv.bias[layer.dim_out :]
    keys, values = _windows(pairs, window, padding).chunk(2, -1)
    if block.query_stride:
        queries, window = _pooled(queries), (window[0] // 2, window[1] // 2)
    height, width, channels = queries.shape
    heads = (
        part.unflatten(-1, (layer.num_attention_heads, -1)).transpose(1, 2)
        for part in (_windows(queries, window, padding[:channels]), keys, values)
    )
    attended = attend(*heads).transpose(1, 2)
    rows = -(-height // window[0])
    attended = attended.reshape(rows, -1, *window, channels).transpose(1, 2)
    return attended.reshape(rows * window[0], -1, channels)[:height, :width].contiguous()


def _windows(tokens: Tensor, window: tuple[int, int], padding: Tensor) -> Tensor:
    """(height, width, channels) as (windows, tokens of a window, channels)."""
    height, width, channels = tokens.shape
    rows, columns = -(-height // window[0]), -(-width // window[1])
    if height % window[0] or width % window[1]:
        padded = padding.repeat(rows * window[0], columns * window[1], 1)
        padded[:height, :width] = tokens
        tokens = padded
    tiles = tokens.reshape(rows, window[0], columns, window[1], channels).transpose(1, 2)
    return tiles.reshape(rows * columns, -1, channels)


def _pooled(tokens: Tensor) -> Tensor:
    return as_cells(max_pool2d(as_maps(tokens.contiguous()[None]), 2))[0]
