"""Which packet of a video file holds which frame, and when a player shows it."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deva_ftio.io.sampling import Timing
from deva_ftio.io.video_files.packets import UNKNOWN, Packets, decode_from, open_video

_PROBED_FRAMES = 8
_LONGEST_PAUSE = 10  # seconds; in a transport stream FFmpeg takes a longer one for a new clock

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class VideoIndex:
    packets: Packets
    packet_numbers: Numbers  # by frame
    key_frames: list[int]  # the frames at which decoding can begin
    timing: Timing
    # What the file's clock reads, in seconds, at time 0. Files joined end to end have one each.
    clock_origins: tuple[float, ...]

    @property
    def differs_from_stamp_order(self) -> bool:
        """Whether the time stamps seem to identify the frames, but put them in another order."""
        stamps = self.packets.pts[self.packet_numbers]
        later = np.sort(stamps[stamps >= stamps[0]])
        return (
            len(self.clock_origins) > 1
            and bool(np.diff(later).all())
            and np.array_equal(later[:_PROBED_FRAMES], stamps[:_PROBED_FRAMES])
            and not np.array_equal(later, stamps)
        )


def index_video(file: Path, packets: Packets) -> VideoIndex:
    """Trust the time stamps if the first frames bear them out, and otherwise decode it all."""
    with open_video(file) as (container, stream):
        rate = _fraction(stream.average_rate or stream.guessed_rate or 24)
        tick = _fraction(stream.time_base or 1 / rate)
        may_jump = container.format.name in ("mpegts", "mpeg")
    probed = _decoded_order(file, packets, _PROBED_FRAMES)
    clocks = _clock_numbers(packets)
    order = _stamp_order(packets, clocks, probed)
    if order is None:
        order = _decoded_order(file, packets)
        timing = Timing(range(len(order)), 1 / rate, rate)
    else:
        if may_jump:
            clocks[order[1:]] += np.cumsum(np.diff(packets.pts[order]) > int(_LONGEST_PAUSE / tick))
        timing = Timing(_ticks(packets.pts[order], clocks[order], 1 / (rate * tick)), tick, rate)
    # A decoder that gives one packet several frames leaves only counting from the start.
    can_seek = len(np.unique(order)) == len(order)
    key_frames = np.flatnonzero(packets.is_key[order]).tolist() if can_seek else []
    origins = _clock_origins(packets.pts[order], clocks[order], tick, timing)
    return VideoIndex(packets, order, sorted({0, *key_frames}), timing, origins)


def _decoded_order(file: Path, packets: Packets, count: int | None = None) -> Numbers:
    numbers = [frame.pts or 0 for frame in islice(decode_from(file, packets, 0), count)]
    if not numbers:
        raise EOFError("no frame decodes")
    return np.array(numbers, np.int64)


def _clock_numbers(packets: Packets) -> Numbers:
    """By packet, how often the clock has restarted before it.

    A key frame is shown after all frames stored before it, so an earlier stamp means a restart.
    """
    restarts = np.zeros(len(packets.pts), np.int64)
    latest = None
    for number in np.flatnonzero((packets.pts != UNKNOWN) & ~packets.is_hidden).tolist():
        stamp = int(packets.pts[number])
        restarts[number] = latest is not None and packets.is_key[number] and stamp <= latest
        latest = stamp if latest is None or restarts[number] else max(latest, stamp)
    return np.cumsum(restarts)


def _stamp_order(packets: Packets, clocks: Numbers, probed: Numbers) -> Numbers | None:
    """The packets in the order of their time stamps, or None if those cannot be trusted."""
    shown = np.flatnonzero(~packets.is_hidden)
    if (packets.pts[shown] == UNKNOWN).any() or probed[0] not in shown:
        return None
    order = shown[np.lexsort((packets.pts[shown], clocks[shown]))]
    # A recording that begins between key frames has frames at its start that do not decode.
    skipped, order = np.split(order, np.flatnonzero(order == probed[0]))
    is_distinct = np.diff(packets.pts[order]) | np.diff(clocks[order])
    is_sound = is_distinct.all() and (skipped < probed.max()).all()
    return order if is_sound and np.array_equal(order[:_PROBED_FRAMES], probed) else None


def _ticks(stamps: Numbers, clocks: Numbers, average_step: Fraction) -> list[int]:
    """Times from 0, in which each clock carries on where the one before it stopped."""
    steps, is_restart = np.diff(stamps), np.diff(clocks) > 0
    usual = average_step if is_restart.all() else np.median(steps[~is_restart])
    steps[is_restart] = max(round(usual), 1)
    return [0, *np.cumsum(steps).tolist()]


def _clock_origins(
    stamps: Numbers, clocks: Numbers, tick: Fraction, timing: Timing
) -> tuple[float, ...]:
    stamped = np.flatnonzero(stamps != UNKNOWN)
    firsts = stamped[np.unique(clocks[stamped], return_index=True)[1]].tolist()
    origins = (int(stamps[frame]) * tick - timing.ticks[frame] * timing.tick for frame in firsts)
    return tuple(map(float, origins)) or (0.0,)


def _fraction(ratio: Any) -> Fraction:
    """PyAV's ratios are fractions or a type of its own, depending on its version."""
    return Fraction(ratio.numerator, ratio.denominator)
