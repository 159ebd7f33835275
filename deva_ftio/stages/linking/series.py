"""Rows by frame that add up, at a cost that follows the shorter of the two."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Labels, Mask

Rows = NDArray[np.float32]  # (frames, columns)


class Chunk(NamedTuple):
    frames: Labels  # rising
    rows: Rows

    @property
    def span(self) -> range:
        return range(self.frames.item(0), self.frames.item(-1) + 1)

    def at(self, frames: Labels) -> tuple[Rows, Mask]:
        places = self.frames.searchsorted(frames)
        is_present = self.frames.take(places, mode="clip") == frames
        return self.rows.take(places, axis=0, mode="clip") * is_present[:, None], is_present


@dataclass(frozen=True)
class Series:
    """The sum of `chunks`, each under half as long as the one before.

    Only chunks of like length are merged, so adding a short track to a long one copies little.
    """

    chunks: tuple[Chunk, ...]
    frame_count: int
    totals: NDArray[np.float64]  # of each column

    @classmethod
    def of(cls, frames: Labels, rows: Rows) -> "Series":
        return cls((Chunk(frames, rows),), len(frames), rows.sum(axis=0, dtype=np.float64))

    def __add__(self, other: "Series") -> "Series":
        shorter, longer = sorted((self, other), key=lambda series: series.frame_count)
        shared = np.count_nonzero(longer.at(shorter.merged.frames)[1])
        chunks = [*longer.chunks, shorter.merged]
        while len(chunks) > 1 and len(chunks[-2].frames) <= 2 * len(chunks[-1].frames):
            chunks[-2:] = [_merge(chunks[-2:])]
        count = self.frame_count + other.frame_count - int(shared)
        return Series(tuple(chunks), count, self.totals + other.totals)

    @cached_property
    def merged(self) -> Chunk:
        return self.chunks[0] if len(self.chunks) == 1 else _merge(self.chunks)

    @property
    def span(self) -> range:
        """From the first frame to the last."""
        spans = [chunk.span for chunk in self.chunks]
        return range(min(span.start for span in spans), max(span.stop for span in spans))

    def at(self, frames: Labels) -> tuple[Rows, Mask]:
        """The row of each of the rising `frames`, and whether there is one."""
        first, last = frames.item(0), frames.item(-1)
        near = [one for one in self.chunks if one.span.start <= last and first < one.span.stop]
        (rows, is_present), *others = (chunk.at(frames) for chunk in near or self.chunks[:1])
        for more, is_here in others:
            rows += more
            is_present |= is_here
        return rows, is_present


def _merge(chunks: Iterable[Chunk]) -> Chunk:
    frames, rows = map(np.concatenate, zip(*chunks, strict=True))
    order = np.argsort(frames, kind="stable")
    distinct, starts = np.unique(frames[order], return_index=True)
    return Chunk(distinct, np.add.reduceat(rows[order], starts))
