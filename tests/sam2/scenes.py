"""Drawn videos, with a detector and a tracker that read the answers off the drawing."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from deva_ftio.core.cuts import shots
from deva_ftio.networks.detector.detections import Detections
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.sources.sam2.identities import joined
from deva_ftio.sources.sam2.stretches import ObjectFinder, stretches_of
from tests.support import textured

SHAPE = (120, 214)
CLASSES = ("person", "car", "backpack")
BACKGROUND = textured(SHAPE, 0)
RED, GREEN, BLUE, YELLOW = (220, 40, 40), (40, 200, 40), (40, 40, 220), (220, 220, 40)


@dataclass(frozen=True)
class Thing:
    """A box that moves `speed` pixels a frame. Without a `kind`, the detector misses it."""

    kind: str | None
    left: int
    top: int
    width: int = 24
    height: int = 50
    speed: float = 0
    colour: tuple = RED
    frames: range = range(10**6)
    score: float = 0.99

    def box(self, frame):
        left = self.left + round(self.speed * frame)
        return left, self.top, left + self.width, self.top + self.height


@dataclass
class Scene:
    """Plays the pictures, the detector and the tracker. A thing's mask is its whole box."""

    things: list
    length: int = 24
    detected: list = field(default_factory=list)  # the frames that the detector was given

    def __len__(self):
        return self.length

    def __getitem__(self, frame):
        picture = BACKGROUND.copy()
        for seed, thing in enumerate(self.things, 1):
            if frame in thing.frames:
                texture = textured((thing.height, thing.width), seed, thing.colour)
                picture[self.mask(thing, frame)] = texture.reshape(-1, 3)
        picture[0, 0] = frame % 256, frame // 256, 0
        return picture

    def mask(self, thing, frame):
        left, top, right, bottom = thing.box(frame)
        mask = np.zeros(SHAPE, bool)
        mask[top:bottom, left:right] = frame in thing.frames
        return mask

    def detect(self, picture):
        frame = int(picture[0, 0, 0]) + 256 * int(picture[0, 0, 1])
        self.detected.append(frame)
        seen = [one for one in self.things if one.kind and frame in one.frames]
        rows = [[one.score * (one.kind == name) for name in CLASSES] for one in seen]
        boxes = [one.box(frame) for one in seen]
        return Detections(np.float32(boxes).reshape(-1, 4), np.float32(rows).reshape(-1, 3))

    def segment(self, prompt):
        return self.segment_of(self._meant(prompt), prompt.frame)

    def propagate(self, prompts, frames, stays_near=False):
        things = {label: self._meant(own[0]) for label, own in prompts.items()}
        for frame in frames if things else ():
            yield frame, {label: self.segment_of(one, frame) for label, one in things.items()}

    def refine(self, coarse, prompts, frames):
        return self.propagate(prompts, frames)

    def fill(self, coarse, frames):
        for frame in frames:
            nearest = {
                one: min(own, key=lambda key: abs(key - frame)) for one, own in coarse.items()
            }
            yield frame, {label: coarse[label][key] for label, key in nearest.items()}

    def finder(self, advance=lambda _: None):
        return ObjectFinder(self, self, self.detect, advance)

    def proposals(self, cuts=(), key_interval=6):
        found = []
        for shot in shots(self.length, cuts):
            stretches = []
            for keys in stretches_of(shot, key_interval):
                previous = stretches[-1] if stretches else None
                stretches.append(self.finder().stretch(keys, shot, previous))
            found.append(stretches)
        return joined(found, CLASSES)

    def labels_of(self, thing, tracks):
        """The labels that the middle of its top edge has while it is there."""
        frames = [frame for frame in range(self.length) if frame in thing.frames]
        middles = ((frame, thing.box(frame)[0] + thing.width // 2) for frame in frames)
        return {int(tracks[frame][thing.top + 2, x]) for frame, x in middles}

    def _meant(self, prompt):
        left, top, right, bottom = map(round, prompt.box or prompt.segment.box)
        wanted = cv2.rectangle(np.zeros(SHAPE), (left, top), (right - 1, bottom - 1), 1, -1) > 0
        masks = [self.mask(one, prompt.frame) for one in self.things]
        return self.things[np.argmax([(m & wanted).sum() / (m | wanted).sum() for m in masks])]

    def segment_of(self, thing, frame):
        return Segment.from_mask(self.mask(thing, frame))
