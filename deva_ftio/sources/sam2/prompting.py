"""The prompts from which a subject is tracked closely."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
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
_AGREES, _DRIFTED = 0.7, 0.6  # IoUs with the rough mask
_BETTER_FIT = 0.1
_CORRECTION_SPACING = 12  # frames


def first_prompt(tracker: "Tracker", candidate: Candidate, keys: Sequence[KeyFrame]) -> Prompt:
    """The detection that agrees best with the rough track.

    More boxes would do harm: SAM misreads one now and then, and then follows the mistake.
    """
    boxes, merits = _sightings(candidate, keys)
    if not merits:
        return candidate.tracklet.start
    rough = {frame: candidate.observations[frame].segment for frame in merits}
    # A closer view shows more of the object.
    frame = max(merits, key=lambda one: merits[one] * rough[one].area ** 0.25)
    prompt = Prompt(frame, box=tuple(boxes[frame].tolist()))
    # A box alone gives the finer outline, but a rider's may give the mount as well.
    if tracker.segment(prompt).iou(rough[frame]) >= _AGREES:
        return prompt
    return Prompt(frame, box=prompt.box, segment=rough[frame])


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
