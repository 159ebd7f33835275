"""Laying two run-length encoded frames over each other."""

from typing import NamedTuple

import numpy as np

from deva_ftio.core.label_map import Labels


class Runs(NamedTuple):
    starts: Labels  # in the flattened frame, rising
    labels: Labels


class Segments(NamedTuple):
    """Stretches of the flattened frame in which neither of two label maps changes."""

    starts: Labels
    lengths: Labels
    first: Labels
    second: Labels


def superimpose(first: Runs, second: Runs, pixels: int) -> Segments:
    # The lowest bit says whose run begins, so one sort merges both and keeps their origin.
    events = np.concatenate([first.starts << 1, second.starts << 1 | 1, [pixels << 1]])
    events = np.sort(events.astype(np.int32))
    seen_of_second = np.cumsum(events & 1, dtype=np.int32)
    events >>= 1
    lengths = events[1:] - events[:-1]
    kept = np.flatnonzero(lengths != 0)
    seen_of_second = seen_of_second.take(kept)
    return Segments(
        events.take(kept),
        lengths.take(kept),
        first.labels.take(kept - seen_of_second),
        second.labels.take(seen_of_second - 1),
    )
