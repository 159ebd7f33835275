"""Any frame of a video file, in any order, with little decoding."""

import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from io import BufferedRandom
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.io.video_files.index import VideoIndex
from deva_ftio.io.video_files.packets import decode_from

_RECENT_FRAMES = 64
_RECENT_PIXELS = 250_000_000
_LONG_STRETCH = 300  # frames without a key frame; encoders place one every 250 by default
_SPILL_BYTES = 2 << 30

Pixels = NDArray[Any]


class Decoder:
    """Decodes forwards from a key frame, and remembers the last frames for steps backwards.

    A GIF or a screen recording may have no key frame but its first. Once such a file is read
    backwards, frames are also kept in a temporary file, so that it is not decoded over and over.
    """

    def __init__(
        self,
        file: Path,
        index: VideoIndex,
        shape: Shape,
        used: range,
        convert: Callable[[av.VideoFrame], Pixels],
    ) -> None:
        self._file, self._index, self._shape, self._used = file, index, shape, used
        self._convert = convert
        self._capacity = min(_RECENT_FRAMES, _RECENT_PIXELS // (shape[0] * shape[1]))
        self._lock = threading.Lock()
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._position: int | None = None
        self._recent: dict[int, av.VideoFrame] = {}
        self._spill, self._is_spilling = _Spill(), False

    def read(self, wanted: int) -> Pixels:
        with self._lock:
            if wanted not in self._recent:
                if wanted in self._spill:
                    return self._spill.load(wanted)
                self._decode_up_to(wanted)
            return self._convert(self._recent[wanted])

    def _decode_up_to(self, wanted: int) -> None:
        key_frames = self._index.key_frames
        key = bisect_right(key_frames, wanted) - 1
        start, position, self._position = key_frames[key], self._position, None
        is_behind = position is not None and wanted <= position
        following = key_frames[key + 1] if key + 1 < len(key_frames) else self._used.stop
        if is_behind:  # a new pass from the start is no reason to fill the disk
            self._is_spilling = wanted - start > self._capacity
        self._is_spilling &= following - start > _LONG_STRETCH
        if position is None or is_behind or start > position + self._capacity:
            self._frames = _frames_from(self._file, self._index, key)
        for position, frame in self._frames:
            if position >= start:
                self._check(position, frame)
            if position in self._used or position == wanted:
                self._remember(position, frame, wanted)
            if position == wanted:
                self._position = position
                return
        raise EOFError(f"it is damaged: frame {wanted} does not decode")

    def _check(self, position: int, frame: av.VideoFrame) -> None:
        if frame.is_corrupt:
            raise EOFError(f"it is cut off or damaged at frame {position}")
        if (frame.height, frame.width) != self._shape:
            raise FtioError(f"{self._file} changes size at frame {position}; split it there.")

    def _remember(self, position: int, frame: av.VideoFrame, wanted: int) -> None:
        if frame.is_corrupt or (frame.height, frame.width) != self._shape:
            return
        self._recent.pop(position, None)
        self._recent[position] = frame
        if len(self._recent) > self._capacity:
            del self._recent[next(iter(self._recent))]
        spill = self._spill
        if self._is_spilling and position not in spill and spill.has_room_for(wanted - position):
            spill.save(position, self._convert(frame))


def _frames_from(file: Path, index: VideoIndex, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
    """Consecutive frames with their indices, from key frame number `key` or an earlier one."""
    numbers, key_frames = index.packet_numbers, index.key_frames
    # With gradual refresh, the first whole picture comes some frames after the key frame.
    for start in dict.fromkeys([*reversed(key_frames[max(key - 2, 0) : key + 1]), 0]):
        position = None if start else 0
        for frame in decode_from(file, index.packets, int(numbers[start]) if start else 0):
            if position is None:
                found = np.flatnonzero(numbers == frame.pts)
                if not len(found) or found[0] < start:
                    continue  # it leans on frames before the key frame
                if found[0] > key_frames[key]:
                    break
                position = int(found[0])
            if position == len(numbers) or frame.pts != numbers[position]:
                return
            yield position, frame
            position += 1
        if position is not None:
            return


class _Spill:
    """Frames of one size in a temporary file. When it is full, the oldest make room."""

    def __init__(self) -> None:
        self._offsets: dict[int, int] = {}
        self._example: Pixels = np.empty(0)

    @cached_property
    def _file(self) -> BufferedRandom:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def __contains__(self, position: int) -> bool:
        return position in self._offsets

    def has_room_for(self, count: int) -> bool:
        return count * self._example.nbytes <= _SPILL_BYTES

    def save(self, position: int, pixels: Pixels) -> None:
        self._example = pixels
        offset = len(self._offsets) * pixels.nbytes
        if offset > _SPILL_BYTES:
            offset = self._offsets.pop(next(iter(self._offsets)))
        self._file.seek(offset)
        self._file.write(pixels.tobytes())
        self._offsets[position] = offset

    def load(self, position: int) -> Pixels:
        pixels = np.empty(self._example.shape, self._example.dtype)
        self._file.seek(self._offsets[position])
        self._file.readinto(pixels.data)
        return pixels
