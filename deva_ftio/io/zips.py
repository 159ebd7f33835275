"""A zip as a folder. It is read in place, so nothing in it can reach the disk."""

import os
import posixpath
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from deva_ftio.core.errors import FtioError
from deva_ftio.io.folders import Entry

Version = tuple[str, int, int]  # a file's path, size and time of change


def folder_or_zip(path: Path, key: str) -> Entry:
    """The folder that the override `key` names, or the top of its zip."""
    if path.is_dir():
        return path
    try:
        return _member(str(path), "")
    except (OSError, zipfile.BadZipFile):
        raise FtioError(
            f"{key}={path} is neither a folder nor a whole zip; check it, or download it again."
        ) from None


def version_of(file: Entry) -> Version:
    """What changes when `file` does, without reading it."""
    status = Path(str(file if isinstance(file, Path) else file.root.filename)).stat()
    return str(file), status.st_size, status.st_mtime_ns


class _Member(zipfile.Path):
    """Unlike its base, it lists a folder without a scan of the whole zip, and it pickles."""

    def iterdir(self) -> Iterator["_Member"]:
        return (_Member(self.root, name) for name in _folders(self.root).get(self.at, ()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _member, (self.root.filename, self.at)


def _member(archive: str, name: str) -> _Member:
    return _Member(_open(version_of(Path(archive)), os.getpid()), name)


@lru_cache(maxsize=8)
def _open(version: Version, process: int) -> zipfile.ZipFile:
    """Once for each process, since forked workers would share one position in the file."""
    return zipfile.Path(version[0]).root


@lru_cache(maxsize=8)
def _folders(archive: zipfile.ZipFile) -> dict[str, list[str]]:
    members = defaultdict(list)
    for name in archive.namelist():
        parent = posixpath.dirname(name.rstrip("/"))
        members[parent and parent + "/"].append(name)
    return members
