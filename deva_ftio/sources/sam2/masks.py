"""From rough tracks on the key frames to a label map for every frame."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from deva_ftio.core.label_map import LabelMap
from deva_ftio.networks.sam2.bounds import Bounds
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.sources.sam2.key_frames import KeyFrame
from deva_ftio.sources.sam2.reduction import Candidate
from deva_ftio.sources.sam2.survey import box_fit

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

Segments = dict[int, Segment]  # by label

_NEARLY_AS_GOOD = 0.85
_LEAST_FIT = 0.4
_PROMPT_SPACING = 18  # frames
_SAME_IOU = 0.8


def drawn_frames(
    tracker: "Tracker",
    keys: Sequence[KeyFrame],
    subjects: Mapping[int, Candidate],
    others: Mapping[int, Candidate],
    advance: Callable[[float], object],
) -> Iterator[tuple[LabelMap, dict[int, float]]]:
    """Each frame's label map, and the confidence of each mask in it.

    Subjects are tracked again, closely. The others are carried between key frames by optical
    flow, and lie behind. `advance` is told of each share of the work that is done.
    """
    frames = range(keys[0].index, keys[-1].index + 1)
    close = _tracked_closely(tracker, keys, subjects, frames, advance)
    rough = {label: _on_all_keys(one, keys) for label, one in others.items()}
    order = [*_front_to_back(subjects), *_front_to_back(others)]
    for frame, carried in tracker.fill(rough, frames):
        segments = _without_repeats(close.pop(frame), subjects) | carried
        shown = {one: segments[one] for one in order if one in segments}
        shown = {label: one for label, one in shown.items() if not one.is_empty}
        labels = LabelMap.from_array(tracker.paint(frame, shown))
        yield labels, {label: round(one.confidence, 3) for label, one in shown.items()}


def _tracked_closely(
    tracker: "Tracker",
    keys: Sequence[KeyFrame],
    subjects: Mapping[int, Candidate],
    frames: range,
    advance: Callable[[float], object],
) -> dict[int, Segments]:
    indices = [key.index for key in keys]
    guides = {label: _on_all_keys(one, keys) for label, one in subjects.items()}
    prompts = {label: _prompts(tracker, one, keys) for label, one in subjects.items()}
    tracked: dict[int, Segments] = {frame: {} for frame in frames}
    for frame, segments in tracker.refine(guides, prompts, frames):
        around = indices[bisect_right(indices, frame) - 1], indices[bisect_left(indices, frame)]
        for label, segment in segments.items():
            # Where the survey saw nothing, the tracker could only be on a lookalike.
            if any(key in subjects[label].observations for key in around):
                tracked[frame][label] = segment
        advance(len(segments) / len(frames) / len(subjects))
    return tracked


def _prompts(tracker: "Tracker", candidate: Candidate, keys: Sequence[KeyFrame]) -> list[Prompt]:
    """Boxes, on frames some way apart. A mask can drift, and each prompt sets it right again."""
    prompts = []
    for frame, box in _best_boxes(candidate, keys).items():
        prompt, rough = Prompt(frame, box=box), candidate.observations[frame].segment
        # A box alone gives the finer outline, but a rider's may give the mount as well.
        is_clear = tracker.segment(prompt).iou(rough) >= _SAME_IOU
        prompts.append(prompt if is_clear else Prompt(frame, box=box, segment=rough))
    return prompts or [candidate.tracklet.start]


def _best_boxes(candidate: Candidate, keys: Sequence[KeyFrame]) -> dict[int, Bounds]:
    """By frame, the detections that agree best with the rough track."""
    found = {key.index: key.detections for key in keys}
    boxes, fits, merits = {}, {}, {}
    for frame, row in candidate.matches.items():
        rough, box = candidate.observations[frame].segment, found[frame].boxes[row]
        boxes[frame] = tuple(box.tolist())
        fits[frame] = box_fit(rough, box[None]) * found[frame].scores[row] * rough.confidence
        merits[frame] = fits[frame] * rough.area**0.25  # a closer view shows more of the object
    chosen: list[int] = []
    for frame in sorted(merits, key=lambda one: -merits[one]):
        least = _NEARLY_AS_GOOD * fits[chosen[0]] if chosen else _LEAST_FIT
        if fits[frame] >= least and all(abs(frame - one) >= _PROMPT_SPACING for one in chosen):
            chosen.append(frame)
    return {frame: boxes[frame] for frame in chosen}


def _on_all_keys(candidate: Candidate, keys: Sequence[KeyFrame]) -> dict[int, Segment]:
    absent = dict.fromkeys((key.index for key in keys), Segment.absent(keys[0].shape))
    return absent | {frame: one.segment for frame, one in candidate.observations.items()}


def _front_to_back(candidates: Mapping[int, Candidate]) -> list[int]:
    """The smaller in front, since a mask often takes in what its object carries."""
    return sorted(
        candidates, key=lambda one: (not candidates[one].is_trusted, candidates[one].area)
    )


def _without_repeats(segments: Segments, subjects: Mapping[int, Candidate]) -> Segments:
    """Of two tracks of one class that are on the same object, the more confident keeps it."""
    kept: Segments = {}
    for label in sorted(segments, key=lambda one: -segments[one].confidence):
        alike = (one for one in kept if subjects[one].class_id == subjects[label].class_id)
        if all(segments[label].iou(kept[one]) < _SAME_IOU for one in alike):
            kept[label] = segments[label]
    return kept
