"""One object's mask in the run-length codes of other tools, at a cost that follows its box."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import LabelMap, Labels


class Instance(NamedTuple):
    """An object in one frame."""

    runs: LabelMap
    label: int
    area: int
    box: list[int]  # left, top, width, height

    def row_counts(self) -> Labels:
        """Lengths of background and object in turn, along the rows of the box: CVAT's code."""
        left, top, width, height = self.box
        in_frame, lengths = self.runs.runs_of(self.label)
        rows, columns = self.runs.places(in_frame)
        starts = (rows - top) * width + columns - left
        return _counts(np.column_stack([starts, starts + lengths]).ravel(), width * height)

    def crop(self) -> NDArray[np.uint8]:
        """The box, with 1 on the object."""
        left, top, width, height = self.box
        is_own = (self.runs.labels == self.label).view(np.uint8)
        crop = self.runs.with_labels(is_own).crop(np.s_[top : top + height, left : left + width])
        return np.asarray(crop, np.uint8)

    def coco_code(self) -> str:
        """COCO's compressed code, which runs down the columns of the whole frame."""
        from pycocotools.mask import frPyObjects

        left, top, _, box_height = self.box
        height, width = self.runs.shape
        framed = cv2.copyMakeBorder(cv2.transpose(self.crop()), 0, 0, 1, 1, cv2.BORDER_CONSTANT)
        changes = np.flatnonzero(framed[:, 1:] != framed[:, :-1])
        columns, rows = np.divmod(changes, box_height + 1)
        counts = _counts((left + columns) * height + top + rows, height * width).tolist()
        code = frPyObjects({"size": [height, width], "counts": counts}, height, width)
        return code["counts"].decode()


def instances(runs: LabelMap) -> Iterator[Instance]:
    for row in range(len(runs.regions.labels)):
        yield _instance(runs, row)


def instance_of(runs: LabelMap, label: int) -> Instance | None:
    (rows,) = np.nonzero(runs.regions.labels == label)
    return _instance(runs, int(rows[0])) if len(rows) else None


def _instance(runs: LabelMap, row: int) -> Instance:
    labels, areas, boxes, _ = runs.regions
    left, top, right, bottom = boxes[row].tolist()
    return Instance(
        runs, int(labels[row]), int(areas[row]), [left, top, right - left, bottom - top]
    )


def _counts(edges: Labels, size: int) -> Labels:
    """Run lengths from the places where the object begins and ends. Runs that touch are fused."""
    is_edge = np.ones(len(edges), bool)
    is_edge[1:-1:2] = is_edge[2::2] = edges[1:-1:2] != edges[2::2]
    bounds = np.concatenate([[0], edges[is_edge], [size]])
    counts = bounds[1:] - bounds[:-1]
    return counts if counts[-1] else counts[:-1]
