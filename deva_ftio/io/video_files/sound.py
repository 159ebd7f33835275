"""The sound that goes with a stretch of a video."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
import numpy as np
from av.stream import Disposition
from numpy.typing import NDArray

from deva_ftio.io.frames import Sound
from deva_ftio.io.video_files.packets import open_video

SAMPLE_RATE = 48_000

_LARGEST_DRIFT = SAMPLE_RATE // 25  # samples; time stamps are rounded, so some drift is no gap
_LEAD_IN = 1  # seconds; a decoder needs the packets before the first one that is heard

Samples = NDArray[np.int16]  # (samples, channels)


def layout_of(sound: Sound) -> str | None:
    """Mono or stereo, to which more channels are mixed down; None if there is no sound."""
    with open_video(sound.file) as (container, _):
        if stream := _audible_stream(container):
            return "mono" if stream.codec_context.layout.nb_channels == 1 else "stereo"
    return None


def read_sound(sound: Sound, layout: str, start: float, end: float) -> Iterator[Samples]:
    """Blocks that fill the time from `start` to `end`, with silence where the file has none."""
    total, done = round((end - start) * SAMPLE_RATE), 0
    for time, block in _timed_blocks(sound, layout, start - _LEAD_IN):
        gap = min(round((time - start) * SAMPLE_RATE), total) - done
        if abs(gap) > _LARGEST_DRIFT or not done:
            yield from _silence(gap, layout)
            done += max(gap, 0)
            block = block[max(-gap, 0) :]
        if len(block := block[: total - done]):
            yield block
            done += len(block)
        if done == total:
            return
    yield from _silence(total - done, layout)


def _silence(count: int, layout: str) -> Iterator[Samples]:
    for first in range(0, count, SAMPLE_RATE):
        yield np.zeros((min(SAMPLE_RATE, count - first), 1 if layout == "mono" else 2), np.int16)


def _timed_blocks(sound: Sound, layout: str, start: float) -> Iterator[tuple[float, Samples]]:
    source, resampler = None, av.AudioResampler("s16", layout, SAMPLE_RATE)
    for time, frame in _timed_frames(sound, start):
        # A broadcast changes its sound's format between programmes, and a resampler cannot.
        if source != (source := (frame.format.name, frame.layout.name, frame.sample_rate)):
            resampler = av.AudioResampler("s16", layout, SAMPLE_RATE)
        frame.pts = None
        for block in resampler.resample(frame):
            yield time, np.asarray(block.to_ndarray(), np.int16).reshape(block.samples, -1)
            time += block.samples / SAMPLE_RATE


def _timed_frames(sound: Sound, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
    time = 0.0
    with open_video(sound.file) as (container, _):
        for packet in container.demux(_audible_stream(container)):
            if packet.pts is not None:
                time = _video_time(float(packet.pts * packet.time_base), sound, time)
                if time < start:
                    continue
            with suppress(av.FFmpegError):  # a damaged packet is a moment of silence
                for frame in packet.decode():
                    if frame.time is not None:
                        time = _video_time(frame.time, sound, time)
                    yield time, frame
                    time += frame.samples / frame.sample_rate


def _video_time(stamp: float, sound: Sound, expected: float) -> float:
    """Among the clocks of joined files, the right one carries on where the sound has got to."""
    return min((stamp - origin for origin in sound.clock_origins), key=lambda t: abs(t - expected))


def _audible_stream(container: Any) -> Any:
    """The default stream, or the first, among those that FFmpeg can decode."""
    streams = [one for one in container.streams.audio if one.codec_context]
    return max(streams, key=lambda one: bool(one.disposition & Disposition.default), default=None)
