"""Attention, by the route that is fastest on the device."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

_QUERIES_AT_ONCE = 256  # their weights stay in a CPU's cache


def attend(queries: Tensor, keys: Tensor, values: Tensor, is_key: Tensor | None = None) -> Tensor:
    """Each is (batch, heads, tokens, channels). `is_key` is False for keys that are padding."""
    # On a CPU, torch's fused kernel has a fifth of the speed of its matrix product in bfloat16,
    # and does not take values that are narrower than the keys.
    is_fused_faster = queries.dtype == torch.float32 and values.shape == keys.shape
    if not queries.is_cpu or is_fused_faster or is_key is not None:
        return scaled_dot_product_attention(queries, keys, values, is_key)
    keys, values = keys.contiguous().mT, values.contiguous()
    parts = (queries * queries.shape[-1] ** -0.5).split(_QUERIES_AT_ONCE, -2)
    return torch.cat([(part @ keys).softmax(-1) @ values for part in parts], -2)
