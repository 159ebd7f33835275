"""Writing a movie that has the timing, the pixel shape and the sound of its input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

import av

from deva_ftio.core.label_map import Shape
from deva_ftio.core.threads import map_ahead, thread_budget
from deva_ftio.io.frames import Frames
from deva_ftio.io.video_files.sound import SAMPLE_RATE, layout_of, read_sound

BT709, BT601 = 1, 6  # colour matrices, by their numbers in ITU-T H.273


@dataclass(frozen=True)
class MovieFormat:
    codec: str
    pixel_format: str
    colour_matrix: int
    sound_codec: str
    options: dict[str, str]
    sound_options: dict[str, str] = field(default_factory=dict)
    container_options: dict[str, str] = field(default_factory=dict)


def write_movie(
    path: Path,
    frames: Frames,
    render: Callable[[int], av.VideoFrame],
    shape: Shape,
    movie_format: MovieFormat,
) -> None:
    """`render(index)` gives each used frame, which is shown when the input shows it."""
    times, tick = _frame_ticks(frames), frames.timing.tick
    ends = {begin - times[0]: end - times[0] for begin, end in pairwise(times)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", options=movie_format.container_options) as container:
        stream = _add_picture_stream(container, frames, shape, movie_format)
        sound = _Soundtrack(container, frames, movie_format, times[0] * tick, times[-1] * tick)

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                end = ends[packet.pts]
                packet.duration = end - packet.pts
                container.mux(packet)
                sound.write_until(end * tick)

        for begin, frame in zip(ends, map_ahead(render, range(len(frames))), strict=True):
            frame.pts, frame.time_base = begin, tick
            encode(frame)
        encode(None)
        sound.finish()


def _frame_ticks(frames: Frames) -> list[int]:
    """When each used frame begins, and when the last one ends."""
    (ticks, tick, rate), used = frames.timing, frames.input_indices
    after_last = ticks[-1] + max(round(1 / (rate * tick)), 1)
    return [*(ticks[index] for index in used), [*ticks, after_last][used.stop]]


def _add_picture_stream(
    container: Any, frames: Frames, shape: Shape, movie_format: MovieFormat
) -> Any:
    _, tick, rate = frames.timing
    options = dict(movie_format.options)
    stream = container.add_stream(movie_format.codec, rate / frames.sampling.stride, options)
    codec = stream.codec_context
    codec.height, codec.width = shape
    codec.pix_fmt, codec.colorspace = movie_format.pixel_format, movie_format.colour_matrix
    codec.thread_type, codec.thread_count = "AUTO", min(thread_budget(), 8)
    codec.sample_aspect_ratio = frames.pixel_aspect
    stream.time_base = codec.time_base = tick
    return stream


class _Soundtrack:
    """Writes the sound in step with the pictures, so that neither piles up in memory."""

    def __init__(
        self,
        container: Any,
        frames: Frames,
        movie_format: MovieFormat,
        start: Fraction,
        end: Fraction,
    ) -> None:
        self._container, self._written = container, 0
        self._stream: Any = None
        self._blocks: Iterator[Any] = iter(())
        if frames.sound and (layout := layout_of(frames.sound)):
            codec, options = movie_format.sound_codec, dict(movie_format.sound_options)
            self._stream = container.add_stream(codec, SAMPLE_RATE, options)
            self._stream.codec_context.layout = layout
            self._blocks = read_sound(frames.sound, layout, float(start), float(end))

    def write_until(self, seconds: Fraction) -> None:
        while self._written < seconds * SAMPLE_RATE:
            if (block := next(self._blocks, None)) is None:
                return
            layout = self._stream.codec_context.layout.name
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "s16", layout)
            frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
            frame.pts = self._written
            self._container.mux(self._stream.encode(frame))
            self._written += len(block)

    def finish(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode())
