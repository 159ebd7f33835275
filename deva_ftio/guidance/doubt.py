"""Where to look: the frames on which a correction should gain most. It needs no network.

A fix spreads over the stretch that is wrong, so a frame is worth the doubt around it as well as
its own. As in BubbleNets, the frames that are offered are spread out, and are fit to mark.
"""

from collections.abc import Collection, Iterator
from heapq import merge
from itertools import islice
from typing import NamedTuple

import numpy as np

from deva_ftio.core.cuts import shots
from deva_ftio.core.pictures import Pictures
from deva_ftio.guidance.doubt_cues import Observations, Values, cues_of, observe
from deva_ftio.guidance.ranking.sharpness import is_blurred, sharpness
from deva_ftio.stages.outcome import Outcome

_STRETCH = 8  # frames on each side that a fix is expected to improve
_SPACING = 10  # frames around a marked or an offered one that count for less
_LEAST_SALIENCY = 0.05
_LEAST_SCORE = 0.02
_AS_GOOD = 0.9  # of a frame's score: its neighbour may be offered if it is much sharper
_INSPECTED = 3  # doubts whose pictures are decoded; the list is made again after each edit


class Doubt(NamedTuple):
    frame: int  # among those that are used
    label: int
    id: int
    score: float  # from 0 to 1
    reason: str
    alternatives: tuple[int, ...]  # neighbouring frames that would do as well


def doubts_in(
    outcome: Outcome, cuts: Collection[int] = (), pictures: Pictures | None = None, count: int = 20
) -> list[Doubt]:
    """The most doubtful first. A frame on which the user has marked an object is not offered.

    With `pictures`, a blurred frame among the first few gives way to a sharp neighbour.
    """
    all_shots = shots(len(outcome.tracks), cuts)
    by_object_and_shot = [
        _doubts(outcome, label, seen.during(shot), shot)
        for label, seen in observe(outcome)
        for shot in all_shots
        if seen.areas[shot.start : shot.stop].any()
    ]
    doubts = list(islice(merge(*by_object_and_shot, key=lambda doubt: -doubt.score), count))
    if pictures is not None:
        doubts[:_INSPECTED] = [_on_sharp_frame(doubt, pictures) for doubt in doubts[:_INSPECTED]]
    return doubts


def _on_sharp_frame(doubt: Doubt, pictures: Pictures) -> Doubt:
    if not doubt.alternatives:
        return doubt
    frames = (doubt.frame, *doubt.alternatives)
    sharpnesses = {frame: sharpness(pictures[frame]) for frame in sorted(frames)}
    blurred = is_blurred(np.array([sharpnesses[frame] for frame in frames]))
    return doubt._replace(frame=frames[int(blurred.argmin())])


def _doubts(outcome: Outcome, label: int, seen: Observations, shot: range) -> Iterator[Doubt]:
    cues = cues_of(seen)
    scores = _importance(outcome, label) * _gains(1 - np.prod(1 - np.array([*cues.values()]), 0))
    for frame in outcome.edited[label].prompted if label in outcome.edited else ():
        if frame in shot:
            _discount_around(scores, frame - shot.start)
    while (score := float(scores[best := int(scores.argmax())])) >= _LEAST_SCORE:
        near = (t for t in (best - 1, best + 1) if 0 <= t < len(shot))
        alternatives = tuple(shot[t] for t in near if scores[t] >= _AS_GOOD * score)
        reason = max(cues, key=lambda reason: cues[reason][best])
        yield Doubt(shot[best], label, outcome.ids[label], score, reason, alternatives)
        _discount_around(scores, best)


def _importance(outcome: Outcome, label: int) -> float:
    """Of twenty objects, most are scenery and fragments, which few users would correct."""
    if label in outcome.edited or not outcome.saliency:
        return 1
    return max(outcome.saliency[label], _LEAST_SALIENCY) ** 0.5


def _gains(errors: Values) -> Values:
    window = np.ones(2 * _STRETCH + 1)
    sums, counts = (np.convolve(x, window)[_STRETCH:-_STRETCH] for x in (errors, errors * 0 + 1))
    return np.sqrt(errors * sums / counts)


def _discount_around(scores: Values, frame: int) -> None:
    scores *= 1 - np.exp(-(((np.arange(len(scores)) - frame) / _SPACING) ** 2))
