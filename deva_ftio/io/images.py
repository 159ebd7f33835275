"""Opening one image file, within the limits."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from deva_ftio.core import limits
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.io.folders import Entry
from deva_ftio.io.tone_mapping import Levels

_LARGEST_UNZIPPED = 8 * limits.MAX_PIXELS
PLAIN_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
_NO_FULL_PAGE = 0b101  # a TIFF page's flags for a reduced copy and for a transparency mask
# `open_image` applies a stricter limit, with a better message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def open_image(file: Entry) -> Iterator[tuple[Image.Image, bytes]]:
    """The image with only its header read, and its bytes. Any failure names the file."""
    with explained(file):
        with file.open("rb") as stream:
            data = stream.read() if isinstance(file, Path) else stream.read(_LARGEST_UNZIPPED)
        with Image.open(BytesIO(data)) as image:
            limits.check_shape((image.height, image.width), file)
            yield image, data


@contextmanager
def explained(file: Entry) -> Iterator[None]:
    """Turn any failure to read the image into an error that names it."""
    try:
        yield
    except (FtioError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise FtioError(
            f"{file} is past the limit of {limits.MAX_PIXELS:,} pixels (8K); scale it down."
        ) from None
    except PermissionError:
        raise FtioError(f"{file} may not be read; change its permissions.") from None
    except Exception as error:  # Pillow, zlib and zipfile each have their own for damaged data
        reason = "not an image" if isinstance(error, UnidentifiedImageError) else error
        raise FtioError(f"{file} is damaged ({reason}); copy or write it again.") from None


def upright_shape(file: Path) -> Shape:
    """The size at which `read_picture` gives the file. Only a JPEG's is had without decoding."""
    with open_image(file) as (image, _):
        if image.format == "JPEG":
            is_turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            return (image.width, image.height) if is_turned else (image.height, image.width)
    height, width = read_at_full_depth(file).shape[:2]
    return height, width


def read_picture(file: Path, levels: Levels | None = None) -> Picture:
    """The file as RGB, turned as its orientation tag says. `levels` are for deep pixels."""
    if levels and (pixels := read_at_full_depth(file)).dtype != np.uint8:
        return levels.apply(pixels)
    return _decode(file, cv2.IMREAD_COLOR_RGB)


def read_at_full_depth(file: Path) -> NDArray[Any]:
    """The file as grey or RGB, in its own type of number."""
    pixels = _decode(file, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    return pixels if pixels.ndim == 2 else pixels[..., 2::-1]


def is_plain(file: Path, shape: Shape) -> bool:
    """Whether the file is an RGB JPEG or PNG of this size with no orientation tag to apply."""
    with explained(file), Image.open(file) as image:
        # Asking a PNG for its tags would decode it, so any tags count.
        is_turned = "exif" in image.info and (
            image.format == "PNG" or image.getexif().get(ExifTags.Base.Orientation, 1) != 1
        )
        is_usual = image.format == PLAIN_FORMATS.get(file.suffix.lower()) and image.mode == "RGB"
        return is_usual and image.size == shape[::-1] and not is_turned


def full_pages(image: Any) -> list[int]:
    """The pages of a TIFF or the frames of an animation, without thumbnails and previews."""
    if image.format != "TIFF":
        # The further pictures in a camera's JPEG are previews, depth maps or gain maps.
        return [0] if image.format == "MPO" else list(range(getattr(image, "n_frames", 1)))
    pages = []
    with warnings.catch_warnings():
        # Pillow only warns of a stack that is cut off, and takes that for its end.
        warnings.filterwarnings("error", "(Possibly c|C)orrupt EXIF")
        for page in range(image.n_frames):
            image.seek(page)
            if not page or not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _NO_FULL_PAGE:
                pages.append(page)
    return pages


def _decode(file: Path, flags: int) -> NDArray[Any]:
    with open_image(file) as (image, data):
        if getattr(image, "is_animated", False) and (count := len(full_pages(image))) > 1:
            raise FtioError(
                f"{file} is a stack of {count} pages, not one frame; "
                "give that file as dataset.path, or save each page as a file."
            )
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if pixels is None:
            raise OSError("cut off or corrupt")
        return pixels
