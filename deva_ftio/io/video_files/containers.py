"""Whether a video file is whole, judged by the sizes that its container format records.

FFmpeg stops quietly where a file is cut off, and skips what it cannot parse, so the frames that
are left would pass for the whole video. Each check raises `EOFError` with the reason.
"""

import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

CUT_OFF = "it is cut off"
DAMAGED = "it is damaged"

_BLOCK = 1 << 20  # bytes
_EBML_HEADER, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
# The ids that RFC 9559 allows directly inside a Segment or a Cluster.
_MATROSKA_IDS = {_EBML_HEADER, _SEGMENT, _CLUSTER, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B}
_MATROSKA_IDS |= {0x1941A469, 0x1043A770, 0x1254C367, 0x5854, *b"\xec\xbf\xe7\xa7\xab\xa3\xa0\xaf"}
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


class _Reader:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.size = os.fstat(stream.fileno()).st_size

    @property
    def remaining(self) -> int:
        return self.size - self.stream.tell()

    def require(self, count: int) -> None:
        if count > self.remaining:
            raise EOFError(CUT_OFF)

    def skip(self, count: int) -> None:
        self.require(count)
        self.stream.seek(count, os.SEEK_CUR)

    def read(self, count: int) -> bytes:
        self.require(count)
        return self.stream.read(count)

    def number(self, count: int) -> int:
        return int.from_bytes(self.read(count), "big")


def check_whole(file: Path, format_name: str) -> None:
    """`format_name` is FFmpeg's. MP4 needs no check here, since its index lists every frame."""
    if check := _CHECKS.get(format_name):
        with file.open("rb") as stream:
            check(_Reader(stream))


def _check_matroska(reader: _Reader) -> None:
    after_segment = 0  # bytes that follow the Segment, such as padding
    while reader.remaining > after_segment:
        element, _ = _variable_integer(reader)
        if element not in _MATROSKA_IDS:
            raise EOFError(DAMAGED)
        marked, marker = _variable_integer(reader)
        size = marked - marker
        if element not in (_SEGMENT, _CLUSTER):
            reader.skip(size)
        elif size != marker - 1:  # all ones: a live recording, which does not know its size
            reader.require(size)
            if element == _SEGMENT:
                after_segment = reader.remaining - size
            else:
                _check_checksum(reader, size)


def _check_checksum(reader: _Reader, size: int) -> None:
    """FFmpeg begins each Cluster of an .mkv with the CRC-32 of the rest."""
    start = reader.stream.tell()
    if size >= 6 and reader.read(2) == b"\xbf\x84":
        expected, found = int.from_bytes(reader.read(4), "little"), 0
        for done in range(6, size, _BLOCK):
            found = zlib.crc32(reader.read(min(_BLOCK, size - done)), found)
        if found != expected:
            raise EOFError(DAMAGED)
    reader.stream.seek(start)


def _variable_integer(reader: _Reader) -> tuple[int, int]:
    """EBML's integer, and the marker bit in it that tells its length."""
    first = reader.number(1)
    if not first:
        raise EOFError(DAMAGED)
    more = 8 - first.bit_length()
    return first << 8 * more | reader.number(more), 1 << 7 * (more + 1)


def _check_gif(reader: _Reader) -> None:
    def skip_palette(flags: int) -> None:
        reader.skip(6 << (flags & 7) if flags & 0x80 else 0)

    skip_palette(reader.read(13)[10])
    while (block := reader.read(1)) != b";":
        if block == b",":  # an image
            skip_palette(reader.read(9)[8])
        elif block != b"!":  # an extension
            raise EOFError(DAMAGED)
        reader.skip(1)
        while size := reader.number(1):
            reader.skip(size)


def _check_avi(reader: _Reader) -> None:
    while reader.remaining >= 8 and reader.read(4) == b"RIFF":
        size = int.from_bytes(reader.read(4), "little")
        if size == 0xFFFFFFFF:  # written to a pipe
            return
        reader.skip(size)


def _check_flv(reader: _Reader) -> None:
    reader.skip(13)
    while reader.remaining:
        header = reader.read(11)
        if header[0] & 0x1F not in (8, 9, 18):  # sound, picture, script
            raise EOFError(DAMAGED)
        reader.skip(int.from_bytes(header[1:4], "big") + 4)


def _check_ogg(reader: _Reader) -> None:
    is_last_page = False
    while reader.remaining:
        header = reader.read(27)
        if not header.startswith(b"OggS"):
            raise EOFError(DAMAGED)
        is_last_page = bool(header[5] & 4)
        reader.skip(sum(reader.read(header[26])))
    if not is_last_page:
        raise EOFError(CUT_OFF)


def _check_asf(reader: _Reader) -> None:
    properties = reader.stream.read(1 << 16).partition(_ASF_FILE_PROPERTIES)[2]
    if int.from_bytes(properties[24:32], "little") > reader.size:
        raise EOFError(CUT_OFF)


def _check_transport_stream(reader: _Reader) -> None:
    """It records no length, but ends with a whole packet of 188 or 204 bytes that starts with G."""
    reader.skip(max(reader.size - 204, 0))
    if b"G" not in reader.read(17)[::16]:
        raise EOFError(CUT_OFF)


_CHECKS: dict[str, Callable[[_Reader], None]] = {
    "matroska,webm": _check_matroska,
    "gif": _check_gif,
    "avi": _check_avi,
    "flv": _check_flv,
    "ogg": _check_ogg,
    "asf": _check_asf,
    "mpegts": _check_transport_stream,
}
