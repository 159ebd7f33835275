"""Running a GPU's code path without one, on torch's `meta` device, which has shapes and no data."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten

_TAKE_CPU_TENSORS = {aten.copy_, aten.index, aten.index_put_}


class LikeAGpu(TorchDispatchMode):
    """Holds `meta` to the rules of CUDA and MPS, and makes up the values that are read from it."""

    def __init__(self):
        super().__init__()
        self.operations = set()  # those that ran on the device

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        if not any(tensor.is_meta for tensor in tensors):
            return operation(*args, **kwargs)
        if operation is aten._local_scalar_dense.default:
            return torch.ones((), dtype=args[0].dtype).item()
        if operation is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
            return _made_up(args[0])
        is_mixed = any(tensor.is_cpu and tensor.ndim for tensor in tensors)
        assert not is_mixed or operation.overloadpacket in _TAKE_CPU_TENSORS, operation
        assert not any(one.is_meta and one.dtype == torch.float64 for one in tensors), "not on MPS"
        self.operations.add(operation)
        return operation(*args, **kwargs)


def _made_up(tensor):
    """Labels are all 1, and other values are random, so that matrices can be inverted."""
    if not tensor.is_floating_point():
        return torch.ones(tensor.shape, dtype=tensor.dtype)
    return torch.rand(tensor.shape, generator=torch.Generator().manual_seed(0)).to(tensor.dtype)
