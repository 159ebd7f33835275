"""From rough tracks on the key frames to a label map for every frame."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from deva_ftio.core.label_map import LabelMap
from deva_ftio.networks.sam2.prompts import Prompts
from deva_ftio.networks.sam2.segments import Segment, paint, smallest_first
from deva_ftio.sources.sam2.key_frames import KeyFrame
from deva_ftio.sources.sam2.prompting import corrections, first_prompts
from deva_ftio.sources.sam2.reduction import Candidate

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

Segments = dict[int, Segment]  # by label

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
    for frame, carried in tracker.fill(rough, frames):
        trusted = {label: one for label, one in carried.items() if others[label].is_trusted}
        layers = _without_repeats(close.pop(frame), subjects), trusted, carried
        shown = {
            label: one
            for layer in layers
            for label, one in smallest_first(layer).items()
            if not one.is_empty
        }
        labels = LabelMap.from_array(paint(shown, keys[0].shape))
        yield labels, {label: round(one.confidence, 3) for label, one in shown.items()}


def _tracked_closely(
    tracker: "Tracker",
    keys: Sequence[KeyFrame],
    subjects: Mapping[int, Candidate],
    frames: range,
    advance: Callable[[float], object],
) -> dict[int, Segments]:
    """From one prompt each, and once more where one has drifted."""
    indices = [key.index for key in keys]
    tracked: dict[int, Segments] = {frame: {} for frame in frames}

    def track(prompts: Prompts, frames: range) -> Iterator[int]:
        guides = {label: _on_all_keys(subjects[label], keys) for label in prompts}
        for frame, segments in tracker.refine(guides, prompts, frames):
            around = indices[bisect_right(indices, frame) - 1], indices[bisect_left(indices, frame)]
            for label, segment in segments.items():
                # Where the survey saw nothing, the tracker could only be on a lookalike.
                is_seen = any(key in subjects[label].observations for key in around)
                tracked[frame][label] = segment if is_seen else Segment.absent(segment.shape)
            yield len(segments)

    first = {label: [one] for label, one in first_prompts(tracker, subjects, keys).items()}
    for count in track(first, frames):
        advance(count / len(frames) / len(subjects))
    for label, one in subjects.items():
        on_keys = {key: tracked[key][label] for key in indices}
        for drifted, prompts in corrections(one, keys, on_keys).items():
            deque(track({label: prompts}, drifted), maxlen=0)
    return tracked


def _on_all_keys(candidate: Candidate, keys: Sequence[KeyFrame]) -> dict[int, Segment]:
    absent = dict.fromkeys((key.index for key in keys), Segment.absent(keys[0].shape))
    return absent | {frame: one.segment for frame, one in candidate.observations.items()}


def _without_repeats(segments: Segments, subjects: Mapping[int, Candidate]) -> Segments:
    """Of two tracks of one class that are on the same object, the more confident keeps it."""
    kept: Segments = {}
    for label in sorted(segments, key=lambda one: -segments[one].confidence):
        alike = (one for one in kept if subjects[one].class_id == subjects[label].class_id)
        if all(segments[label].iou(kept[one]) < _SAME_IOU for one in alike):
            kept[label] = segments[label]
    return kept
