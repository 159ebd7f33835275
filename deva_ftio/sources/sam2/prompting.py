"""The prompts from which a subject is tracked closely."""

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
) -> list[Prompt]:
    """Prompts where the close track has left the rough one, and the detector sides with that."""
    boxes, merits = _sightings(candidate, keys)
    prompts: list[Prompt] = []
    for frame in sorted(merits, key=lambda one: -merits[one]):
        rough, close, box = candidate.observations[frame].segment, tracked[frame], boxes[frame]
        gain = box_fit(rough, box[None]) - box_fit(close, box[None])
        is_apart = all(abs(frame - one.frame) >= _CORRECTION_SPACING for one in prompts)
        if is_apart and gain >= _BETTER_FIT and close.iou(rough) < _DRIFTED:
            prompts.append(Prompt(frame, box=tuple(box.tolist()), segment=rough))
    return prompts


def _sightings(
    candidate: Candidate, keys: Sequence[KeyFrame]
) -> tuple[dict[int, Floats], dict[int, float]]:
    """By frame, the detector's box, and from 0 to 1 how far it and the rough mask can be trusted."""
    found = {key.index: key.detections for key in keys}
    boxes, merits = {}, {}
    for frame, row in candidate.matches.items():
        rough, box = candidate.observations[frame].segment, found[frame].boxes[row]
        merit = box_fit(rough, box[None]) * found[frame].scores[row] * rough.confidence
        if merit >= _LEAST_MERIT:
            boxes[frame], merits[frame] = box, float(merit)
    return boxes, merits
