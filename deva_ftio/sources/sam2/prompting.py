"""The prompts from which a subject is tracked closely."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from deva_ftio.networks.detector.detections import Floats
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.sources.sam2.key_frames import KeyFrame
from deva_ftio.sources.sam2.reduction import Candidate
from deva_ftio.sources.sam2.survey import box_fit

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

_LEAST_MERIT = 0.4
_NEARLY_BEST = 0.9
_AGREES, _DRIFTED = 0.7, 0.6  # IoUs with the rough mask
_BETTER_FIT = 0.1
_CORRECTION_SPACING = 12  # frames


def first_prompts(
    tracker: "Tracker", subjects: Mapping[int, Candidate], keys: Sequence[KeyFrame]
) -> dict[int, Prompt]:
    """For each, a detection that agrees well with its rough track.

    More boxes would do harm: SAM misreads one now and then, and then follows the mistake.
    """
    sightings = {label: _sightings(one, keys) for label, one in subjects.items()}
    starts = {label: _good_starts(subjects[label], sightings[label][1]) for label in subjects}
    # Between two starts one object goes forwards and one backwards, and frames are encoded twice.
    shared = sum(map(Counter, starts.values()), Counter[int]())
    prompts = {label: one.tracklet.start for label, one in subjects.items()}
    for label, (boxes, _) in sightings.items():
        if starts[label]:
            frame = max(starts[label], key=shared.__getitem__)
            rough = subjects[label].observations[frame].segment
            prompts[label] = _prompt(tracker, frame, boxes[frame], rough)
    return prompts


def _good_starts(candidate: Candidate, merits: Mapping[int, float]) -> dict[int, float]:
    """The frames that are nearly the best, with how nearly. A closer view shows more of it."""
    values = {t: merits[t] * candidate.observations[t].segment.area ** 0.25 for t in merits}
    best = max(values.values(), default=0)
    return {frame: one / best for frame, one in values.items() if one >= _NEARLY_BEST * best}


def _prompt(tracker: "Tracker", frame: int, box: Floats, rough: Segment) -> Prompt:
    """A box alone gives the finer outline, but a rider's may give the mount as well."""
    prompt = Prompt(frame, box=tuple(box.tolist()))
    is_enough = tracker.segment(prompt).iou(rough) >= _AGREES
    return prompt if is_enough else replace(prompt, segment=rough)


def corrections(
    candidate: Candidate, keys: Sequence[KeyFrame], tracked: Mapping[int, Segment]
) -> dict[range, list[Prompt]]:
    """The frames where the close track has left the rough one, with prompts to track them from.

    The rough track wins only where the detector sides with it.
    """
    boxes, merits = _sightings(candidate, keys)
    rough = {frame: one.segment for frame, one in candidate.observations.items()}
    ious = {frame: tracked[frame].iou(one) for frame, one in rough.items()}
    agreed = [keys[0].index - 1, *sorted(t for t in ious if ious[t] >= _AGREES), keys[-1].index + 1]
    found: dict[range, list[Prompt]] = defaultdict(list)
    for frame in sorted(merits, key=lambda one: -merits[one]):
        box = boxes[frame]
        gain = box_fit(rough[frame], box[None]) - box_fit(tracked[frame], box[None])
        if gain >= _BETTER_FIT and ious[frame] < _DRIFTED:
            after = bisect(agreed, frame)
            prompts = found[range(agreed[after - 1] + 1, agreed[after])]
            if all(abs(frame - one.frame) >= _CORRECTION_SPACING for one in prompts):
                prompts.append(Prompt(frame, box=tuple(box.tolist()), segment=rough[frame]))
    return found


def _sightings(
    candidate: Candidate, keys: Sequence[KeyFrame]
) -> tuple[dict[int, Floats], dict[int, float]]:
    """By frame, the detector's box, and from 0 to 1 how good it and the rough mask are."""
    found = {key.index: key.detections for key in keys}
    boxes, merits = {}, {}
    for frame, row in candidate.matches.items():
        rough, box = candidate.observations[frame].segment, found[frame].boxes[row]
        merit = box_fit(rough, box[None]) * found[frame].scores[row] * rough.confidence
        if merit >= _LEAST_MERIT:
            boxes[frame], merits[frame] = box, float(merit)
    return boxes, merits
