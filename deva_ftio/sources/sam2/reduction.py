"""From tracklets that overlap to one for each object, with the evidence that it is one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from deva_ftio.networks.detector.detections import Floats, box_ious
from deva_ftio.sources.sam2.key_frames import KeyFrame
from deva_ftio.sources.sam2.observations import LEAST_SPEED, Observation
from deva_ftio.sources.sam2.survey import SURE_SCORE, Tracklet

TRUSTED = 0.4  # the confidence from which a tracklet is taken for a whole object
LEAST_MATCHES = 3  # detections that show a small thing to be more than chance

_MATCH_IOU = 0.5  # of a mask's box with a detection
_SAME_BOX_IOU = 0.8  # detectors give some objects two boxes
_MOTION_WEIGHT = 0.9
_RESUMED = 0.55  # the support that a subject of the stretch before keeps
_SAME_IOU = 0.6  # of two masks
_INSIDE = 0.6  # the share of a mask that is in another
_CUT_OFF = 0.05  # of the outline
_LARGE_PART = (0.2, 0.8)  # of the carrier's area
_MOSTLY = 0.7
_LEAST_APART = 0.5  # the share of its frames in which a tracklet must be on its own object


@dataclass(frozen=True, eq=False)
class Candidate:
    """A tracklet that may be an object."""

    tracklet: Tracklet
    observations: dict[int, Observation]  # without the frames in which it is on another object
    matches: dict[int, int]  # by key frame, the row of the detection that is this object
    votes: Floats  # the mean class probabilities of those
    detected: float  # from 0 to 1: how well and how often the detector boxes it
    confidence: float  # from 0 to 1: that it follows one whole object
    carrier: "Candidate | None" = None  # the object whose mask takes this one in

    @property
    def is_trusted(self) -> bool:
        return self.confidence >= TRUSTED or bool(self.carrier and self.carrier.is_trusted)

    @cached_property
    def area(self) -> float:
        return float(np.mean([one.segment.area for one in self.observations.values()]))

    @cached_property
    def class_id(self) -> int | None:
        return int(self.votes.argmax()) if self.matches else None

    def mean(self, measure: str) -> float:
        return float(np.mean([getattr(one, measure) for one in self.observations.values()]))

    def share_in(self, other: "Candidate") -> float:
        """The share of its pixels that `other` has too."""
        shared = sum(
            one.segment.overlap(other.observations[frame].segment)
            for frame, one in self.observations.items()
            if frame in other.observations
        )
        return shared / sum(one.segment.area for one in self.observations.values())


def reduce(tracklets: Sequence[Tracklet], keys: Sequence[KeyFrame]) -> list[Candidate]:
    """Most confident first. A detection speaks for one object, and pieces are left out."""
    by_index = {key.index: key for key in keys}
    claimed: dict[int, set[int]] = defaultdict(set)
    first_views = [_assess(one, one.observations, by_index, claimed) for one in tracklets]
    first_views.sort(key=lambda one: -one.confidence)
    accepted: list[Candidate] = []
    for first_view in first_views:
        observations = _completed(first_view, first_views)
        candidate = _assess(first_view.tracklet, observations, by_index, claimed)
        own = _own_observations(candidate, accepted)
        if len(own) < _LEAST_APART * len(candidate.observations):
            continue
        if kept := _settled(_assess(candidate.tracklet, own, by_index, claimed), accepted):
            accepted.append(kept)
            for frame, row in kept.matches.items():
                boxes = by_index[frame].detections.boxes
                claimed[frame].update(
                    np.flatnonzero(box_ious(boxes[[row]], boxes) >= _SAME_BOX_IOU)
                )
    return sorted(accepted, key=lambda one: -one.confidence)


def _completed(candidate: Candidate, everyone: list[Candidate]) -> dict[int, Observation]:
    """Its observations, and on frames where it was lost, those of other tracklets of its object."""
    own = dict(candidate.observations)
    for other in everyone:
        if other.is_trusted and not other.observations.keys() <= own.keys():
            common = own.keys() & other.observations.keys()
            same = sum(
                own[t].segment.iou(other.observations[t].segment) >= _SAME_IOU for t in common
            )
            if same > _MOSTLY * len(common):
                own = other.observations | own
    return own


def _assess(
    tracklet: Tracklet,
    observations: dict[int, Observation],
    keys: dict[int, KeyFrame],
    claimed: dict[int, set[int]],
) -> Candidate:
    matches, detected, supports = {}, [], []
    for frame, seen in observations.items():
        key, box = keys[frame], np.array([seen.segment.box], np.float32)
        ious = box_ious(box, key.detections.boxes)[0]
        # In a still scene the detector repeats its mistakes, so an unsure box says little there.
        scores = key.detections.scores ** (1 if seen.speed >= LEAST_SPEED else 3)
        fits = ious * scores * (ious >= _MATCH_IOU)
        fits[list(claimed[frame])] = 0
        if fits.any():
            matches[frame] = int(fits.argmax())
        detected.append(float(fits.max(initial=0)))
        moving = box_ious(box, key.moving).max(initial=0) * _motion_contrast(seen)
        support = max(detected[-1], _MOTION_WEIGHT * moving, _RESUMED * tracklet.is_resumed)
        supports.append(support * seen.segment.confidence)
    rows = [keys[frame].detections.probabilities[row] for frame, row in matches.items()]
    classes = next(iter(keys.values())).detections.probabilities.shape[1]
    votes = np.mean(rows, axis=0) if rows else np.zeros(classes, np.float32)
    # One lucky box must not make an object: a short tracklet counts as missed once more.
    frames = len(observations) + (len(observations) < len(keys) / 2)
    return Candidate(
        tracklet, observations, matches, votes, sum(detected) / frames, sum(supports) / frames
    )


def _motion_contrast(seen: Observation) -> float:
    """1 if it moves unlike its surroundings. Water moves like them, and scenery meets the edge."""
    contrast = np.clip(2 * (seen.speed / (seen.surrounding_speed + 0.1) - 1), 0, 1)
    return float(contrast * max(1 - 3 * seen.on_border, 0))


def _own_observations(candidate: Candidate, accepted: list[Candidate]) -> dict[int, Observation]:
    """While its own object is hidden, a track tends to jump to a neighbour."""
    return {
        frame: seen
        for frame, seen in candidate.observations.items()
        if not any(
            seen.segment.iou(other.observations[frame].segment) >= _SAME_IOU
            and candidate.class_id in (None, other.class_id)
            for other in accepted
            if frame in other.observations
        )
    }


def _settled(candidate: Candidate, accepted: list[Candidate]) -> Candidate | None:
    """None for a piece of a more confident object, or such an object with something stuck to it."""
    for other in accepted:
        is_inside = candidate.share_in(other) >= _INSIDE
        if not is_inside and other.share_in(candidate) < _INSIDE:
            continue
        if candidate.class_id == other.class_id:
            return None
        if is_inside and _is_carried(candidate, other):
            candidate = replace(candidate, carrier=other)
        elif is_inside or candidate.detected < TRUSTED or not candidate.is_trusted:
            return None
    return candidate


def _is_carried(thing: Candidate, carrier: Candidate) -> bool:
    """A detector boxes small patches of a person or car by mistake, but seldom a large one."""
    if thing.mean("on_border") > _CUT_OFF:
        return False  # in a close-up, a bag's strap and the coat under it are boxed alike
    if min(thing.detected, thing.confidence) >= TRUSTED:
        return True
    is_large = _LARGE_PART[0] <= thing.area / carrier.area <= _LARGE_PART[1]
    is_sure = thing.tracklet.score >= SURE_SCORE and len(thing.matches) >= LEAST_MATCHES
    return is_large and is_sure and thing.detected >= TRUSTED / 2
