"""Listing folders and zips as people keep them: clutter ignored, `frame2` before `frame10`."""

import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

Entry = Path | zipfile.Path
AnyEntry = TypeVar("AnyEntry", bound=Entry)

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})

_DIGITS = re.compile(r"(\d+)")


def natural_key(name: str) -> list[Any]:
    """Sorts numbers by their value and text without regard to case."""
    parts: list[Any] = _DIGITS.split(unicodedata.normalize("NFD", name).casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter, and other systems together."""
    return unicodedata.normalize("NFC", name)


def stem_of(entry: Entry) -> str:
    return entry.name.rpartition(".")[0] or entry.name


def suffix_of(entry: Entry) -> str:
    return entry.name[len(stem_of(entry)) :].lower()


def files_in(folder: AnyEntry, suffixes: Collection[str]) -> list[AnyEntry]:
    files = [entry for entry in _visible(folder) if suffix_of(entry) in suffixes]
    return sorted(files, key=lambda file: (natural_key(stem_of(file)), file.name))


def folders_in(folder: AnyEntry) -> list[AnyEntry]:
    folders = [entry for entry in _visible(folder) if entry.is_dir()]
    return sorted(folders, key=lambda entry: (natural_key(entry.name), entry.name))


def _visible(folder: AnyEntry) -> list[AnyEntry]:
    if not folder.is_dir():
        return []
    entries = cast(Iterator[AnyEntry], folder.iterdir())
    return [e for e in entries if not e.name.startswith((".", "__MACOSX", "@eaDir"))]
