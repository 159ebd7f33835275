"""Attention, by the route that is fastest on the device."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

_QUERIES_AT_ONCE = 256  # their weights stay in a CPU's cache


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    """Each is (batch, heads, tokens, channels). `bias` is added to each key's scores."""
    if _is_fused_better(queries, values):
        return scaled_dot_product_attention(queries, keys, values, bias)
    keys, values, attended = keys.contiguous().mT, values.contiguous(), []
    for some in (queries * queries.shape[-1] ** -0.5).split(_QUERIES_AT_ONCE, -2):
        scores = some @ keys
        if bias is not None:
            scores += bias
        attended.append(scores.softmax(-1) @ values)
    return torch.cat(attended, -2)


def _is_fused_better(queries: Tensor, values: Tensor) -> bool:
    # Only CUDA's kernel is made for values that are narrower than the queries. A CPU's has a fifth
    # of the speed of a matrix product in bfloat16.
    is_usual = queries.dtype == torch.float32 and values.shape[-1] == queries.shape[-1]
    return queries.is_cuda or is_usual
