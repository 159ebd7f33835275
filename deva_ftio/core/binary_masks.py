"""One object's mask as a `LabelMap` of 0 and 1, combined with others without building arrays."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_128

from deva_ftio.core.label_map import LabelMap, Labels, Mask, Shape

_SAME = np.array([0, 1], np.uint8)


def from_array(mask: Mask) -> LabelMap:
    return LabelMap.from_array(mask.astype(np.uint8))


def empty(shape: Shape) -> LabelMap:
    height, width = shape
    return LabelMap(shape, np.full(height, width, np.uint16), np.zeros(height, np.uint8))


def mask_of(runs: LabelMap, label: int) -> LabelMap:
    return _where(runs, runs.labels == label)


def area(mask: LabelMap) -> int:
    return int(mask.lengths[mask.labels > 0].sum(dtype=np.int64))


def union(one: LabelMap, other: LabelMap) -> LabelMap:
    runs, others = aligned(one, other)
    return _where(runs, (runs.labels > 0) | (others > 0))


def difference(one: LabelMap, other: LabelMap) -> LabelMap:
    runs, others = aligned(one, other)
    return _where(runs, (runs.labels > 0) & (others == 0))


def iou(one: LabelMap, other: LabelMap) -> float:
    """Two empty masks agree, and so have an IoU of 1."""
    either = area(union(one, other))
    return (area(one) + area(other)) / either - 1 if either else 1


def aligned(one: LabelMap, other: LabelMap) -> tuple[LabelMap, Labels]:
    """`one` with its runs also cut where those of `other` end, and the label of `other` on each."""
    ours, theirs = one.starts(), other.starts()
    starts = np.sort(np.concatenate([ours, theirs]), kind="stable")
    lengths = np.diff(starts, append=one.shape[0] * one.shape[1])
    starts, lengths = starts[lengths > 0], lengths[lengths > 0].astype(np.uint16)
    labels = one.labels[ours.searchsorted(starts, "right") - 1]
    others = other.labels[theirs.searchsorted(starts, "right") - 1]
    return LabelMap(one.shape, lengths, labels), others


def digest_of_masks(maps: Iterable[LabelMap]) -> str:
    """A digest of the pixels alone, however they are cut into runs or stored."""
    digest = xxh3_128()
    for runs in maps:
        labels = runs.labels.astype("<i8")
        changes = np.flatnonzero(np.diff(labels, prepend=-1))
        values = [*runs.shape, len(changes)], runs.starts()[changes], labels[changes]
        digest.update(np.concatenate(values).astype("<i8").tobytes())
    return digest.hexdigest()


def _where(runs: LabelMap, is_inside: Mask) -> LabelMap:
    return LabelMap(runs.shape, runs.lengths, is_inside.view(np.uint8)).relabel(_SAME)
