"""Tensors in the cache."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from xxhash import xxh3_128_hexdigest

from deva_ftio.core.pictures import Picture
from deva_ftio.io.cache import Cache


def fetch_tensors(
    cache: Cache, kind: str, key: object, make: Callable[[], Sequence[Tensor]]
) -> list[Tensor]:
    """`Cache.fetch` for tensors, which come back on the CPU."""
    arrays = cache.fetch(kind, key, list[np.ndarray], lambda: [t.cpu().numpy() for t in make()])
    return [torch.from_numpy(array) for array in arrays]


def picture_key(picture: Picture) -> tuple[object, ...]:
    return picture.shape, xxh3_128_hexdigest(picture.tobytes())
