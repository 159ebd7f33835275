"""Opening one image file, within the limits."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from deva_ftio import limits
from deva_ftio.data.folders import Entry
from deva_ftio.data.label_map import Shape
from deva_ftio.errors import FtioError

Picture = NDArray[np.uint8]  # (height, width, 3), RGB

_LARGEST_UNZIPPED = 8 * limits.MAX_PIXELS
# `open_image` applies a stricter limit, with a better message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def open_image(file: Entry) -> Iterator[tuple[Image.Image, bytes]]:
    """The image with only its header read, and its bytes. Any failure names the file."""
    try:
        with file.open("rb") as stream:
            data = stream.read() if isinstance(file, Path) else stream.read(_LARGEST_UNZIPPED)
        with Image.open(BytesIO(data)) as image:
            limits.check_shape((image.height, image.width), file)
            yield image, data
    except FtioError:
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
    """The size at which `read_picture` gives the file."""
    with open_image(file) as (image, _):
        is_turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.width, image.height) if is_turned else (image.height, image.width)


def read_picture(file: Path) -> Picture:
    """The file as RGB, turned as its rotation tag says."""
    with open_image(file) as (_, data):
        picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
        if picture is None:
            raise OSError("cut off or corrupt")
        return np.asarray(picture, np.uint8)


def resize_picture(picture: Picture, shape: Shape) -> Picture:
    """Colour or grey at another size, without aliasing."""
    # Halving is OpenCV's fast case, and many times quicker than one INTER_AREA at another ratio.
    while picture.shape[0] >= 2 * shape[0] and picture.shape[1] >= 2 * shape[1]:
        half = (picture.shape[1] // 2, picture.shape[0] // 2)
        picture = np.asarray(cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR), np.uint8)
    if picture.shape[:2] == shape:
        return picture
    return np.asarray(cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_LINEAR), np.uint8)


def shrunk_shape(shape: Shape, short_side: int) -> Shape:
    """`shape` scaled down until its shorter side is at most `short_side`."""
    scale = min(1.0, short_side / min(shape))
    return round(shape[0] * scale), round(shape[1] * scale)
