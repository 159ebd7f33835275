"""Opening one image file, within the limits."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from deva_ftio.core import limits
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.io.folders import Entry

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
