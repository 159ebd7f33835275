"""Decoding one PNG mask: palette, grey, 16-bit or RGB long ids, with or without transparency."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels, Shape
from deva_ftio.core.threads import thread_budget
from deva_ftio.core.tracks import IdFormat
from deva_ftio.io.folders import Entry
from deva_ftio.io.images import open_image
from deva_ftio.io.masks.checks import has_soft_edges, surrounding_id

VOID_ID = 255

_BIT_DEPTH = 24  # its place in a PNG file
_DAVIS_COLOURS = [0, 0, 0, 128, 0, 0]  # how that palette begins
_WIDEST_EDGE = 4  # pixels of one opacity in a row; more make an area and no edge


@dataclass(frozen=True)
class MaskFile:
    file: Entry
    ids: LabelMap  # as written: an RGB pixel is R + 256 G + 65536 B
    id_format: IdFormat
    palette: NDArray[np.uint8] | None = None  # RGBA by id


def read_mask(file: Entry, shape: Shape | None = None) -> MaskFile:
    """Read one mask, which must have `shape` if that is given."""
    with open_image(file) as (image, data):
        _check_header(file, image, shape)
        mask = _decode(file, image, data)
    colours = _colours(mask)
    if colours is not None and has_soft_edges(mask.ids, colours):
        raise FtioError(
            f"{file} has soft edges or is a picture, and each shade would be an object; draw with "
            "a hard brush, resize by nearest neighbour, and save a shape in alpha in one colour."
        )
    return mask


def _check_header(file: Entry, image: Image.Image, shape: Shape | None) -> None:
    if image.format != "PNG":
        raise FtioError(
            f"{file} is a {image.format}, not a PNG, and lossy formats change ids along "
            "every edge; have the tracker write PNG masks."
        )
    if getattr(image, "is_animated", False):
        raise FtioError(f"{file} is an animation; save each frame's mask as a file.")
    if shape and shape != (image.height, image.width):
        raise FtioError(
            f"{file} is {image.width}×{image.height}, but the video's frames are "
            f"{shape[1]}×{shape[0]}; write the masks at the size of the frames."
        )


def _decode(file: Entry, image: Image.Image, data: bytes) -> MaskFile:
    if image.mode == "P":
        return _with_palette(file, image)
    if image.has_transparency_data and image.mode in ("RGB", "RGBA"):
        runs = _runs(image.convert("RGBA"), "RGBA", "<u4")
        return MaskFile(file, _opaque_ids(file, runs, 24), "rgb")
    if image.has_transparency_data and image.mode in ("1", "L", "LA"):
        runs = _runs(image.convert("LA"), "LA", "<u2")
        return MaskFile(file, _opaque_ids(file, runs, 8), "grey")
    if image.mode == "RGB":
        return MaskFile(file, _long_ids(image, data), "rgb")
    grey = image.convert("L") if image.mode == "1" else image
    return MaskFile(file, LabelMap.from_array(np.asarray(grey)), "grey")


def _runs(image: Image.Image, layout: str, pixel_type: str) -> LabelMap:
    """With all channels of a pixel in one number."""
    pixels = np.frombuffer(image.tobytes("raw", layout), pixel_type)
    return LabelMap.from_array(pixels.reshape(image.height, image.width))


def _long_ids(image: Image.Image, data: bytes) -> LabelMap:
    """Four bytes a pixel are a long id once the top byte is cleared."""
    # Kornia decodes in 60 % of Pillow's time, but it holds the GIL, so threads prefer Pillow.
    if thread_budget() > 1 or data[_BIT_DEPTH] != 8:
        runs = _runs(image, "RGBX", "<u4")
    else:
        import kornia_rs

        rgb = kornia_rs.io.decode_image_png_u8(data, (image.height, image.width), "rgb")
        padded = cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2RGBA)
        runs = LabelMap.from_array(padded.view("<u4")[..., 0])
    return LabelMap(runs.shape, runs.lengths, runs.labels & 0xFFFFFF)


def _with_palette(file: Entry, image: Image.Image) -> MaskFile:
    ids = LabelMap.from_array(np.asarray(image))
    image.apply_transparency()
    colours = bytes(image.getpalette("RGBA") or ()).ljust(4 * 256, b"\0")
    palette = np.frombuffer(colours, np.uint8).reshape(256, 4)
    is_entry_zero_opaque = image.has_transparency_data and palette[0, 3]
    if is_entry_zero_opaque and not palette[ids.labels[ids.labels != VOID_ID], 3].all():
        raise FtioError(
            f"In the palette of {file}, the transparent entry is not 0, so either may be the "
            "background; convert the masks to RGBA, or make entry 0 the background."
        )
    return MaskFile(file, ids, "palette", palette)


def _opaque_ids(file: Entry, runs: LabelMap, colour_bits: int) -> LabelMap:
    """What is transparent is background, so black may be an object."""
    alpha, colours = runs.labels >> colour_bits, runs.labels & (1 << colour_bits) - 1
    if alpha.min() == alpha.max() > 0:
        return LabelMap(runs.shape, runs.lengths, colours)
    is_shown = _is_shown(file, runs.lengths, colours, alpha)
    is_black, ids = is_shown & (colours == 0), colours * is_shown
    if not ids.any():
        ids[is_black] = 1
    elif is_black.any() and not surrounding_id([LabelMap(runs.shape, runs.lengths, is_black)]):
        raise FtioError(
            f"{file} has black beside other colours and transparency, so black may be an object "
            "or the background; give the object another colour, or make the background one kind."
        )
    return LabelMap.from_array(LabelMap(runs.shape, runs.lengths, ids).to_array())


def _is_shown(file: Entry, lengths: Labels, colours: Labels, alpha: Labels) -> NDArray[np.bool_]:
    """A soft outline is cut where its colour is at half its full opacity."""
    _, kinds = np.unique(colours, return_inverse=True)
    peaks = np.zeros(kinds.max() + 1, alpha.dtype)
    np.maximum.at(peaks, kinds, alpha)
    partial = lengths[(alpha > 0) & (alpha < peaks[kinds])]
    if len(partial) and np.median(partial) > _WIDEST_EDGE:
        raise FtioError(
            f"{file} has areas of one colour and several levels of alpha; "
            "give each object a colour of its own, at one opacity."
        )
    return (alpha > 0) & (2 * alpha >= peaks[kinds])


def _colours(mask: MaskFile) -> NDArray[Any] | None:
    """`[channel, run]`, or None for DAVIS's palette, which only programs that know ids write."""
    ids = mask.ids.labels
    if mask.palette is not None:
        is_davis = mask.palette[:2, :3].ravel().tolist() == _DAVIS_COLOURS
        return None if is_davis else mask.palette[ids].T
    if mask.id_format == "grey":
        return ids[None]
    return np.array([ids & 0xFF, ids >> 8 & 0xFF, ids >> 16])
