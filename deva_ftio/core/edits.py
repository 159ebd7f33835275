"""A user's corrections, as values. Frames and coordinates are those of the input."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from deva_ftio.core.binary_masks import digest_of_masks
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap

Point = tuple[float, float]  # x, y
Corners = tuple[float, float, float, float]  # left, top, right, bottom; the last two excluded


@dataclass(frozen=True)
class Drawing:
    """A mask that the user drew. Two drawings are equal if their pixels are."""

    digest: str
    mask: LabelMap = field(compare=False)  # of 0 and 1
    file: Path | None = field(default=None, compare=False)

    @classmethod
    def of(cls, mask: LabelMap, file: Path | None = None) -> "Drawing":
        return cls(digest_of_masks([mask]), mask, file)


@dataclass(frozen=True)
class Marks:
    """How the user shows an object on one frame: with points and a box, or with a drawing."""

    frame: int
    points: tuple[Point, ...] = ()  # on the object
    exclude: tuple[Point, ...] = ()  # not on it
    box: Corners | None = None
    drawing: Drawing | None = None


@dataclass(frozen=True)
class Edit:
    # For messages, such as "edits.yaml, line 3".
    where: str = field(default="An edit", compare=False, kw_only=True)


@dataclass(frozen=True)
class Drop(Edit):
    name: str


@dataclass(frozen=True)
class Keep(Edit):
    name: str


@dataclass(frozen=True)
class Merge(Edit):
    names: tuple[str, ...]  # the first names the whole


@dataclass(frozen=True)
class Detach(Edit):
    name: str


@dataclass(frozen=True)
class Split(Edit):
    name: str
    frame: int  # the first of the later part


@dataclass(frozen=True)
class Add(Edit):
    marks: Marks
    class_name: str | None = None


@dataclass(frozen=True)
class Fix(Edit):
    name: str
    marks: Marks


@dataclass(frozen=True)
class Classify(Edit):
    name: str
    class_name: str | None


def names_in(edit: Edit) -> tuple[str, ...]:
    if isinstance(edit, Drop | Keep | Detach | Split | Fix | Classify):
        return (edit.name,)
    return edit.names if isinstance(edit, Merge) else ()


@contextmanager
def located(where: str) -> Iterator[None]:
    """Open the message of any `FtioError` from the block with the edit's place."""
    try:
        yield
    except FtioError as error:
        raise FtioError(f"{where}: {error}") from None
