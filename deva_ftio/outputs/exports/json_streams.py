"""JSON that is written piece by piece, so that no document is ever whole in memory."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec


def write_streamed(path: Path, value: object) -> None:
    """An iterator in `value` becomes a list, and a `Path` the JSON in that file."""
    with path.open("wb") as file:
        file.writelines(_pieces(value))


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, Path):
        with value.open("rb") as file:
            yield from iter(lambda: file.read(1 << 15), b"")
    elif isinstance(value, Iterator):
        yield b"["
        for index, item in enumerate(value):
            yield b"," * bool(index)
            yield from _pieces(item)
        yield b"]"
    elif isinstance(value, dict) and any(isinstance(v, Iterator | Path) for v in value.values()):
        for index, (key, item) in enumerate(value.items()):
            yield (b"," if index else b"{") + _encode(key) + b":"
            yield from _pieces(item)
        yield b"}"
    else:
        yield _encode(value)


def _encode(value: object) -> bytes:
    # pycocotools opens files in the system's own encoding, so anything but ASCII is escaped.
    text = msgspec.json.encode(value)
    return text if text.isascii() else json.dumps(value).encode()
