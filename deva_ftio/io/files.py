"""Writing files so that none is ever seen half written, and where ours and the user's are."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

PARTIAL_SUFFIX = ".partial"


def config_folder() -> Path:
    """`configs/` is beside the package in a checkout, and inside it once installed."""
    package = Path(__file__).parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def default_cache_folder() -> Path:
    return Path(os.environ.get("DEVA_FTIO_CACHE") or user_cache_path("deva_ftio"))


def downloads_folder() -> Path:
    """For datasets and weights. They are inputs, so `cache=` neither moves nor evicts them."""
    return default_cache_folder() / "downloads"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Give a temporary path, which takes the name `path` only if the block completes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, *parts: bytes) -> None:
    with atomically(path) as partial, partial.open("wb") as file:
        file.writelines(parts)
