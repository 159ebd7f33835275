"""Downloading into the user's cache. What has its final name there is whole."""

import logging
import shutil
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock
from tqdm import tqdm

from deva_ftio.core.digests import digest_of
from deva_ftio.core.errors import FtioError
from deva_ftio.io.files import PARTIAL_SUFFIX, downloads_folder

log = logging.getLogger(__name__)


def download(url: str, *, remedy: str) -> Path:
    """The file at `url`, fetched unless it is there. `remedy` ends the message of a failure."""
    return _once(url, _place_of(url), _fetch, remedy)


def download_and_unpack(url: str, *, remedy: str, sha256: str | None = None) -> Path:
    """The folder that the zip at `url` is unpacked into. The zip itself is not kept."""
    return _once(
        url, _place_of(url).with_suffix(""), partial(_fetch_and_unpack, sha256=sha256), remedy
    )


def _place_of(url: str) -> Path:
    return downloads_folder() / f"{digest_of(url)[:8]}-{PurePosixPath(urlsplit(url).path).name}"


def _once(url: str, target: Path, make: Callable[[str, Path], Path], remedy: str) -> Path:
    """Have `make` fill a scratch folder, and rename what it returns to `target`."""
    if target.exists():
        return target
    # The name is fixed, so that the next run clears away what a killed one left.
    scratch = target.with_name(f".{target.name}{PARTIAL_SUFFIX}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f".{target.name}.lock")):
            if not target.exists():
                log.info("Downloading %s to %s", url, target)
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                try:
                    make(url, scratch).replace(target)
                finally:
                    shutil.rmtree(scratch)
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise FtioError(f"Could not download {url} ({error}); {remedy}") from None
    return target


def _fetch(url: str, scratch: Path) -> Path:
    import pooch
    from requests import exceptions

    file = scratch / "download"
    try:
        pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 18)(url, str(file), None)
    except exceptions.ChunkedEncodingError:
        raise OSError("it was cut off") from None
    except (exceptions.ConnectionError, exceptions.Timeout):
        raise OSError("the server does not answer") from None
    _check_content(file)
    return file


def _check_content(file: Path) -> None:
    """Few checksums are published, and a server need not say how long a file is."""
    with file.open("rb") as stream:
        start = stream.read(1024)
    if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        raise OSError("the server sent a web page in its place")
    # A zip, which torch's checkpoints are too, ends with its index.
    if not start or (start.startswith(b"PK") and not zipfile.is_zipfile(file)):
        raise OSError("it was cut off")


def _fetch_and_unpack(url: str, scratch: Path, sha256: str | None) -> Path:
    import pooch

    file = _fetch(url, scratch)
    if sha256 and pooch.file_hash(str(file)) != sha256:
        raise OSError(f"its SHA-256 checksum is not the known {sha256}")
    folder = scratch / "unpacked"
    folder.mkdir()
    with zipfile.ZipFile(file) as archive:
        # `extract` checks each CRC, makes no links, and strips ".." and roots from names.
        for member in tqdm(archive.infolist(), desc="Unpacking", unit="file", disable=None):
            archive.extract(member, folder)
    return folder
