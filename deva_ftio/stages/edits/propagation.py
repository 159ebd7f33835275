"""Carrying a prompt through its shot with SAM 2."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from deva_ftio.core import binary_masks
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.stages.edits.tracked import Request, Stretch

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

_AGREEMENT = 0.85  # the IoU with the old mask from which a fix has nothing left to improve
_AGREEING_FRAMES = 3  # in a row, after which a fix stops


class Progress(NamedTuple):
    frame: int  # among those that are used
    mask: LabelMap  # of 0 and 1
    done: int
    total: int  # at most; a fix stops early


class _Tracked(NamedTuple):
    frame: int
    mask: LabelMap
    confidence: float


def first_mask(tracker: "Tracker", request: Request) -> LabelMap:
    """The mask on the prompted frame."""
    if request.marks.drawing:
        return request.marks.drawing.mask
    return binary_masks.from_array(tracker.segment(_prompt(request)).mask())


def propagate(
    tracker: "Tracker", request: Request, progress: Callable[[Progress], None] = lambda _: None
) -> Stretch:
    """The masks from the prompted frame outwards: all for an add, and for a fix the better ones."""
    frame, frames = request.marks.frame, request.frames
    results = {frame: _Tracked(frame, first_mask(tracker, request), 1.0)}
    progress(Progress(frame, results[frame].mask, 1, len(frames)))
    sides = range(frame, frames.stop), range(frames.start, frame + 1)
    for side in sides if results[frame].mask.labels.any() else ():
        tracked = _tracked(tracker, request, side)
        for one in tracked if request.old is None else _improved(tracked, request):
            results[one.frame] = one
            progress(Progress(one.frame, one.mask, len(results), len(frames)))
    maps = [results[t].mask for t in sorted(results)]
    return Stretch(min(results), Tracks(maps, [0, 0]), {t: results[t].confidence for t in results})


def _prompt(request: Request) -> Prompt:
    marks = request.marks
    mask = marks.drawing.mask if marks.drawing else (request.old or {}).get(marks.frame)
    array = None if mask is None else mask.to_array().astype(bool)
    return Prompt(marks.frame, marks.box, marks.points, marks.exclude, array)


def _tracked(tracker: "Tracker", request: Request, side: range) -> Iterator[_Tracked]:
    for frame, segments in tracker.track({1: [_prompt(request)]}, side) if len(side) > 1 else ():
        if frame != request.marks.frame:
            segment = segments[1]
            yield _Tracked(frame, binary_masks.from_array(segment.mask()), segment.confidence)


def _improved(tracked: Iterator[_Tracked], request: Request) -> Iterator[_Tracked]:
    """The frames up to where the new track has met the old one."""
    old, nothing = request.old or {}, binary_masks.empty(request.shape)
    agreeing: list[_Tracked] = []
    for one in tracked:
        agreeing.append(one)
        if binary_masks.iou(one.mask, old.get(one.frame, nothing)) < _AGREEMENT:
            yield from agreeing
            agreeing = []
        elif len(agreeing) == _AGREEING_FRAMES:
            return
