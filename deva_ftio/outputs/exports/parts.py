"""What a worker leaves of one video, for the main process to join with the other videos' parts.

Class numbers and running ids depend on all the videos, so they are filled in at the join.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.frames import Frames

UNNAMED = "object"  # the class of an object that has none


class Header(msgspec.Struct, frozen=True):
    name: str
    shape: Shape
    length: int  # frames
    classes: dict[int, str]  # by id, for the objects that appear
    confidences: dict[int, float]


@dataclass(frozen=True)
class Part:
    folder: Path

    @cached_property
    def header(self) -> Header:
        return msgspec.json.decode((self.folder / "header.json").read_bytes(), type=Header)

    @property
    def finished_files(self) -> Path:
        """A tree of files that need no joining, laid out as in `out`."""
        return self.folder / "finished"

    def begin(self, header: Header) -> None:
        self.finished_files.mkdir(parents=True)
        (self.folder / "header.json").write_bytes(msgspec.json.encode(header))

    def write_rows(self, name: str, rows: Iterable[object]) -> None:
        with (self.folder / name).open("wb") as file:
            file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)

    def read_rows(self, name: str) -> Iterator[Any]:
        with (self.folder / name).open("rb") as file:
            yield from map(msgspec.json.decode, file)

    def move_finished_files(self, out: Path) -> None:
        for folder, _, names in os.walk(self.finished_files):
            target = made(out / Path(folder).relative_to(self.finished_files))
            for name in names:
                if (target / name).exists():
                    raise FtioError(f"Two videos give the file {name}; rename {self.header.name}.")
                Path(folder, name).rename(target / name)


@dataclass(frozen=True)
class TrackedVideo:
    """A video's result: a mask at the input's size for each frame that was used."""

    name: str
    frames: Frames
    tracks: Tracks

    @cached_property
    def header(self) -> Header:
        classes = {label: name or UNNAMED for label, name in self.tracks.classes.items()}
        known = {label: self.tracks.info_of(label).confidence for label in classes}
        steadiness = _steadiness(self.tracks)
        confidences = {
            label: round(float(steadiness[label] if value is None else value), 4)
            for label, value in known.items()
        }
        return Header(self.name, self.tracks.shape, len(self.tracks), classes, confidences)


def _steadiness(tracks: Tracks) -> NDArray[np.float64]:
    """By label, a confidence for a track whose source gives none.

    A track that follows one object changes its area little from frame to frame, and one that
    flickers, leaks or jumps does not. So this is the mean ratio of the smaller area to the larger
    over the steps in which the object is seen. One more step of 1/2 keeps short tracks modest.
    """
    ratios, steps = np.full(tracks.count + 1, 0.5), np.ones(tracks.count + 1)
    before = None
    for runs in tracks.maps:
        areas = np.bincount(runs.regions.labels, runs.regions.areas, tracks.count + 1)
        if before is not None:
            larger = np.maximum(before, areas)
            ratios += np.minimum(before, areas) / np.maximum(larger, 1)
            steps += larger > 0
        before = areas
    return ratios / steps


def class_names(parts: Sequence[Part]) -> list[str]:
    """The classes of all videos, in alphabetical order; never none, which trainers refuse."""
    return sorted({name for part in parts for name in part.header.classes.values()}) or [UNNAMED]


def class_numbers(parts: Sequence[Part], first: int) -> dict[str, int]:
    return {name: number for number, name in enumerate(class_names(parts), first)}


def made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def with_parent(file: Path) -> Path:
    return made(file.parent) / file.name
