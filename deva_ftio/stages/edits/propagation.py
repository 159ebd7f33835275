"""Carrying a prompt through its shot with SAM 2."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from deva_ftio.core import binary_masks
from deva_ftio.core.label_map import LabelMap, Mask
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.stages.edits import clicks
from deva_ftio.stages.edits.correction import Correction
from deva_ftio.stages.edits.tracked import Request, Stretch

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

_UNCHANGED_FRAMES = 2  # whose old masks lack the mistake, after which a fix stops


class Progress(NamedTuple):
    frame: int  # among those that are used
    mask: LabelMap  # of 0 and 1
    done: int
    total: int  # at most; a fix stops early


class _Tracked(NamedTuple):
    frame: int
    mask: LabelMap
    confidence: float
    is_new: bool = True


def preview(tracker: "Tracker", request: Request) -> LabelMap:
    """The mask on the prompted frame, at once. Tracking refines a box's in a magnified crop."""
    prompt = _prompt(tracker, request)
    mask = tracker.segment(prompt).mask() if prompt.mask is None else prompt.mask
    return binary_masks.from_array(mask)


def propagate(
    tracker: "Tracker", request: Request, progress: Callable[[Progress], None] = lambda _: None
) -> Stretch:
    """The masks from the prompted frame outwards: all for an add, and for a fix the better ones."""
    results: dict[int, _Tracked] = {}
    for one in _outwards(tracker, request):
        results[one.frame] = one
        progress(Progress(one.frame, one.mask, len(results), len(request.frames)))
    frames = sorted(results)
    confidences = {t: results[t].confidence for t in frames if results[t].is_new}
    return Stretch(frames[0], Tracks((results[t].mask for t in frames), [0, 0]), confidences)


def _outwards(tracker: "Tracker", request: Request) -> Iterator[_Tracked]:
    prompt, frame, frames = _prompt(tracker, request), request.marks.frame, request.frames
    first = binary_masks.from_array(_first_mask(tracker, prompt))
    yield _Tracked(frame, first, 1.0)
    if not first.labels.any():
        return
    for side in (range(frame, frames.stop), range(frames.start, frame + 1)):
        tracked = _tracked(tracker, prompt, side)
        if request.old is None:
            yield from tracked
        elif correction := Correction.made_by_user(_old_mask(request, frame), first):
            yield from _corrected(tracked, request, correction)


def _prompt(tracker: "Tracker", request: Request) -> Prompt:
    """The clicks of a fix correct the object's old mask, and a box replaces it."""
    marks = request.marks
    if marks.drawing:
        return Prompt(marks.frame, mask=marks.drawing.mask.to_array() > 0)
    old = _old_mask(request, marks.frame)
    if old.labels.any() and not marks.box:
        return Prompt(marks.frame, mask=clicks.corrected(tracker, old.to_array() > 0, marks))
    return Prompt(marks.frame, marks.box, marks.points, marks.exclude)


def _first_mask(tracker: "Tracker", prompt: Prompt) -> Mask:
    if prompt.mask is not None:
        return prompt.mask
    _, segments = next(tracker.track({1: [prompt]}, range(prompt.frame, prompt.frame + 1)))
    return segments[1].mask()


def _tracked(tracker: "Tracker", prompt: Prompt, side: range) -> Iterator[_Tracked]:
    for frame, segments in tracker.track({1: [prompt]}, side) if len(side) > 1 else ():
        if frame != prompt.frame:
            segment = segments[1]
            yield _Tracked(frame, binary_masks.from_array(segment.mask()), segment.confidence)


def _corrected(
    tracked: Iterator[_Tracked], request: Request, correction: Correction
) -> Iterator[_Tracked]:
    """The frames up to the last that had the mistake, with some between that keep their masks."""
    unchanged: list[_Tracked] = []
    patience = _UNCHANGED_FRAMES
    for one in tracked:
        old = _old_mask(request, one.frame)
        # A tracker that has lost the object tells nothing about the old mask.
        if one.mask.labels.any() and (carried := correction.carried_to(old, one.mask)):
            yield from (*unchanged, one._replace(mask=carried.mask))
            correction, unchanged, patience = carried, [], _UNCHANGED_FRAMES
        else:
            unchanged.append(one._replace(mask=old, is_new=False))
            patience -= bool(old.labels.any())  # an object that is hidden may come back
            if not patience:
                return


def _old_mask(request: Request, frame: int) -> LabelMap:
    return (request.old or {}).get(frame) or binary_masks.empty(request.shape)
