"""Frames of a video file, by index, as a player shows them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.io.frames import Frames, Sound
from deva_ftio.io.sampling import Sampling, Timing
from deva_ftio.io.tone_mapping import Levels, Transfer, find_levels, tone_map
from deva_ftio.io.video_files.decoder import Decoder, Pixels
from deva_ftio.io.video_files.index import VideoIndex, index_video
from deva_ftio.io.video_files.packets import decode_from, list_packets, open_video

_HDR_TRANSFERS: dict[int, Transfer] = {16: "pq", 18: "hlg"}  # by their numbers in ITU-T H.273
_BT709_PRIMARIES = 1
_OPENING = threading.RLock()


@dataclass(frozen=True)
class _Display:
    """What the file's tags say about showing its frames."""

    stored_shape: Shape
    is_transposed: bool
    directions: tuple[int, int]  # of rows and of columns after that: 1, or -1 for reversed
    pixel_aspect: Fraction  # as stored
    hdr_transfer: Transfer | None
    is_wide_gamut: bool
    is_16_bit: bool
    is_first_stream: bool

    @property
    def is_mirrored(self) -> bool:
        return self.is_transposed == (self.directions[0] == self.directions[1])

    def upright(self, picture: Picture) -> Picture:
        turned = picture.swapaxes(0, 1) if self.is_transposed else picture
        return np.ascontiguousarray(turned[:: self.directions[0], :: self.directions[1]])


class FileFrames(Frames):
    """Every frame that the file holds, once, whatever its frame rate does."""

    def __init__(self, file: Path, sampling: Sampling = Sampling()) -> None:
        super().__init__(sampling)
        self.file = file
        self._decoder: Decoder | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_decoder": None}

    def close(self) -> None:
        self._decoder = None

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(f"{index:05}" for index in range(len(self.timing.ticks)))

    @property
    def input_shape(self) -> Shape:
        height, width = self._display.stored_shape
        return (width, height) if self._display.is_transposed else (height, width)

    @property
    def timing(self) -> Timing:
        return self._index.timing

    @property
    def pixel_aspect(self) -> Fraction:
        return self._display.pixel_aspect ** (-1 if self._display.is_transposed else 1)

    @property
    def sound(self) -> Sound:
        return Sound(self.file, self._index.clock_origins)

    @cached_property
    def _index(self) -> VideoIndex:
        with _explained(self.file):
            return index_video(self.file, list_packets(self.file))

    @cached_property
    def _display(self) -> _Display:
        with _explained(self.file):
            return _read_display(self.file, self._index)

    @cached_property
    def _levels(self) -> Levels | None:
        if not self._display.is_16_bit or self._display.hdr_transfer:
            return None
        with _explained(self.file):
            return find_levels(self._new_decoder("rgb48le", range(0)).read, len(self.input_names))

    def _read(self, input_index: int) -> Picture:
        display, levels = self._display, self._levels
        with _OPENING:
            pixel_format = "rgb48le" if display.hdr_transfer or levels else "rgb24"
            decoder = self._decoder or self._new_decoder(pixel_format, self.input_indices)
            self._decoder = decoder
        with _explained(self.file):
            pixels = decoder.read(input_index)
        if display.hdr_transfer:
            pixels = tone_map(pixels, display.hdr_transfer, display.is_wide_gamut)
        return display.upright(levels.apply(pixels) if levels else pixels)

    def _new_decoder(self, pixel_format: str, used: range) -> Decoder:
        convert = partial(_to_array, VideoReformatter(), pixel_format)
        return Decoder(self.file, self._index, self._display.stored_shape, used, convert)

    def _input_digest(self) -> str:
        return digest_of_files([self.file])

    def _adjustments(self) -> dict[str, object]:
        return {
            "mirrored": self._display.is_mirrored,
            "tone_mapped": self._display.hdr_transfer,
            "levels": self._levels,
            "joined": self._index.differs_from_stamp_order,
            "other_stream": not self._display.is_first_stream,
        }


def _to_array(converter: VideoReformatter, pixel_format: str, frame: av.VideoFrame) -> Pixels:
    # The copy keeps a caller that paints on its picture from changing a remembered frame.
    return converter.reformat(frame, format=pixel_format).to_ndarray().copy()


def _read_display(file: Path, index: VideoIndex) -> _Display:
    with open_video(file) as (container, stream):
        ratio = stream.sample_aspect_ratio or 1
        pixel_aspect = Fraction(ratio.numerator, ratio.denominator)
        is_first_stream = stream.index == container.streams.video[0].index
    frame = next(decode_from(file, index.packets, 0))
    # The display matrix takes the pixel at (x, y) to (a x + c y, b x + d y).
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else [0] * 5
    is_transposed = abs(b) > abs(a)
    down, right = (b, c) if is_transposed else (d, a)
    return _Display(
        (frame.height, frame.width),
        is_transposed,
        (-1 if down < 0 else 1, -1 if right < 0 else 1),
        pixel_aspect,
        _HDR_TRANSFERS.get(frame.color_trc),
        frame.color_primaries != _BT709_PRIMARIES,
        frame.format.components[0].bits == 16,
        is_first_stream,
    )


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, EOFError) as error:
        is_invalid = isinstance(error, av.InvalidDataError)
        reason = "it is damaged, or no video" if is_invalid else getattr(error, "strerror", error)
        raise FtioError(
            f"{file} cannot be read as a video ({reason}); copy or export it again, "
            "or save what is left of it with `ffmpeg -i FILE repaired.mp4`."
        ) from None
