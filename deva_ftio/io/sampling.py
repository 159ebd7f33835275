"""Which frames of an input are used, and at what size."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, NamedTuple

from msgspec import Meta, structs

from deva_ftio.core.errors import FtioError
from deva_ftio.core.settings import Count, NonNegative, Settings

_CLOCK_ERROR = 1e-6  # seconds
_CLOCK_TIME = re.compile(r"(?:(?:(\d+):(?=[0-5]?\d:))?(\d+):(?=[0-5]?\d(?:\.|$)))?(\d+(?:\.\d+)?)")


class Timing(NamedTuple):
    ticks: Sequence[int]  # when each frame is shown, from 0
    tick: Fraction  # seconds
    rate: Fraction  # frames a second, on average


class Sampling(Settings, frozen=True):
    # work with the shorter side scaled down to this; null is the input's. Masks keep the input's
    size: Count | None = None
    stride: Count = 1  # use every nth frame
    start: NonNegative | str = 0  # where to begin: seconds, or a time such as 01:30 or 1:02:03.5
    # where to stop, written as dataset.start is; the frame at this time is left out
    end: NonNegative | str | None = None
    # the frame rate of a folder of frames or of a TIFF stack
    fps: Annotated[float, Meta(ge=0.01, le=1000)] = 24

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("start", "end"):
            if isinstance(text := getattr(self, name), str):
                structs.force_setattr(self, name, _seconds(text, name))

    def pick(self, timing: Timing) -> range:
        """The indices of the frames to use."""
        tick = float(timing.tick)
        times = [ticks * tick for ticks in timing.ticks]
        first = bisect_left(times, float(self.start) - _CLOCK_ERROR)
        last = len(times)
        if self.end is not None:
            last = bisect_left(times, float(self.end) - _CLOCK_ERROR)
        if first >= last:
            raise FtioError(
                f"No frame lies between dataset.start={self.start} and dataset.end={self.end}; "
                f"the last is at {times[-1]:.2f} s."
            )
        return range(first, last, self.stride)


def _seconds(text: str, key: str) -> float:
    if not (match := _CLOCK_TIME.fullmatch(text)):
        raise FtioError(f"dataset.{key}={text}: give seconds, or a time such as 01:30 or 1:02:03.5")
    hours, minutes, seconds = map(float, match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
