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
from deva_ftio.sources.sam2.observations import Observation, colour_similarity, observe
from deva_ftio.sources.sam2.seeds import Seed, seeds_of

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

SURE_SCORE = 0.9  # every box with this score is tracked, unless a track explains it

_CERTAIN_SCORE = 0.97  # such a box is tried even inside a track, which may hold two objects
_UNSURE_TRACKS = 5  # how many of the boxes under `SURE_SCORE` are tracked
_SALIENT_SHARE = 0.25  # of the best seed's saliency
_PATIENCE = 3  # key frames in a row on which an object may be missed
# The IoUs from which a box is of a tracked object. A salient one gets more tries.
_SAME_BOX, _SAME_SALIENT_BOX, _SAME_BOX_OF_ANOTHER_CLASS = 0.4, 0.7, 0.85
_FITS_BOX = 0.5
_SAME_MASK = 0.7
_INSIDE = 0.7  # the share of a mask that is in others
_SAME_COLOURS = 0.7


@dataclass(eq=False)
class Tracklet:
    """An object on the key frames of one stretch of video."""

    start: Prompt
    class_id: int | None  # of the box that it started from
    score: float
    is_resumed: bool = False  # it was a subject in the stretch before
    observations: dict[int, Observation] = field(default_factory=dict)  # where it is present


class Survey:
    def __init__(self, tracker: "Tracker", keys: Sequence[KeyFrame]) -> None:
        self._tracker = tracker
        self._keys = {key.index: key for key in keys}
        self._tracklets: list[Tracklet] = []

    def run(self, resumed: Iterable[Tracklet] = ()) -> list[Tracklet]:
        for tracklet in resumed:
            self._follow(tracklet, needs_detections=False)
        seeds = seeds_of(list(self._keys.values()))
        least = _SALIENT_SHARE * seeds[0].saliency if seeds else 0
        unsure = 0
        for seed in seeds:
            is_sure, is_salient = seed.score >= SURE_SCORE, seed.saliency >= least
            if is_sure or (is_salient and unsure < _UNSURE_TRACKS):
                is_tracked = self._try(seed, is_salient)
                unsure += is_tracked and not is_sure
        return self._tracklets

    def _try(self, seed: Seed, is_salient: bool) -> bool:
        """Track the object in the seed's box, unless a track has it already."""
        frame = seed.key.index
        present = {
            one: one.observations[frame].segment
            for one in self._tracklets
            if frame in one.observations
        }
        if any(
            box_fit(other, seed.box[None]) >= _same_box_iou(seed, tracklet, is_salient)
            for tracklet, other in present.items()
        ):
            return False
        segment = self._tracker.segment(Prompt(frame, box=tuple(seed.box.tolist())))
        if segment.is_empty or box_fit(segment, seed.box[None]) < _FITS_BOX:
            return False
        if any(segment.iou(other) >= _SAME_MASK for other in present.values()):
            return False
        inside = {one: segment.overlap(other) / segment.area for one, other in present.items()}
        in_own_class = sum(inside[one] for one in inside if seed.class_id in (None, one.class_id))
        if in_own_class >= _INSIDE and not (is_salient and seed.score >= _CERTAIN_SCORE):
            return False
        tracklet = Tracklet(Prompt(frame, segment=segment), seed.class_id, seed.score)
        self._follow(tracklet, needs_detections=not is_salient)
        return True

    def _follow(self, tracklet: Tracklet, *, needs_detections: bool) -> None:
        frames = list(self._keys)
        at = frames.index(tracklet.start.frame)
        for way in (frames[at:], frames[at::-1]):
            if len(way) > 1 or not tracklet.observations:
                self._propagate(tracklet, way, needs_detections)
        if tracklet.observations:
            self._tracklets.append(tracklet)

    def _propagate(self, tracklet: Tracklet, frames: list[int], needs_detections: bool) -> None:
        misses, was_absent = 0, False
        # In the whole frame, a lost bystander is seldom found, and often one of its lookalikes.
        steps = self._tracker.propagate({1: [tracklet.start]}, frames, stays_near=needs_detections)
        for frame, segments in steps:
            key = self._keys[frame]
            seen = observe(segments[1], key)
            if seen and was_absent and not _looks_like(seen, tracklet):
                return
            if seen:
                tracklet.observations[frame] = seen
            was_absent = seen is None
            is_found = seen and (
                not needs_detections or box_fit(seen.segment, key.detections.boxes) >= _SAME_BOX
            )
            misses = 0 if is_found else misses + 1
            if misses >= _PATIENCE + (not needs_detections):
                return


def box_fit(segment: Segment, boxes: Floats) -> float:
    """The highest IoU of the mask's box with one of `boxes`."""
    return float(
        box_ious(np.array([segment.box or (0, 0, 0, 0)], np.float32), boxes).max(initial=0)
    )


def _same_box_iou(seed: Seed, tracklet: Tracklet, is_salient: bool) -> float:
    if seed.class_id != tracklet.class_id and seed.score >= SURE_SCORE:
        return _SAME_BOX_OF_ANOTHER_CLASS  # a rider's box and a mount's overlap much
    return _SAME_SALIENT_BOX if is_salient else _SAME_BOX


def _looks_like(seen: Observation, tracklet: Tracklet) -> bool:
    """Once its object has gone, the tracker may take up a stranger."""
    earlier = tracklet.observations.values()
    return any(colour_similarity(seen.colours, one.colours) >= _SAME_COLOURS for one in earlier)
