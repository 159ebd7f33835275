"""JSON files that people can read."""

from pathlib import Path

import msgspec


def write_json(path: Path, value: object) -> None:
    path.write_bytes(
        msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=1) + b"\n"
    )
