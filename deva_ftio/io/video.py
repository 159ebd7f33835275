"""A video with its truth, and a dataset of them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from deva_ftio.core.cuts import find_cuts
from deva_ftio.core.truth import Truth
from deva_ftio.io.frames import Frames


class Annotations(Protocol):
    """Truth that has not been read yet."""

    def read(self, frames: Frames) -> Truth: ...
    def digest(self, frames: Frames) -> str: ...


@dataclass(frozen=True)
class Video:
    name: str
    frames: Frames
    annotations: Annotations | None = None
    may_have_cuts: bool = False  # benchmark clips are single shots; users' videos need not be

    @cached_property
    def cuts(self) -> tuple[int, ...]:
        """The frames that begin a new shot."""
        return find_cuts(self.frames) if self.may_have_cuts else ()

    def read_truth(self) -> Truth | None:
        return self.annotations.read(self.frames) if self.annotations else None


@dataclass(frozen=True)
class Dataset:
    name: str
    split: str  # the <set> in the names of the official CSVs
    videos: tuple[Video, ...]
    listed: int  # how many videos there are before `dataset.videos` picks some
    inputs: tuple[Path, ...] = ()  # never written to
    is_davis: bool = False

    @property
    def is_subset(self) -> bool:
        return len(self.videos) < self.listed
