"""Tracking by detection, for the members of a crowd whom SAM 2 loses among their lookalikes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from deva_ftio.networks.detector.detections import Floats, box_areas, box_intersections
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.sources.sam2.key_frames import KeyFrame
from deva_ftio.sources.sam2.observations import observe
from deva_ftio.sources.sam2.reduction import LEAST_MATCHES, Candidate
from deva_ftio.sources.sam2.survey import SURE_SCORE, Tracklet

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker

Chain = dict[KeyFrame, Floats]  # one object's boxes, in order of time

_CROWD = 5  # trusted objects of one class
_INSIDE = 0.6  # the share of a box that is in a tracked object's
_REACH = 1.0  # how far a box's corners may move between key frames, in its longer side
_MISSED = 1  # key frames in a row


def missed_in_crowds(
    tracker: "Tracker", keys: Sequence[KeyFrame], candidates: Sequence[Candidate]
) -> Iterator[Tracklet]:
    """Tracklets of the sure detections that no trusted track explains, with a mask for each box."""
    trusted = [one for one in candidates if one.is_trusted]
    for class_id, count in Counter(one.class_id for one in trusted).items():
        if class_id is None or count < _CROWD:
            continue
        for chain in _chains(keys, [_left_over(key, class_id, trusted) for key in keys]):
            if len(chain) < min(LEAST_MATCHES, len(keys)):
                continue
            prompts = {key: Prompt(key.index, box=tuple(chain[key].tolist())) for key in chain}
            masks = {key.index: observe(tracker.segment(prompts[key]), key) for key in chain}
            if seen := {frame: one for frame, one in masks.items() if one}:
                yield Tracklet(
                    next(iter(prompts.values())), class_id, SURE_SCORE, observations=seen
                )


def _left_over(key: KeyFrame, class_id: int, trusted: list[Candidate]) -> Floats:
    sure = key.detections.at_least(SURE_SCORE)
    boxes = sure.boxes[sure.probabilities.argmax(axis=1) == class_id]
    tracked = [
        one.observations[key.index].segment.box for one in trusted if key.index in one.observations
    ]
    shared = box_intersections(boxes, np.array(tracked, np.float32).reshape(-1, 4))
    return boxes[shared.max(axis=1, initial=0) < _INSIDE * box_areas(boxes)]


def _chains(keys: Sequence[KeyFrame], boxes: Sequence[Floats]) -> list[Chain]:
    """Link each key frame's boxes to the nearest ones before them."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    chains: list[Chain] = []
    for index, (key, new) in enumerate(zip(keys, boxes, strict=True)):
        recent = keys[max(index - 1 - _MISSED, 0) : index]
        live = [chain for chain in chains if next(reversed(chain)) in recent]
        last = np.array([next(reversed(chain.values())) for chain in live]).reshape(-1, 4)
        sides = (last[:, 2:] - last[:, :2]).max(axis=1, initial=1)
        moves = np.abs(last[:, None] - new).max(axis=2) / sides[:, None]
        pairs = zip(*linear_sum_assignment(np.minimum(moves, _REACH)), strict=True)
        linked = {row: live[chain] for chain, row in pairs if moves[chain, row] < _REACH}
        for row, box in enumerate(new):
            if row not in linked:
                chains.append(linked.setdefault(row, {}))
            linked[row][key] = box
    return chains
