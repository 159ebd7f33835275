"""Carrying masks back to the frames where the object was visible but not tracked."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.boxes import Box, box_around
from deva_ftio.core.flow import Points, cell_centres, look_up, resized
from deva_ftio.core.label_map import LabelMap, Labels, Mask, Shape
from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.groups import Groups
from deva_ftio.stages.linking.motion import Affine, CoarseFlow, working_shape
from deva_ftio.stages.linking.settings import LinkingSettings

_FEWEST_TO_TURN = 25  # cells; a smaller mask is only shifted
_MOST_TO_FIT = 200


def backfill(
    tracks: Tracks,
    groups: Groups,
    labels: Sequence[int],
    starts: Container[tuple[int, int]],
    flows: Sequence[CoarseFlow | None],
    settings: LinkingSettings,
) -> Tracks:
    """From the last frame to the first, draw each of `labels` where it is missing.

    A mask is carried back from each (label, frame) of `starts`, and takes only unlabelled
    pixels. One that meets the last mask of another track resumes it: they are joined in `groups`.
    """
    maps = list(tracks.maps)
    carried: dict[int, _CarriedMask] = {}
    following: set[int] = set()
    for index in reversed(range(len(maps))):
        present = set(maps[index].regions.labels.tolist())
        carried = {
            label: carried.get(label) or _CarriedMask.of(label, tracks.maps[index + 1])
            for label in labels
            if flows[index] and label not in present
            if label in carried or (label in following and (label, index + 1) in starts)
        }
        following = present
        if carried and (flow := flows[index]):
            carried = _stepped_back(carried, flow, tracks.shape, settings)
            maps[index], carried = _drawn(carried, maps[index], index, groups, settings)
    return tracks.with_maps(maps)


@dataclass(frozen=True)
class _CarriedMask:
    """A mask on its way back. It is warped once, from where it was last seen, so it stays sharp."""

    mask: NDArray[np.uint8]  # cut to its box
    to_frame: Affine  # from `mask` to the frame that it has reached
    age: int = 0  # frames

    @classmethod
    def of(cls, label: int, runs: LabelMap) -> "_CarriedMask":
        rows, columns = box_around(runs, [label])
        mask = runs.crop((rows, columns)) == label
        return cls(mask.view(np.uint8), _shift(columns.start, rows.start))

    def covers(self, points: Points) -> Mask:
        places = cv2.transform(points, cv2.invertAffineTransform(self.to_frame[:2]))
        return look_up(self.mask, np.asarray(places, np.float32)) > 0

    def moved(self, motion: Affine) -> "_CarriedMask":
        return _CarriedMask(self.mask, motion @ self.to_frame, self.age + 1)

    def placed(self, shape: Shape) -> tuple[Box, Mask]:
        height, width = self.mask.shape
        corners = self.to_frame[:2] @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
        left, top = np.clip(corners.min(axis=1), 0, (shape[1] - 1, shape[0] - 1)).astype(int)
        right, bottom = np.clip(corners.max(axis=1) + 1, 1, shape[::-1]).astype(int)
        to_box = (_shift(-left, -top) @ self.to_frame)[:2]
        mask = cv2.warpAffine(self.mask, to_box, (right - left, bottom - top))
        return np.s_[top:bottom, left:right], mask > 0


def _stepped_back(
    carried: dict[int, _CarriedMask], flow: CoarseFlow, shape: Shape, settings: LinkingSettings
) -> dict[int, _CarriedMask]:
    """The masks one frame earlier, less those that are not to be seen there."""
    # Twice as fine as the kept flow, so that a small mask covers some cells.
    is_matched = flow.is_matched.repeat(2, axis=0).repeat(2, axis=1)
    grid = is_matched.shape[0], is_matched.shape[1]
    cells = cell_centres(grid, shape)
    scale = np.divide(shape, working_shape(shape))[::-1].astype(np.float32)
    arrivals = cells + resized(flow.vectors.astype(np.float32), grid) * scale
    earlier = {}
    for label, one in carried.items():
        is_inside = one.covers(arrivals)
        is_seen = is_matched[is_inside].sum() > settings.min_visible * is_inside.sum()
        if is_seen and one.age < settings.backfill_reach:
            earlier[label] = one.moved(_fit(arrivals[is_inside], cells[is_inside]))
    return earlier


def _drawn(
    carried: dict[int, _CarriedMask],
    runs: LabelMap,
    index: int,
    groups: Groups,
    settings: LinkingSettings,
) -> tuple[LabelMap, dict[int, _CarriedMask]]:
    """The frame with the masks drawn into it, and those that found room."""
    drawn, going_on = runs, {}
    for label, one in carried.items():
        box, mask = one.placed(runs.shape)
        if settings.resume and _resumes(label, runs.crop(box)[mask], runs, index, groups, settings):
            continue
        is_free = mask & (drawn.crop(box) == 0)
        if np.count_nonzero(is_free) > settings.min_visible * np.count_nonzero(mask):
            going_on[label] = one
            drawn = drawn.painted(box, is_free, label)
    return drawn if settings.backfill else runs, going_on


def _resumes(
    label: int, under: Labels, runs: LabelMap, index: int, groups: Groups, settings: LinkingSettings
) -> bool:
    """Join `label` to the track `under` its mask, if that ends here and `label` begins later."""
    new = groups.group_of(label)
    start = groups.tracklets[new].series.span.start
    if start <= index or not under.any():
        return False
    counts = np.bincount(under[under > 0])
    met = int(counts.argmax())
    overlap = counts[met] / (
        runs.regions.areas[runs.regions.labels == met][0] + len(under) - counts[met]
    )
    old = groups.group_of(met)
    has_ended = old in groups.tracklets and groups.tracklets[old].series.span[-1] == index
    if not has_ended or overlap < settings.resume_overlap or groups.are_distinct(new, old):
        return False
    reason = (
        f"Carried back from frame {start} to {index}, {name_of(new)} meets "
        f"the last mask of {name_of(old)} (IoU {overlap:.2f})."
    )
    groups.join(new, old, "resume", reason)
    return True


def _fit(sources: Points, targets: Points) -> Affine:
    """The turn, zoom and shift that most points follow; at a mask's edge some follow the scene."""
    if len(sources) >= _FEWEST_TO_TURN:
        some = slice(None, None, 1 + len(sources) // _MOST_TO_FIT)
        points = sources[some].copy(), targets[some].copy()
        similarity, _ = cv2.estimateAffinePartial2D(*points, method=cv2.LMEDS)
        if similarity is not None:
            return np.vstack([similarity, (0, 0, 1)])
    return _shift(*np.median(targets - sources, axis=0))


def _shift(x: float, y: float) -> Affine:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)
