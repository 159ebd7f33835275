"""JSON files that people can read."""

from pathlib import Path

import msgspec

from deva_ftio.core.settings import as_text


def write_json(path: Path, value: object) -> None:
    path.write_bytes(
        msgspec.json.format(msgspec.json.encode(value, enc_hook=as_text), indent=1) + b"\n"
    )
