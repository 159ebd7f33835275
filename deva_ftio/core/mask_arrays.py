"""Masks as Python callers hold them: label maps, stacks of boolean masks, or masks by id."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from deva_ftio.core import binary_masks, limits
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Mask

# SAM 2 lets an object have the id 0. It goes by this one until a free id is known.
STAND_IN_FOR_ZERO = np.iinfo(np.int64).max

_FORMS = "give integer ids as (frames, height, width), or boolean masks as a stack or by id"


def label_maps(frames: Iterable[Any]) -> Iterator[LabelMap]:
    """Each frame as a label map of the caller's ids."""
    if isinstance(frames, Mapping):
        if sorted(frames) != list(range(len(frames))):
            raise FtioError("Masks by frame number need every frame, counted from 0.")
        frames = map(frames.__getitem__, range(len(frames)))
    empty, waiting = None, 0  # `{}` has no size, so it waits for a frame that has one
    for index, frame in enumerate(frames):
        runs = _label_map(frame, index)
        if runs is not None and empty is None:
            empty = binary_masks.empty(runs.shape)
        if empty is None:
            waiting += 1
            continue
        yield from [empty] * waiting
        waiting = 0
        yield runs or empty


def _label_map(frame: Any, index: int) -> LabelMap | None:
    if isinstance(frame, LabelMap):
        return frame
    if isinstance(frame, tuple) and len(frame) == 3 and isinstance(frame[0], Integral):
        number, ids, logits = frame  # as SAM 2's `propagate_in_video` yields it
        if number != index:
            raise FtioError(f"Frame {number} came in place of frame {index}; give all, in order.")
        frame = dict(zip(ids, logits, strict=True))
    if isinstance(frame, Mapping):
        masks = {_id(key, index): _mask(mask, index) for key, mask in frame.items()}
        return _stacked(masks, index) if masks else None
    array = _array(frame)
    if array.ndim in (3, 4) and array.dtype == bool:
        masks = {id_: _mask(mask, index) for id_, mask in enumerate(array, 1)}
        return _stacked(masks or {1: np.zeros(array.shape[-2:], bool)}, index)
    if array.ndim != 2 or array.dtype.kind not in "biu":
        raise FtioError(f"Frame {index} is {array.dtype} of shape {array.shape}; {_FORMS}.")
    limits.check_shape((array.shape[0], array.shape[1]), f"Frame {index}")
    return LabelMap.from_array(array)


def _array(value: Any) -> np.ndarray:
    if hasattr(value, "detach"):  # a torch tensor, which may be on a GPU or in bfloat16
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
    return np.asarray(value)


def _id(key: Any, index: int) -> int:
    if not hasattr(key, "__index__"):
        raise FtioError(f"Frame {index} has the id {key!r}; give whole numbers.")
    return int(key) or STAND_IN_FOR_ZERO


def _mask(value: Any, index: int) -> Mask:
    array = _array(value)
    array = array[0] if array.ndim == 3 and len(array) == 1 else array
    if array.ndim != 2:
        raise FtioError(f"A mask of frame {index} has the shape {array.shape}; {_FORMS}.")
    limits.check_shape((array.shape[0], array.shape[1]), f"Frame {index}")
    # Logits are cut at 0 and probabilities at a half, and only a negative value tells them apart.
    if array.dtype.kind == "f" and array.min() >= 0 and ((array > 0) & (array <= 0.5)).any():
        raise FtioError(f"A mask of frame {index} holds probabilities; give `mask > 0.5`.")
    return array if array.dtype == bool else array > 0


def _stacked(masks: Mapping[int, Mask], index: int) -> LabelMap:
    """Where masks overlap, the smaller is in front."""
    if len(shapes := {mask.shape for mask in masks.values()}) > 1:
        raise FtioError(f"The masks of frame {index} differ in shape; give them one size.")
    order = sorted(masks, key=lambda id_: -np.count_nonzero(masks[id_]))
    places = np.zeros(shapes.pop(), np.min_scalar_type(len(order)))
    for place, id_ in enumerate(order, 1):
        np.copyto(places, place, where=masks[id_])
    runs = LabelMap.from_array(places)
    return LabelMap(runs.shape, runs.lengths, np.array([0, *order])[runs.labels])
