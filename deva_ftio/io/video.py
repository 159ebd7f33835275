"""A video with its truth, and a dataset of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from deva_ftio.core.cuts import find_cuts
from deva_ftio.core.errors import FtioError
from deva_ftio.core.truth import Truth
from deva_ftio.io.folders import Entry
from deva_ftio.io.frames import Frames
from deva_ftio.io.masks.folders import find_folder, find_lone_folder

_MOST_NAMED = 10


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
    skips_frames: bool = False  # a benchmark's clip of which only every fifth frame is given
    # Only for a user's lone video, whose masks need no folder of its name: the videos left out.
    lone_among: frozenset[str] | None = None

    @cached_property
    def cuts(self) -> tuple[int, ...]:
        """The frames that begin a new shot."""
        return find_cuts(self.frames) if self.may_have_cuts else ()

    def read_truth(self) -> Truth | None:
        return self.annotations.read(self.frames) if self.annotations else None

    def find_masks(self, root: Entry) -> Entry | None:
        if self.lone_among is None:
            return find_folder(root, self.name)
        return find_lone_folder(root, self.name, self.lone_among)

    def masks_in(self, root: Entry, key: str) -> Entry:
        """The folder of this video's masks under `root`, which the override `key` names."""
        return folders_of([self], root, key)[0]


@dataclass(frozen=True)
class Dataset:
    name: str
    split: str  # the <set> in the names of the official CSVs
    videos: tuple[Video, ...]
    listed: int  # how many videos there are before `dataset.videos` picks some
    inputs: tuple[Path, ...] = ()  # never written to
    is_davis: bool = False
    unseen: frozenset[str] = frozenset()  # videos of classes that the training split lacks

    @property
    def is_subset(self) -> bool:
        return len(self.videos) < self.listed


def folders_of(videos: Sequence[Video], root: Entry, key: str) -> list[Entry]:
    """Each video's folder of masks. If one has none, a score would silently cover fewer."""
    folders = {video.name: video.find_masks(root) for video in videos}
    lacking = [name for name, folder in folders.items() if folder is None]
    if not lacking:
        return list(filter(None, folders.values()))
    others = [name for name, folder in folders.items() if folder]
    more = f" and {len(lacking) - _MOST_NAMED} more" if len(lacking) > _MOST_NAMED else ""
    raise FtioError(
        f"{root} has no masks for {', '.join(lacking[:_MOST_NAMED])}{more}: "
        f"{root / lacking[0]} is missing; check {key}, put each video's masks in a folder of its "
        f"name, or pick videos with dataset.videos=[{','.join(others) or '...'}]."
    )
