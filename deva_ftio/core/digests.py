"""Digests of content, for cache keys and `run.json`."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from xxhash import xxh3_128


def digest_of(*values: object) -> str:
    """Digest of plain values and settings."""
    return xxh3_128(msgspec.json.encode(values, enc_hook=str, order="sorted")).hexdigest()


def digest_of_files(paths: Iterable[Path | str]) -> str:
    """Digest of the files' bytes, in order. Names and dates do not count."""
    digest = xxh3_128()
    for path in paths:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while block := file.read(1 << 18):
                digest.update(block)
            digest.update(file.tell().to_bytes(8, "little"))
    return digest.hexdigest()
