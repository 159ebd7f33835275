"""Frames that are the pages of one TIFF file, as microscopes and thermal cameras write them."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from deva_ftio.core import limits
from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.io.frames import Frames
from deva_ftio.io.images import explained, full_pages
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.tone_mapping import Levels, find_levels

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})

_READING = threading.Lock()


class TiffFrames(Frames):
    def __init__(self, file: Path, sampling: Sampling = Sampling()) -> None:
        super().__init__(sampling)
        self.file = file
        self._image: Any = None  # kept open, since it remembers where each page is

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_image": None}

    def close(self) -> None:
        with _READING:
            if self._image is not None:
                self._image.close()
            self._image = None

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(f"{index:05}" for index in range(len(self._pages)))

    @cached_property
    def input_shape(self) -> Shape:
        height, width = self._read_page(0).shape[:2]
        return height, width

    @cached_property
    def _pages(self) -> list[int]:
        with explained(self.file), Image.open(self.file) as image:
            pages = full_pages(image)
        limits.check_length(len(pages), self.file)
        return pages

    @cached_property
    def _levels(self) -> Levels | None:
        return find_levels(self._read_page, len(self._pages))

    def _read(self, input_index: int) -> Picture:
        pixels = self._read_page(input_index)
        if pixels.shape[:2] != self.input_shape:
            raise FtioError(f"{self.file} changes size at page {input_index}; split it there.")
        if pixels.dtype == np.uint8:
            return pixels
        return (self._levels or Levels(0, 65535)).apply(pixels)

    def _read_page(self, input_index: int) -> NDArray[Any]:
        page = self._pages[input_index]
        with _READING, explained(self.file):
            image: Any = self._image or Image.open(self.file)
            self._image = image
            image.seek(page)
            limits.check_shape((image.height, image.width), self.file)
            if image.mode.startswith(("I", "F")):
                pixels = np.asarray(image)
                return pixels.astype(pixels.dtype.newbyteorder("="))
            if 16 not in image.tag_v2.get(ExifTags.Base.BitsPerSample, ()):
                return np.array(image.convert("RGB"))
        # Pillow keeps only 8 bits of each colour.
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
        with explained(self.file):
            return cv2.imreadmulti(str(self.file), page, 1, flags=flags)[1][0][..., ::-1]

    def _input_digest(self) -> str:
        return digest_of_files([self.file])

    def _adjustments(self) -> dict[str, object]:
        return {"levels": self._levels}
