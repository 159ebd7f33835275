"""The zip that the DAVIS server takes."""

import struct
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.io.files import atomically
from deva_ftio.scoring.matching import DAVIS_PROPOSALS

SUBMISSION = "submission.zip"

# A PNG up to its palette: signature, IHDR, and the length and name of the next chunk.
_PNG_START = struct.Struct(">8s8xIIBB7xI4s")


class Expected(NamedTuple):
    frame_names: Sequence[str]
    shape: Shape
    highest_id: int


def write_submission(path: Path, masks: Path, videos: Mapping[str, Expected]) -> None:
    """Zip `masks/<video>/<frame>.png`. The zip gets its name only once it has passed the check."""
    with atomically(path) as partial:
        with zipfile.ZipFile(partial, "w") as archive:
            for name in _members(videos):
                # A fixed date makes equal results equal files.
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o644 << 16
                archive.writestr(member, (masks / name).read_bytes())
        check_submission(partial, videos)


def check_submission(path: Path, videos: Mapping[str, Expected]) -> None:
    """Every frame and no more, whole, at its size, with the full palette and at most 20 ids."""
    members = _members(videos)
    with zipfile.ZipFile(path) as archive:
        for name in sorted(members.keys() ^ set(archive.namelist())):
            raise FtioError(f"The submission and the dataset differ in {name}; run again.")
        for name, video in members.items():
            png = archive.read(name)
            wanted = (b"\x89PNG\r\n\x1a\n", *video.shape[::-1], 8, 3, 3 * 256, b"PLTE")
            is_whole = len(png) > _PNG_START.size and png[-8:-4] == b"IEND"
            if not is_whole or _PNG_START.unpack_from(png) != wanted:
                raise FtioError(
                    f"{name} is not a whole palette PNG of its frame's size; run again."
                )
            if video.highest_id > DAVIS_PROPOSALS:
                raise FtioError(f"{name} has ids above {DAVIS_PROPOSALS}; keep fewer objects.")


def _members(videos: Mapping[str, Expected]) -> dict[str, Expected]:
    return {
        f"{name}/{frame}.png": video
        for name, video in videos.items()
        for frame in video.frame_names
    }
