"""A bounded piece of a shot, from its pictures to its objects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from deva_ftio.core.cuts import key_frames
from deva_ftio.core.pictures import Picture, Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.detector.detections import Detections
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.sources.sam2.crowds import missed_in_crowds
from deva_ftio.sources.sam2.key_frames import KeyFrame, key_frame
from deva_ftio.sources.sam2.masks import drawn_frames
from deva_ftio.sources.sam2.reduction import Candidate, reduce
from deva_ftio.sources.sam2.subjects import Role, roles_of, saliency_of
from deva_ftio.sources.sam2.survey import Survey, Tracklet

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

_KEY_FRAMES = 20  # in a stretch, at most
_DETECTING, _SURVEYING, _DRAWING = 0.15, 0.35, 0.5  # rough shares of the time
_SAME_IOU = 0.5


@dataclass(frozen=True)
class Appearance:
    """What one stretch shows of an object."""

    role: Role
    is_tracked_closely: bool
    key_frames: list[int]  # on which it is present
    saliency: float
    confidence: float
    frame_confidences: dict[int, float]
    detections: int  # how many of the detector's boxes were this object
    votes: np.ndarray  # their mean class probabilities
    colours: np.ndarray


@dataclass(frozen=True)
class Stretch:
    """Its last frame is the first of the next stretch, if the shot goes on."""

    tracks: Tracks
    appearances: dict[int, Appearance]  # by label


def stretches_of(shot: range, key_interval: int) -> list[list[int]]:
    """The key frames of each stretch. The first and the last frame of a stretch are among them."""
    keys = sorted({*key_frames(shot, key_interval), shot[-1]})
    count = max(ceil((len(keys) - 1) / _KEY_FRAMES), 1)
    ends = [part * (len(keys) - 1) // count for part in range(count + 1)]
    return [keys[first : last + 1] for first, last in pairwise(ends)]


@dataclass(frozen=True)
class ObjectFinder:
    pictures: Pictures
    tracker: "Tracker"
    detect: Callable[[Picture], Detections]
    advance: Callable[[float], object]  # is told of each number of frames' worth of work done

    def stretch(self, indices: Sequence[int], shot: range, previous: Stretch | None) -> Stretch:
        """The objects from the first to the last of the key frames `indices`."""
        length = indices[-1] - indices[0] + (previous is None)
        keys = []
        for index in indices:
            keys.append(key_frame(self.pictures, index, shot, self.detect))
            self.advance(_DETECTING * length / len(indices))
        resumed = list(_resumed(previous, indices[0])) if previous else []
        candidates = self._candidates(keys, resumed)
        self.advance(_SURVEYING * length)
        roles = roles_of(candidates, len(keys))
        labelled = dict(enumerate(candidates, 1))
        close = {
            label: one
            for label, one in labelled.items()
            if roles[one].is_subject or (one.is_trusted and _goes_on(one, resumed))
        }
        others = {label: one for label, one in labelled.items() if label not in close}
        drawn = drawn_frames(
            self.tracker, keys, close, others, lambda share: self.advance(_DRAWING * length * share)
        )
        maps, confidences = zip(*drawn, strict=True)
        tracks = Tracks(maps, np.arange(len(labelled) + 1))
        appearances = {
            label: Appearance(
                roles[one],
                label in close,
                sorted(one.observations),
                saliency_of(one, len(keys)),
                one.confidence,
                {
                    frame: row[label]
                    for frame, row in enumerate(confidences, indices[0])
                    if label in row
                },
                len(one.matches),
                one.votes,
                np.mean([seen.colours for seen in one.observations.values()], axis=0),
            )
            for label, one in labelled.items()
            if tracks.appearances[label]
        }
        return Stretch(tracks, appearances)

    def _candidates(self, keys: list[KeyFrame], resumed: list[Tracklet]) -> list[Candidate]:
        tracklets = Survey(self.tracker, keys).run(resumed)
        candidates = reduce(tracklets, keys)
        missed = list(missed_in_crowds(self.tracker, keys, candidates))
        return reduce(tracklets + missed, keys) if missed else candidates


def _resumed(previous: Stretch, frame: int) -> Iterator[Tracklet]:
    """The subjects so far, which are followed even if they now stand still and undetected."""
    labels = previous.tracks[-1]
    for label in previous.tracks.maps[-1].regions.labels.tolist():
        if (seen := previous.appearances[label]).is_tracked_closely:
            start = Prompt(frame, segment=Segment.from_mask(labels == label))
            class_id = int(seen.votes.argmax()) if seen.detections else None
            yield Tracklet(start, class_id, float(seen.votes.sum()), is_resumed=True)


def _goes_on(candidate: Candidate, resumed: list[Tracklet]) -> bool:
    for start in (one.start for one in resumed):
        seen = candidate.observations.get(start.frame)
        if seen and start.segment and seen.segment.iou(start.segment) >= _SAME_IOU:
            return True
    return False
