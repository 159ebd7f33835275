"""Signs that an object's mask is wrong. Each gives every frame of a shot a value from 0 to 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Labels, Mask
from deva_ftio.stages.outcome import Finding, Outcome

Values = NDArray[np.float64]  # by frame

_USUAL_CHANGE = 0.15  # in the logarithm of an area, from one frame to the next
_REACH = 12  # frames over which the doubt from a jump or a loss falls to 1/e
_SMALLNESS = 0.2  # the doubt of a mask that has next to none of its object's largest area
_LOSS = 0.8
_AT_THE_EDGE = 0.2  # the share of a cue that is left where the frame's edge may explain it
# By FTIO's verdict. What it left alone may be an occlusion, and what it repaired is a guess.
_FLAGS = {"leak": 0.6, "corrected": 0.4, "occlusion": 0.3, "minor": 0.1, "zoom": 0.1}


@dataclass(frozen=True)
class Observations:
    """What is known of one object, by frame."""

    areas: Labels
    is_at_edge: Mask
    confidences: Values  # the tracker's; 1 where it gave none
    flags: Values

    def during(self, shot: range) -> "Observations":
        frames = slice(shot.start, shot.stop)
        return Observations(
            self.areas[frames],
            self.is_at_edge[frames],
            self.confidences[frames],
            self.flags[frames],
        )


def observe(outcome: Outcome) -> Iterator[tuple[int, Observations]]:
    """Each object of the result, by its label."""
    tracks = outcome.tracks
    height, width = tracks.shape
    areas = np.zeros((max(tracks.count, len(outcome.kept)) + 1, len(tracks)), np.int32)
    is_at_edge = np.zeros(areas.shape, bool)
    for frame, runs in enumerate(tracks.maps):
        ids, pixels, boxes, _ = runs.regions
        areas[ids, frame] = pixels
        is_at_edge[ids, frame] = (boxes == (0, 0, width, height)).any(axis=1)
    for label, id_ in outcome.ids.items():
        known, confidences = tracks.info_of(id_).frame_confidences, np.ones(len(tracks))
        confidences[list(known)] = list(known.values())
        flags = _flags([one for one in outcome.findings if one.label == label], len(tracks))
        yield label, Observations(areas[id_], is_at_edge[id_], confidences, flags)


def cues_of(seen: Observations) -> dict[str, Values]:
    """By the reason to give the user. The object must be in some frame of `seen`."""
    is_present = seen.areas > 0
    explained = np.where(seen.is_at_edge, _AT_THE_EDGE, 1)
    return {
        "FTIO flagged its mask": seen.flags,
        "the tracker is unsure of it": is_present * (1 - seen.confidences),
        "it has no mask, though it was not seen to leave": ~is_present * _lost(seen),
        "its size changes abruptly nearby": is_present * _jumps(seen.areas, explained),
        "it is much smaller than elsewhere": is_present * explained * _smallness(seen.areas),
    }


def _flags(findings: Sequence[Finding], frame_count: int) -> Values:
    flags = np.zeros(frame_count)
    for one in findings:
        flags[one.frame] = max(flags[one.frame], _FLAGS[one.verdict])
    return flags


def _lost(seen: Observations) -> Values:
    """Near where the object appears or vanishes, unless it was dwindling at the frame's edge."""
    is_present = seen.areas > 0
    is_inside = is_present & ~(seen.is_at_edge & (seen.areas < seen.areas.max() / 2))
    vanishes = is_inside & np.append(~is_present[1:], False)
    appears = is_inside & np.append(False, ~is_present[:-1])
    return _LOSS * np.maximum(_fading(1.0 * vanishes), _fading(1.0 * appears[::-1])[::-1])


def _jumps(areas: Labels, explained: Values) -> Values:
    """A part is lost more often than one is gained, so the smaller side of a jump is doubted."""
    changes = np.diff(np.log1p(areas)) * (np.minimum(areas[1:], areas[:-1]) > 0)
    changes *= np.minimum(explained[1:], explained[:-1])
    falls, rises = (1 - np.exp(-np.maximum(sign * changes - _USUAL_CHANGE, 0)) for sign in (-1, 1))
    return np.maximum(_fading(np.append(0, falls)), _fading(np.append(0, rises[::-1]))[::-1])


def _smallness(areas: Labels) -> Values:
    return _SMALLNESS * (1 - np.sqrt(areas / areas.max()))


def _fading(values: Values) -> Values:
    """At each frame, the most that is left of any value up to it."""
    ramp = np.arange(len(values)) / _REACH
    return np.exp(np.maximum.accumulate(np.log(values + 1e-9) + ramp) - ramp)
