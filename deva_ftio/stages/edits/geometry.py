"""From the input's frames and pixels, in which edits are written, to those that are worked on."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from deva_ftio.core.edits import Add, Drawing, Edit, Fix, Marks, Point, Split, located
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape


@dataclass(frozen=True)
class Geometry:
    input_indices: range  # of the frames that are used
    input_shape: Shape
    shape: Shape  # at which they are worked on

    def check(self, edits: Iterable[Edit]) -> None:
        """Refuse frames and coordinates that the video does not have. It needs no proposals."""
        for edit in edits:
            with located(edit.where):
                if isinstance(edit, Add | Fix):
                    self.scaled(edit.marks)
                elif isinstance(edit, Split):
                    self.first_from(edit.frame)

    def first_from(self, frame: int) -> int:
        """The index of the first frame that is used from the input's `frame` on."""
        first, last = self.input_indices[0], self.input_indices[-1]
        if not first <= frame <= last:
            raise FtioError(
                f"frame {frame} is outside this run, which has frames {first} to {last} "
                "of the input, counted from 0."
            )
        return bisect_left(self.input_indices, frame)

    def index_of(self, frame: int) -> int:
        index = self.first_from(frame)
        if self.input_indices[index] != frame:
            before, after = self.input_indices[index - 1], self.input_indices[index]
            raise FtioError(
                f"dataset.stride={self.input_indices.step} skips frame {frame}; "
                f"mark frame {before} or {after}."
            )
        return index

    def scaled(self, marks: Marks) -> Marks:
        """`marks` on the frames that are worked on."""
        box = marks.box
        if box:
            left, top, right, bottom = box
            height, width = self.input_shape
            if min(left, top) < 0 or right > width or bottom > height:
                raise self._outside(f"the box {list(box)}")
            box = (*self._scaled(left, top), *self._scaled(right, bottom))
        return Marks(
            self.index_of(marks.frame),
            tuple(map(self._point, marks.points)),
            tuple(map(self._point, marks.exclude)),
            box,
            marks.drawing and self._drawing(marks.drawing),
        )

    def _point(self, point: Point) -> Point:
        (x, y), (height, width) = point, self.input_shape
        if not (0 <= x < width and 0 <= y < height):
            raise self._outside(f"the point {list(point)}")
        x, y = self._scaled(x + 0.5, y + 0.5)  # a point is a pixel's centre
        return max(0, x - 0.5), max(0, y - 0.5)

    def _scaled(self, x: float, y: float) -> Point:
        return x * self.shape[1] / self.input_shape[1], y * self.shape[0] / self.input_shape[0]

    def _drawing(self, drawing: Drawing) -> Drawing:
        name = drawing.file or "the mask"
        if drawing.mask.shape != self.input_shape:
            raise FtioError(
                f"{name} is {_size(drawing.mask.shape)}, but the frames are "
                f"{_size(self.input_shape)}; draw at the size of the input."
            )
        mask = drawing.mask.resized(self.shape)
        if drawing.mask.labels.any() and not mask.labels.any():
            raise FtioError(
                f"nothing of {name} is left at {_size(self.shape)}; raise dataset.size."
            )
        return Drawing.of(mask, drawing.file)

    def _outside(self, what: str) -> FtioError:
        return FtioError(
            f"{what} is not within the frames, which are {_size(self.input_shape)}; "
            "give the input's pixels, x first."
        )


def _size(shape: Shape) -> str:
    return f"{shape[1]}×{shape[0]}"
