"""Frames of a video file, by index, through PyAV."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from deva_ftio.core import limits
from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.core.threads import thread_budget
from deva_ftio.io.frames import Frames
from deva_ftio.io.sampling import Sampling, Timing

_RECENT_FRAMES = 64
_RECENT_PIXELS = 250_000_000
_PROBED_FRAMES = 8
# In others, such as MPEG program streams, a frame's time stamp depends on where reading began.
_SEEKABLE = ("mov", "matroska", "mpegts", "avi")
# Cameras write tags that are not UTF-8. PyAV 19 takes them without being asked.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


@dataclass(frozen=True)
class _Index:
    timing: Timing
    stamps: list[int]  # the file's own time stamps; empty if they do not identify frames
    key_frames: list[int]  # indices at which decoding can begin
    stored_shape: Shape
    quarter_turns: int  # counter-clockwise, by the rotation tag


class FileFrames(Frames):
    """Every frame that the file holds, once, whatever its frame rate does."""

    def __init__(self, file: Path, sampling: Sampling = Sampling()) -> None:
        super().__init__(sampling)
        self.file = file
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_decoder"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.close()

    def close(self) -> None:
        self._decoder = _Decoder(self.file)

    @cached_property
    def _index(self) -> _Index:
        with _explained(self.file):
            return _scan(self.file)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(f"{index:05}" for index in range(len(self.timing.ticks)))

    @property
    def input_shape(self) -> Shape:
        height, width = self._index.stored_shape
        return (width, height) if self._index.quarter_turns % 2 else (height, width)

    @property
    def timing(self) -> Timing:
        return self._index.timing

    def _read(self, input_index: int) -> Picture:
        with _explained(self.file):
            picture = self._decoder.read(input_index, self._index, self.input_indices)
        return np.ascontiguousarray(np.rot90(picture, self._index.quarter_turns))

    def _input_digest(self) -> str:
        return digest_of_files([self.file])


class _Decoder:
    """Decodes forwards and remembers the last frames, so stepping backwards seldom seeks."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._position: int | None = None
        self._recent: dict[int, av.VideoFrame] = {}
        self._converter = VideoReformatter()

    def read(self, wanted: int, index: _Index, used: range) -> Picture:
        with self._lock:
            if wanted not in self._recent:
                self._decode_up_to(wanted, index, used)
            frame = self._recent[wanted]
            if (frame.height, frame.width) != index.stored_shape:
                raise FtioError(f"{self._file} changes size at frame {wanted}; split it there.")
            return self._converter.reformat(frame, format="rgb24").to_ndarray().astype(np.uint8)

    def _decode_up_to(self, wanted: int, index: _Index, used: range) -> None:
        room = min(_RECENT_FRAMES, _RECENT_PIXELS // int(np.prod(index.stored_shape)))
        start = index.key_frames[bisect_right(index.key_frames, wanted) - 1]
        if self._position is None or wanted <= self._position or start > self._position + room:
            self._frames = _decode(self._file, index, start)
        self._position = None
        for position, frame in self._frames:
            if position > wanted:
                break
            if position in used:
                self._recent.pop(position, None)
                self._recent[position] = frame
                if len(self._recent) > room:
                    del self._recent[next(iter(self._recent))]
            if position == wanted:
                self._position = position
                return
        raise EOFError(f"frame {wanted} does not decode")


def _decode(file: Path, index: _Index, start: int) -> Iterator[tuple[int, av.VideoFrame]]:
    """Frames with their indices, from `start` or earlier."""
    if not index.stamps:
        yield from enumerate(_frames_from(file, None))
        return
    # Some containers seek only roughly, so step back until decoding begins early enough.
    for key_frame in [*reversed([key for key in index.key_frames if key <= start][-3:]), 0]:
        has_begun = False
        for frame in _frames_from(file, index.stamps[key_frame] if key_frame else None):
            position = bisect_left(index.stamps, frame.pts or 0)
            if position > start and not has_begun:
                break
            has_begun = True
            if index.stamps[position : position + 1] == [frame.pts]:
                yield position, frame
        if has_begun:
            return


def _frames_from(file: Path, stamp: int | None) -> Iterator[av.VideoFrame]:
    with _open(file) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", min(thread_budget(), 4)
        if stamp is not None:
            container.seek(stamp, stream=stream)
        yield from container.decode(stream)


def _scan(file: Path) -> _Index:
    """Index the file from its packets, which is far quicker than decoding it."""
    with _open(file) as container:
        stream = container.streams.video[0]
        if not stream.codec_context:
            raise EOFError("its codec is unknown")
        limits.check_shape(
            (stream.codec_context.height or 1, stream.codec_context.width or 1), file
        )
        packets = [(p.pts, p.is_keyframe, p.is_discard) for p in container.demux(stream) if p.size]
        if "mp4" in container.format.name and len(packets) < len(stream.index_entries):
            raise EOFError("it is cut off")
        can_seek = container.format.name.startswith(_SEEKABLE)
        rate = Fraction(stream.average_rate or stream.guessed_rate or 24)
        tick = Fraction(stream.time_base or 1 / rate)
    limits.check_length(len(packets), file)
    probed = [
        (frame.pts, (frame.height, frame.width), round(frame.rotation / 90) % 4)
        for frame in islice(_frames_from(file, None), _PROBED_FRAMES)
    ]
    if not probed:
        raise EOFError("no frame decodes")
    first, shape, turns = probed[0]
    shown = [(pts, is_key) for pts, is_key, is_hidden in packets if not is_hidden]
    stamps = sorted(pts for pts, _ in shown if pts is not None and pts >= (first or 0))
    identify_frames = (
        all(pts is not None for pts, _ in shown)
        and len(set(stamps)) == len(stamps)
        and stamps[:_PROBED_FRAMES] == [pts for pts, _, _ in probed]
    )
    if not identify_frames:
        count = sum(1 for _ in _frames_from(file, None))
        return _Index(Timing(range(count), 1 / rate, rate), [], [0], shape, turns)
    key_frames = {bisect_left(stamps, pts or 0) for pts, is_key in shown if is_key and can_seek}
    timing = Timing([stamp - stamps[0] for stamp in stamps], tick, rate)
    return _Index(timing, stamps, sorted({0, *key_frames}), shape, turns)


def _open(file: Path) -> InputContainer:
    # A playlist can pose as a video; the whitelist keeps it from reaching the network.
    options = {"protocol_whitelist": "file", "max_pixels": str(2 * limits.MAX_PIXELS)}
    container = av.open(f"file:{file}", "r", options=options, **_ANY_TAGS)
    if not container.streams.video:
        container.close()
        raise FtioError(f"{file} has no video in it; give a video file or a folder of frames.")
    return container


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, EOFError) as error:
        reason = getattr(error, "strerror", error)
        raise FtioError(
            f"{file} cannot be read as a video ({reason}); copy or export it again."
        ) from None
