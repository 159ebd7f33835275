"""Measuring the tracks in one frame, and the seams between them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.stages.linking.motion import Motion, reference_scale
from deva_ftio.stages.linking.series import Rows
from deva_ftio.stages.linking.tracklets import Column


class FrameMeasures(NamedTuple):
    labels: Labels
    rows: Rows  # by label, as `Column`
    pairs: Labels  # (pairs, 2): the labels that touch, lower first
    seams: Rows  # (pairs, 1): the length of their shared boundary, in sides of pixels


def measure_frame(labels: Labels, motion: Motion | None) -> FrameMeasures:
    runs = LabelMap.from_array(labels)
    present = np.unique(np.append(runs.labels, np.int32(0)))
    places, count = present.searchsorted(runs.labels), len(present)
    rows = np.zeros((count, len(Column)), np.float32)
    for column, values in _sums_of_runs(runs, motion).items():
        rows[:, column] = np.bincount(places, values, count)

    # As floats, because OpenCV dilates no wide integers.
    closed = _without_hairlines(places.astype(np.float32).repeat(runs.lengths).reshape(runs.shape))
    border = np.concatenate([closed[0], closed[-1], closed[:, 0], closed[:, -1]])
    pairs, seams = _seams(closed, count)
    rows[:, Column.BORDER] = np.bincount(border.astype(np.intp), minlength=count)
    inner = np.bincount(pairs.ravel(), seams[:, 0].repeat(2), count)
    rows[:, Column.PERIMETER] = rows[:, Column.BORDER] + inner
    is_of_tracks = pairs[:, 0] > 0
    return FrameMeasures(present[1:], rows[1:], present[pairs[is_of_tracks]], seams[is_of_tracks])


def _sums_of_runs(runs: LabelMap, motion: Motion | None) -> dict[Column, np.ndarray]:
    (height, width), starts, lengths = runs.shape, runs.starts(), runs.lengths
    top, left = runs.places(starts)
    sums: dict[Column, np.ndarray] = {
        Column.AREA: lengths,
        Column.X: (left + lengths / 2 - width / 2) * lengths,
        Column.Y: (top + 0.5 - height / 2) * lengths,
    }
    if motion:
        flows = np.add.reduceat(motion.own_flow.view(np.complex64).ravel(), starts)
        flows *= reference_scale(runs.shape)
        sums[Column.FLOW_X], sums[Column.FLOW_Y] = flows.real, flows.imag
        sums[Column.MOVING] = np.add.reduceat(motion.is_moving.ravel(), starts, dtype="u2")
    return sums


def _without_hairlines(labels: NDArray[np.float32]) -> np.ndarray:
    """Trackers leave a line of background between neighbours, which would hide that they touch."""
    closed = cv2.dilate(labels, np.ones((3, 3), np.uint8))
    return cv2.copyTo(labels, (labels > 0).view(np.uint8), closed)


def _seams(labels: np.ndarray, count: int) -> tuple[Labels, Rows]:
    """The pairs that touch among labels 0 to `count` − 1, and the length of each seam."""
    flat, width = labels.ravel(), labels.shape[1]
    across = np.flatnonzero(flat[:-1] != flat[1:])
    across = across[(across + 1) % width > 0]
    down = np.flatnonzero(flat[:-width] != flat[width:])
    one = flat[np.concatenate([across, down])].astype(np.int64)
    other = flat[np.concatenate([across + 1, down + width])].astype(np.int64)
    codes = np.minimum(one, other) * count + np.maximum(one, other)
    codes, lengths = np.unique(codes, return_counts=True)
    return np.column_stack(np.divmod(codes, count)), lengths.astype(np.float32)[:, None]
