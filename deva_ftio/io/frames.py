"""The pictures of a video, read on demand."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from deva_ftio.core import limits
from deva_ftio.core.digests import digest_of, digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, resize_picture, shrunk_shape
from deva_ftio.core.threads import map_ahead
from deva_ftio.io.folders import IMAGE_SUFFIXES, files_in
from deva_ftio.io.frame_order import in_frame_order
from deva_ftio.io.images import is_plain, read_at_full_depth, read_picture, upright_shape
from deva_ftio.io.sampling import Sampling, Timing
from deva_ftio.io.tone_mapping import Levels, find_levels


class Sound(NamedTuple):
    """Where a video's sound is, if it has any."""

    file: Path
    clock_origins: tuple[float, ...]  # what the file's clocks read, in seconds, at time 0


class Frames(ABC):
    """The frames that `sampling` picks from an input. Cheap to make and to pickle.

    Any frame can be read from any thread, but reading in order is much the fastest for files.
    """

    def __init__(self, sampling: Sampling) -> None:
        self.sampling = sampling

    @property
    @abstractmethod
    def input_names(self) -> tuple[str, ...]:
        """The names of all frames of the input, without a suffix."""

    @property
    @abstractmethod
    def input_shape(self) -> Shape: ...

    @abstractmethod
    def _read(self, input_index: int) -> Picture: ...

    @abstractmethod
    def _input_digest(self) -> str: ...

    @property
    def timing(self) -> Timing:
        rate = Fraction(self.sampling.fps).limit_denominator(1001)
        return Timing(range(len(self.input_names)), 1 / rate, rate)

    @property
    def pixel_aspect(self) -> Fraction:
        """A pixel's width over its height, on a player's screen."""
        return Fraction(1)

    @property
    def sound(self) -> Sound | None:
        return None

    def image_file(self, index: int) -> Path | None:
        """The file of a frame, if each has its own."""
        return None

    def plain_file(self, index: int) -> Path | None:
        """The frame's file, if any program would read from it the picture that we do."""
        return None

    def _adjustments(self) -> dict[str, object]:
        """What is done to the pictures besides decoding and turning them, for the digest."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Free what reading holds. Reading may go on afterwards."""

    @cached_property
    def input_indices(self) -> range:
        return self.sampling.pick(self.timing)

    @cached_property
    def names(self) -> tuple[str, ...]:
        names = self.input_names
        return tuple(names[index] for index in self.input_indices)

    @cached_property
    def shape(self) -> Shape:
        """The size at which frames are given and worked on."""
        return shrunk_shape(self.input_shape, self.sampling.size or limits.MAX_SIDE)

    @cached_property
    def digest(self) -> str:
        """Users' stored proposals are keyed by this, so it changes only if the pictures do."""
        indices = self.input_indices
        picked = indices.start, indices.step, len(self)
        adjustments = [pair for pair in self._adjustments().items() if pair[1]]
        return digest_of(self._input_digest(), self.shape, *picked, *adjustments)

    def __len__(self) -> int:
        return len(self.input_indices)

    def __getitem__(self, index: int) -> Picture:
        return resize_picture(self.at_input_size(index), self.shape)

    def __iter__(self) -> Iterator[Picture]:
        return map_ahead(self.__getitem__, range(len(self)))

    def at_input_size(self, index: int) -> Picture:
        return self._read(self.input_indices[index])


class FolderFrames(Frames):
    """Frames that are image files in a folder."""

    def __init__(self, folder: Path, sampling: Sampling = Sampling()) -> None:
        super().__init__(sampling)
        self.folder = folder

    @cached_property
    def _files(self) -> list[Path]:
        files = files_in(self.folder, IMAGE_SUFFIXES)
        if not files:
            raise FtioError(
                f"{self.folder} is missing or holds no frames; restore it, "
                "or leave the video out with dataset.videos=[...]."
            )
        limits.check_length(len(files), self.folder)
        for file, following in pairwise(files):
            if file.stem == following.stem:
                raise FtioError(f"{file} and {following.name} name the same frame; keep one.")
        for file in files:
            if re.search("[\ud800-\udfff]", file.name):
                raise FtioError(
                    f"The name {str(file)!a} is not UTF-8, which JSON needs; rename it."
                )
        return in_frame_order(files)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(file.stem for file in self._files)

    @cached_property
    def input_shape(self) -> Shape:
        return upright_shape(self._files[0])

    @cached_property
    def _levels(self) -> Levels | None:
        if self._files[0].suffix.lower() in (".jpg", ".jpeg"):  # always 8 bits: spare the decoding
            return None
        return find_levels(lambda index: read_at_full_depth(self._files[index]), len(self._files))

    def image_file(self, index: int) -> Path:
        return self._files[self.input_indices[index]]

    def plain_file(self, index: int) -> Path | None:
        file = self.image_file(index)
        return file if not self._levels and is_plain(file, self.input_shape) else None

    def _adjustments(self) -> dict[str, object]:
        return {"levels": self._levels}

    def _read(self, input_index: int) -> Picture:
        picture = read_picture(self._files[input_index], self._levels)
        if picture.shape[:2] != self.input_shape:
            height, width = self.input_shape
            raise FtioError(
                f"{self._files[input_index]} is {picture.shape[1]}×{picture.shape[0]}, but "
                f"{self._files[0].name} is {width}×{height}; give all frames one size."
            )
        return picture

    def _input_digest(self) -> str:
        return digest_of_files(self._files[index] for index in self.input_indices)
