"""A bounded cache on disk, keyed by content, that parallel runs can share."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import cv2
import msgspec
import numpy as np
from xxhash import xxh3_64_digest

from deva_ftio.core.digests import digest_of, digest_of_files
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.files import PARTIAL_SUFFIX, write_atomically

T = TypeVar("T")

PROPOSALS = "proposals"  # the kind that outlives upgrades and is evicted last

_HEADER = b"deva_ftio cache 1\n"
_SUFFIX = ".entry"
_ABANDONED_AFTER = 3600  # seconds

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cache:
    """With no folder, everything is computed. A cache that fails costs time, never a result."""

    folder: Path | None
    gigabytes: float = 20

    def fetch(self, kind: str, key: object, type_: type[T], make: Callable[[], T]) -> T:
        """The stored value, or else that of `make`, which only one of racing processes calls.

        `key` is plain values and settings. The value may hold dataclasses, `Tracks` and
        `np.ndarray`. `make` must not fetch an entry of the same `kind`.
        """
        if self.folder is None:
            return make()
        path = self._path(kind, key)
        if (value := _load(path, type_)) is not None:
            return value
        with _locked(path):
            if (value := _load(path, type_)) is None:
                value = make()
                _store(path, value)
        return value

    @contextmanager
    def growing(self, kind: str, key: object, type_: type[dict[str, T]]) -> Iterator[dict[str, T]]:
        """A dictionary that is stored again if it grows. A race may lose some items."""
        if self.folder is None:
            yield {}
            return
        path = self._path(kind, key)
        items = _load(path, type_) or {}
        known = len(items)
        yield items
        if len(items) > known:
            _store(path, items)

    def holds(self, kind: str, key: object) -> bool:
        return self.folder is not None and self._path(kind, key).exists()

    def trim(self) -> None:
        """Evict down to the limit: the least recently used first, and proposals last."""
        if self.folder is None:
            return
        entries = []
        for path in self.folder.glob("entries/*/*"):
            with suppress(OSError):  # another run is trimming too
                status = path.stat()
                if path.suffix == _SUFFIX:
                    entries.append(
                        (path.parent.name == PROPOSALS, status.st_mtime, status.st_size, path)
                    )
                elif (
                    path.suffix == PARTIAL_SUFFIX
                    and time.time() - status.st_mtime > _ABANDONED_AFTER
                ):
                    path.unlink()
        excess = sum(size for _, _, size, _ in entries) - self.gigabytes * 1e9
        for _, _, size, path in sorted(entries):
            if excess <= 0:
                break
            with suppress(OSError):
                path.unlink()
            excess -= size

    def _path(self, kind: str, key: object) -> Path:
        assert self.folder is not None
        name = digest_of(key) if kind == PROPOSALS else digest_of(key, code_digest())
        return self.folder / "entries" / kind / (name + _SUFFIX)


@cache
def code_digest() -> str:
    """Changes with the code, so that nobody who edits a stage is given its old results."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest_of(digest_of_files(files), np.__version__, cv2.__version__)


def _load(path: Path, type_: type[T]) -> T | None:
    try:
        data = memoryview(path.read_bytes())
    except OSError:
        return None
    payload = data[len(_HEADER) + 8 :]
    if data[: len(_HEADER) + 8] != _HEADER + xxh3_64_digest(payload):
        log.warning("%s was damaged and is made again.", path)
        return None
    with suppress(OSError):
        os.utime(path)
    return msgspec.msgpack.decode(payload, type=type_, dec_hook=_decode)


def _store(path: Path, value: object) -> None:
    payload = msgspec.msgpack.encode(value, enc_hook=_encode)
    with _tolerated(path):
        write_atomically(path, _HEADER, xxh3_64_digest(payload), payload)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock

    with ExitStack() as stack:
        with _tolerated(path):
            # Entries share locks, so that lock files are bounded in number and never deleted.
            stack.enter_context(FileLock(path.parent / "locks" / path.name[:3]))
        yield


@contextmanager
def _tolerated(entry: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = entry.parents[2]
        _warn_once(f"The cache in {folder} cannot be written ({error.strerror}); going on without.")


@cache
def _warn_once(message: str) -> None:
    log.warning(message)


def _encode(value: Any) -> object:
    if isinstance(value, Tracks):
        return value.to_stored()
    buffer = BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return buffer.getvalue()


def _decode(type_: type, data: Any) -> Any:
    return Tracks.from_stored(data) if type_ is Tracks else np.load(BytesIO(data))
