"""What the pictures say about a flagged pair: nearly all of the cost of a repair.

It depends on the object's two masks alone, so runs that differ in α or the window can share it.
"""

import zlib
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar, cast

import msgspec
import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from deva_ftio.core.boxes import Patch, corners_of
from deva_ftio.stages.consistency import correct, refine
from deva_ftio.stages.consistency.pair import Pair
from deva_ftio.stages.consistency.settings import ConsistencySettings

Memo = dict[str, bool | bytes]
Answer = TypeVar("Answer", bool, bytes)


def settings_that_matter(settings: ConsistencySettings) -> ConsistencySettings:
    """Runs on one video may share a `Memo` if these are equal."""
    return replace(settings, window=2, max_propagation=None, min_change=0, use_all_objects=True)


class Assessment:
    """Each question is put to the pictures only when it is asked, and only if `memo` lacks it."""

    def __init__(self, pair: Pair, settings: ConsistencySettings, memo: Memo) -> None:
        self._pair, self._settings, self._memo = pair, settings, memo
        place = (pair.donor.index, pair.target.index, pair.shift, corners_of(pair.box))
        masks = (frame.runs.runs_of(pair.label) for frame in (pair.donor, pair.target))
        self._key = _digest(place, *(one.data for mask in masks for one in mask))

    @cached_property
    def passes_papers_test(self) -> bool:
        return self._is_visible(refine.is_visible_after_shift)

    def is_occluded(self) -> bool:
        # The flow's test is first because it settles most pairs, and a repair needs the flow too.
        return not (self._is_visible(refine.is_visible_after_flow) or self.passes_papers_test)

    def missing_region(self) -> Patch | None:
        found = self._recall("", lambda: _pack(correct.missing_region(self._pair, self._settings)))
        return _unpack(found)

    def suits(self, pixels: Patch) -> bool:
        question = _digest(corners_of(pixels.box), np.packbits(pixels.mask).data)
        return self._recall(question, lambda: refine.suits(self._pair, pixels))

    def _is_visible(self, test: Callable[[Pair, ConsistencySettings], bool]) -> bool:
        pair, settings = self._pair, self._settings
        return not settings.refine or self._recall(test.__name__, lambda: test(pair, settings))

    def _recall(self, question: str, answer: Callable[[], Answer]) -> Answer:
        if (key := self._key + question) not in self._memo:
            self._memo[key] = answer()
        return cast(Answer, self._memo[key])


def _digest(*values: object) -> str:
    return xxh3_128_hexdigest(msgspec.msgpack.encode(values))


def _pack(patch: Patch | None) -> bytes:
    if patch is None:
        return b""
    bits = zlib.compress(np.packbits(patch.mask).data, 1)
    return msgspec.msgpack.encode((corners_of(patch.box), bits))


def _unpack(packed: bytes) -> Patch | None:
    if not packed:
        return None
    (left, top, right, bottom), bits = msgspec.msgpack.decode(packed)
    shape = bottom - top, right - left
    mask = np.unpackbits(np.frombuffer(zlib.decompress(bits), np.uint8), count=shape[0] * shape[1])
    return Patch(np.s_[top:bottom, left:right], mask.reshape(shape).view(bool))
