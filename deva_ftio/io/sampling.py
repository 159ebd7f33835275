"""Which frames of an input are used, and at what size."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, NamedTuple

from msgspec import Meta

from deva_ftio.core.errors import FtioError
from deva_ftio.core.settings import Count, NonNegative, Settings

_CLOCK_ERROR = 1e-6  # seconds


class Timing(NamedTuple):
    ticks: Sequence[int]  # when each frame is shown, from 0
    tick: Fraction  # seconds
    rate: Fraction  # frames a second, on average


class Sampling(Settings, frozen=True):
    size: Count | None = None  # the shorter side that is worked on; None is the input's
    stride: Count = 1
    start: NonNegative = 0  # seconds
    end: NonNegative | None = None  # seconds, exclusive
    fps: Annotated[float, Meta(ge=0.01, le=1000)] = 24  # for folders of frames, which have none

    def pick(self, timing: Timing) -> range:
        """The indices of the frames to use."""
        tick = float(timing.tick)
        times = [ticks * tick for ticks in timing.ticks]
        first = bisect_left(times, self.start - _CLOCK_ERROR)
        last = len(times) if self.end is None else bisect_left(times, self.end - _CLOCK_ERROR)
        if first >= last:
            raise FtioError(
                f"No frame lies between dataset.start={self.start} and dataset.end={self.end}; "
                f"the last is at {times[-1]:.2f} s."
            )
        return range(first, last, self.stride)
