"""The compressed packets of a video file: listing them, and decoding from any key frame."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from deva_ftio.core import limits
from deva_ftio.core.errors import FtioError
from deva_ftio.core.threads import thread_budget
from deva_ftio.io.video_files.containers import CUT_OFF, DAMAGED, check_whole

UNKNOWN = np.iinfo(np.int64).min

# These have no index, and their clock may restart or depend on where reading began.
_SEEK_BY_BYTES = ("mpegts", "mpeg", "flv", "h264", "hevc", "mpegvideo", "m4v")
# Cameras write tags that are not UTF-8. PyAV 19 takes them without being asked.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


@dataclass(frozen=True)
class Packets:
    """The video stream's packets in the file's order. A packet's number is its place here."""

    pts: NDArray[np.int64]  # presentation time stamps, or UNKNOWN
    dts: NDArray[np.int64]  # decoding time stamps, or UNKNOWN
    offsets: NDArray[np.int64]  # in the file, or UNKNOWN
    sizes: NDArray[np.int64]
    is_key: NDArray[np.bool_]
    is_hidden: NDArray[np.bool_]  # decoded for the sake of other frames, and never shown


@contextmanager
def open_video(file: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The file, and the stream that the ffmpeg program would choose: never the cover art."""
    # A playlist can pose as a video; the whitelist keeps it from reaching the network.
    options = {"protocol_whitelist": "file", "max_pixels": str(2 * limits.MAX_PIXELS)}
    with av.open(f"file:{file}", "r", options=options, **_ANY_TAGS) as container:
        streams = [
            stream
            for stream in container.streams.video
            if not stream.disposition & Disposition.attached_pic
        ]
        if not streams:
            raise FtioError(f"{file} has no video in it; give a video file or a folder of frames.")
        if not (known := [stream for stream in streams if stream.codec_context]):
            raise EOFError("its codec is unknown")
        yield container, max(known, key=_preference)


def _preference(stream: av.VideoStream) -> tuple[bool, int]:
    codec = stream.codec_context
    return bool(stream.disposition & Disposition.default), codec.width * codec.height


def list_packets(file: Path) -> Packets:
    """Read through the file without decoding it. `EOFError` says that a part is missing."""
    with open_video(file) as (container, stream):
        codec, format_name = stream.codec_context, container.format.name
        limits.check_shape((codec.height or 1, codec.width or 1), file)
        check_whole(file, format_name)
        is_indexed = format_name.startswith(("mov", "avi"))
        promised = len(stream.index_entries) if is_indexed else 0
        rows: list[Any] = []
        broken = []
        for packet in container.demux(stream):
            if packet.size:
                broken += [len(rows)] * packet.is_corrupt
                rows.append(_describe(packet, codec.name))
                limits.check_length(len(rows), file)
    if not rows:
        raise EOFError("it holds no frame")
    pts, dts, offsets, sizes, is_key, is_hidden = np.array(rows, np.int64).T.copy()
    packets = Packets(pts, dts, offsets, sizes, is_key > 0, is_hidden > 0)
    if format_name == "mpegts":
        broken = [number for number in broken if _loses_frames(packets, number)]
    if broken or len(rows) < promised:
        raise EOFError(f"{CUT_OFF} or damaged")
    return packets


def _describe(packet: Any, codec_name: str) -> tuple[int, ...]:
    places = (UNKNOWN if one is None else one for one in (packet.pts, packet.dts, packet.pos))
    # VP8 stores its hidden reference frames as packets of their own, with this bit cleared.
    is_hidden = packet.is_discard or (codec_name == "vp8" and not memoryview(packet)[0] & 0x10)
    return *places, packet.size, packet.is_keyframe, is_hidden


def _loses_frames(packets: Packets, number: int) -> bool:
    """A transport stream's packet counter also jumps, harmlessly, where two files were joined."""
    first = max(number - 8, 0)
    steps = np.diff(packets.dts[first : number + 4])
    is_gap = steps > 1.5 * np.median(steps) if len(steps) else steps > 0
    return bool((is_gap & ~packets.is_key[first + 1 : number + 4])[number - first :].any())


def decode_from(file: Path, packets: Packets, first: int) -> Iterator[av.VideoFrame]:
    """The frames from packet `first` on. Each frame's `pts` is the number of its packet."""
    # Seeking is rough in some formats, so aim earlier and earlier. The start never fails.
    for target in dict.fromkeys(max(first - back, 0) for back in (0, 8, 64, 512, first)):
        with open_video(file) as (container, stream):
            numbered = _packets_near(container, stream, packets, target)
            head = next((pair for pair in numbered if pair[0] >= first), None)
            if head is None or (head[0], head[1].size) != (first, packets.sizes[first]):
                continue
            codec = stream.codec_context
            codec.thread_type, codec.thread_count = "AUTO", min(thread_budget(), 4)
            for number, packet in chain([head], numbered):
                packet.pts = packet.dts = number
                yield from codec.decode(packet)
            yield from codec.decode(None)
            return
    raise EOFError(DAMAGED)


def _packets_near(
    container: InputContainer, stream: av.VideoStream, packets: Packets, target: int
) -> Iterator[tuple[int, Any]]:
    """Packets with their numbers, from about `target` on; none if the seek fails."""
    if target and not _seek(container, stream, packets, target):
        return
    following = (packet for packet in container.demux(stream) if packet.size)
    if not target:
        yield from enumerate(following)
        return
    if container.format.name in _SEEK_BY_BYTES:
        next(following, None)  # it may be the tail of a frame
    for packet in following:
        (same,) = np.nonzero((packets.offsets == packet.pos) & (packets.sizes == packet.size))
        if len(same) == 1:
            yield from enumerate(chain([packet], following), int(same[0]))
            return


def _seek(container: InputContainer, stream: av.VideoStream, packets: Packets, target: int) -> bool:
    with suppress(av.FFmpegError):
        if container.format.name in _SEEK_BY_BYTES:
            offset = packets.offsets[: max(target - 1, 1)].max(initial=0)
            container.seek(int(offset), unsupported_byte_offset=True)
        else:
            stamp = max(packets.pts[target], packets.dts[target], 0)
            container.seek(int(stamp), stream=stream)
        return True
    return False
