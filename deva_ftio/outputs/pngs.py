"""Masks as PNG files."""

import zlib
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks


def _davis_palette() -> NDArray[np.uint8]:
    """PASCAL VOC's colours: an id's bits are dealt to red, green and blue, from the top down."""
    bits = np.arange(256)[:, None, None] >> np.arange(9).reshape(3, 3) & 1
    return (bits * np.array([128, 64, 32])[:, None]).sum(axis=1).astype(np.uint8)


PALETTE = _davis_palette()


def palette_png(labels: Labels, palette: NDArray[np.uint8] = PALETTE, **options: object) -> bytes:
    image = Image.fromarray(labels.astype(np.uint8, copy=False))
    image.putpalette(palette.tobytes())
    # On label maps, run-length coding is both quicker and smaller than zlib's search.
    return _encode(image, compress_type=zlib.Z_RLE, **options)


def encode_masks(tracks: Tracks) -> list[bytes]:
    """A palette PNG for each frame, with the labels as ids."""
    if tracks.count > MAX_OBJECTS:
        raise FtioError(
            f"A palette PNG holds {MAX_OBJECTS} objects, not {tracks.count}; select first."
        )
    return list(map_ahead(lambda runs: palette_png(runs.to_array()), tracks.maps))


def write_masks(folder: Path, names: Sequence[str], tracks: Tracks) -> None:
    write_pngs(folder, names, encode_masks(tracks))


def write_long_ids(folder: Path, names: Sequence[str], tracks: Tracks) -> None:
    """An RGB PNG for each frame, with the source's ids as R + 256 G + 65536 B."""

    def encode(runs: LabelMap) -> bytes:
        ids = np.repeat(tracks.source_ids[runs.labels].astype("<u4"), runs.lengths)
        image = Image.frombytes("RGB", runs.shape[::-1], ids.tobytes(), "raw", "RGBX")
        return _encode(image, compress_type=zlib.Z_RLE)

    write_pngs(folder, names, map_ahead(encode, tracks.maps))


def write_pngs(folder: Path, names: Sequence[str], pngs: Iterable[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, png in zip(names, pngs, strict=True):
        (folder / f"{name}.png").write_bytes(png)


def _encode(image: Image.Image, **options: object) -> bytes:
    buffer = BytesIO()
    image.save(buffer, "PNG", **options)
    return buffer.getvalue()
