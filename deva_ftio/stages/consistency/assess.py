"""What the pictures say about a flagged pair: nearly all of the cost of a repair.

It depends on the object's two masks alone, so runs that differ in α or the window can share it.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from deva_ftio.core.label_map import Mask
from deva_ftio.stages.consistency import refine
from deva_ftio.stages.consistency.correct import missing_region
from deva_ftio.stages.consistency.pair import Pair
from deva_ftio.stages.consistency.settings import ConsistencySettings


@dataclass(frozen=True)
class Assessment:
    is_occluded: bool
    is_certain: bool = False  # the paper's test passed, and not only the one aligned by flow
    packed_region: bytes = b""  # empty if too little is missing

    def region(self, pair: Pair) -> Mask:
        bits = np.frombuffer(zlib.decompress(self.packed_region), np.uint8)
        return np.unpackbits(bits, count=pair.larger.size).reshape(pair.larger.shape).view(bool)


Memo = dict[str, Assessment]


def settings_that_matter(settings: ConsistencySettings) -> ConsistencySettings:
    """Runs on one video may share a `Memo` if these are equal."""
    return replace(settings, window=2, max_propagation=None, min_change=0, use_all_objects=True)


def assess(pair: Pair, settings: ConsistencySettings, memo: Memo) -> Assessment:
    place = (pair.donor.index, pair.target.index, pair.box, pair.shift)
    key = xxh3_128_hexdigest(
        repr(place).encode() + np.packbits([pair.larger, pair.smaller]).tobytes()
    )
    if key not in memo:
        memo[key] = _assess(pair, settings)
    return memo[key]


def _assess(pair: Pair, settings: ConsistencySettings) -> Assessment:
    is_certain = not settings.refine or refine.is_visible_after_shift(pair, settings)
    if not (is_certain or refine.is_visible_after_flow(pair, settings)):
        return Assessment(is_occluded=True)
    region = missing_region(pair, settings)
    packed = b"" if region is None else zlib.compress(np.packbits(region).tobytes(), 1)
    return Assessment(False, is_certain, packed)
