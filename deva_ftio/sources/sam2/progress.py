"""How far a video has got, and how long the rest will take."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import perf_counter

from tqdm import tqdm

_BAR = "{l_bar}{bar}| {n:.0f}/{total} frames, {remaining} left"

log = logging.getLogger(__name__)


class Progress:
    """A bar on a terminal, and elsewhere a line in the log after each stretch but the last."""

    def __init__(self, name: str, frames: int) -> None:
        self._name, self._frames = name, frames
        self._bar = tqdm(
            desc=name, total=frames, bar_format=_BAR, leave=False, disable=None, smoothing=0
        )
        self._worked = 0  # frames; those from a checkpoint took no work
        self._seconds = 0.0

    def advance(self, frames: float) -> None:
        self._bar.update(min(frames, self._frames - self._bar.n))

    @contextmanager
    def working(self, start: int, stop: int) -> Iterator[None]:
        """Around the work on these frames. All before them are done."""
        if not self._worked:
            self._bar.initial = start
            self._bar.reset()
        self._bar.n, began = start, perf_counter()
        yield
        self._worked += stop - start
        self._seconds += perf_counter() - began
        if self._bar.disable and stop < self._frames:
            left = timedelta(seconds=round((self._frames - stop) * self._seconds / self._worked))
            log.info("%s: %d of %d frames, about %s left.", self._name, stop, self._frames, left)

    def close(self) -> None:
        self._bar.close()
