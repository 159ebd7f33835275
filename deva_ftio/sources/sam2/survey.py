"""Rough tracks over the key frames, by proposing and reducing (Lin et al., ICCV 2021).

The most promising box is tracked both ways, the boxes that its track explains are dropped, and
so on until none is left.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from deva_ftio.networks.detector.detections import Floats, box_ious
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.sources.sam2.key_frames import KeyFrame
from deva_ftio.sources.sam2.observations import Observation, observe
from deva_ftio.sources.sam2.seeds import Seed, seeds_of

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

SURE_SCORE = 0.9  # every such box is tracked
_UNSURE_TRACKS = 5  # how many of the others are
_SALIENT_SHARE = 0.25  # of the best seed's saliency
_PATIENCE = 3  # key frames in a row


@dataclass(eq=False)
class Tracklet:
    """An object on the key frames of one stretch of video."""

    start: Prompt
    class_id: int | None  # of the box that it started from
    score: float
    observations: dict[int, Observation] = field(default_factory=dict)  # where it is present
    is_resumed: bool = False  # it was a subject in the stretch before

    def boxes(self, frames: Iterable[int]) -> Floats:
        boxes = [self.observations[frame].segment.box for frame in frames]
        return np.array(boxes, np.float32).reshape(-1, 4)


class Survey:
    def __init__(self, tracker: "Tracker", keys: Sequence[KeyFrame]) -> None:
        self._tracker = tracker
        self._keys = {key.index: key for key in keys}
        self.tracklets: list[Tracklet] = []

    def run(self, resumed: Iterable[Tracklet] = ()) -> list[Tracklet]:
        for tracklet in resumed:
            self.follow(tracklet, is_salient=True)
        seeds = seeds_of(list(self._keys.values()))
        least = _SALIENT_SHARE * seeds[0].saliency if seeds else 0
        unsure = 0
        for seed in seeds:
            is_sure, is_salient = seed.score >= SURE_SCORE, seed.saliency >= least
            if not is_sure and (not is_salient or unsure >= _UNSURE_TRACKS):
                continue
            if (segment := self._new_segment(seed, is_salient)) is not None:
                start = Prompt(seed.key.index, segment=segment)
                self.follow(Tracklet(start, seed.class_id, seed.score), is_salient)
                unsure += not is_sure
        return self.tracklets

    def follow(self, tracklet: Tracklet, is_salient: bool) -> None:
        frames = list(self._keys)
        at = frames.index(tracklet.start.frame)
        for way in (frames[at:], frames[at::-1]):
            if len(way) > 1 or not tracklet.observations:
                self._propagate(tracklet, way, is_salient)
        if tracklet.observations:
            self.tracklets.append(tracklet)

    def _propagate(self, tracklet: Tracklet, frames: list[int], is_salient: bool) -> None:
        misses = 0
        for frame, segments in self._tracker.propagate({1: [tracklet.start]}, frames):
            key = self._keys[frame]
            if seen := observe(segments[1], key):
                tracklet.observations[frame] = seen
            is_found = seen is not None and (is_salient or _is_detected(seen.segment, key))
            misses = 0 if is_found else misses + 1
            if misses >= _PATIENCE + is_salient:
                return

    def _new_segment(self, seed: Seed, is_salient: bool) -> Segment | None:
        """The mask in the seed's box, unless a track has it already."""
        frame = seed.key.index
        present = [one for one in self.tracklets if frame in one.observations]
        for tracklet in present:
            iou = box_ious(seed.box[None], tracklet.boxes([frame])).item()
            is_alike = seed.class_id in (None, tracklet.class_id) or seed.score < SURE_SCORE
            if iou >= (0.85 if not is_alike else 0.7 if is_salient else 0.4):
                return None
        segment = self._tracker.segment(Prompt(frame, box=tuple(seed.box.tolist())))
        if segment.is_empty or box_fit(segment, seed.box[None]) < 0.5:
            return None
        covered = 0.0
        for tracklet in present:
            other = tracklet.observations[frame].segment
            if segment.iou(other) >= 0.7:
                return None
            if seed.class_id in (None, tracklet.class_id) and not (
                is_salient and seed.score >= 0.97
            ):
                covered += segment.overlap(other)
        return None if covered >= 0.7 * segment.area else segment


def _is_detected(segment: Segment, key: KeyFrame) -> bool:
    return box_fit(segment, key.detections.boxes) >= 0.4


def box_fit(segment: Segment, boxes: Floats) -> float:
    """The highest IoU of the mask's box with one of `boxes`."""
    return float(box_ious(np.array([segment.box], np.float32), boxes).max(initial=0))
