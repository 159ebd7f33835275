"""Small videos of rectangles, and a tracker that knows where they are."""

from pathlib import Path

import numpy as np

from deva_ftio.core import binary_masks
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.edit_forms import parse_edit
from deva_ftio.stages.edits.geometry import Geometry
from deva_ftio.stages.edits.replay import Replay
from deva_ftio.stages.methods import Clip, MethodSettings, apply_method
from deva_ftio.stages.selection import SelectionSettings

FRAMES, SHAPE = 12, (40, 60)


def rectangle(left, top, right, bottom, frames=slice(None)):
    masks = np.zeros((FRAMES, *SHAPE), bool)
    masks[frames, top:bottom, left:right] = True
    return masks


P1, P2, P3 = rectangle(0, 0, 20, 20), rectangle(20, 0, 35, 20), rectangle(40, 25, 50, 35)
P4 = rectangle(0, 30, 5, 35, slice(4, 8))
PROPOSALS = Tracks.from_frames(P1 + 2 * P2 + 3 * P3 + 4 * P4)


def selected(proposals=PROPOSALS, count=3):
    """With the defaults, p1 to p3 have the ids 1 to 3, and p4 is dropped."""
    return apply_method(Clip(proposals), MethodSettings("os", SelectionSettings(max_objects=count)))


def replay_of(outcome=None, proposals=PROPOSALS, cuts=()):
    geometry = Geometry(range(FRAMES), SHAPE, SHAPE)
    return Replay(proposals, outcome or selected(proposals), geometry, lambda: cuts)


def parsed(*items):
    return [parse_edit(item, Path(), f"line {line}") for line, item in enumerate(items, 1)]


def never(request):
    raise AssertionError("nothing should be tracked")


def edited(*items, replay=None, propagate=never):
    return (replay or replay_of()).apply(parsed(*items), propagate)


def masks_of(outcome, name):
    return np.asarray(outcome.tracks) == outcome.ids[outcome.names.label_of(name)]


class StillSegment:
    confidence = 0.9

    def __init__(self, mask):
        self._mask = mask

    def mask(self):
        return self._mask


class StillTracker:
    """Takes the prompt's box or mask for the object, which never moves."""

    def __init__(self, pictures=None, *_):
        self.shape = SHAPE if pictures is None else pictures[0].shape[:2]
        self.tracked = []

    def segment(self, prompt):
        if not prompt.box:
            return StillSegment(prompt.mask)
        left, top, right, bottom = map(round, prompt.box)
        mask = np.zeros(self.shape, bool)
        mask[top:bottom, left:right] = True
        return StillSegment(mask)

    def track(self, prompts, frames):
        (prompt,) = prompts[1]
        for frame in (*range(prompt.frame, frames.stop), *range(frames.start, prompt.frame)[::-1]):
            self.tracked.append(frame)
            yield frame, {1: self.segment(prompt)}


def as_runs(mask):
    return binary_masks.from_array(mask)
