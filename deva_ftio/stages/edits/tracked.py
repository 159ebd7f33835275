"""The edits that a tracker carries through the video: `add` and `fix`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from deva_ftio.core import binary_masks
from deva_ftio.core.cuts import shots
from deva_ftio.core.edits import Add, Fix, Marks
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Shape
from deva_ftio.core.limits import MAX_PIXELS
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.edits.geometry import Geometry
from deva_ftio.stages.edits.layers import Layer, Masks, divided, flattened, mean_area
from deva_ftio.stages.edits.state import State

_COVERED = 0.25  # the share of another object that a prompt must cover to claim its pixels


@dataclass(frozen=True)
class Request:
    """All that one tracked edit depends on. Frames and pixels are those that are worked on."""

    marks: Marks
    shape: Shape
    frames: range  # that it may change: within one shot, and short of the object's other prompts
    old: Masks | None = None  # for a fix, the object's masks in `frames`


@dataclass(frozen=True)
class Stretch:
    """What a tracker made of a request: masks of 0 and 1 for the frames from `start` on."""

    start: int
    tracks: Tracks
    confidences: dict[int, float]  # by frame; one whose old mask stands has none

    @property
    def frames(self) -> range:
        return range(self.start, self.start + len(self.tracks))


Propagate = Callable[[Request], Stretch]


def stand_in(request: Request) -> Stretch:
    """One pixel on every frame that a tracker might reach, to check later edits against."""
    pixel = np.zeros(request.shape, bool)
    pixel[0, 0] = True
    maps = [binary_masks.from_array(pixel)] * len(request.frames)
    return Stretch(request.frames.start, Tracks(maps, [0, 0]), {})


def request_for(
    state: State, edit: Add | Fix, geometry: Geometry, cuts: Collection[int]
) -> Request:
    marks = geometry.scaled(edit.marks)
    shot = next(shot for shot in shots(len(state.proposals), cuts) if marks.frame in shot)
    if isinstance(edit, Add):
        return Request(marks, geometry.shape, shot)
    label = state.kept_object_named(edit.name)
    prompted = state.prompted.get(label, frozenset())
    frames = range(
        max([shot.start, *(frame + 1 for frame in prompted if frame < marks.frame)]),
        min([shot.stop, *(frame for frame in prompted if frame > marks.frame)]),
    )
    old = flattened(divided(state.layers_of(label), frames)[0])
    if not (marks.points or marks.box or marks.drawing or marks.frame in old):
        raise FtioError(
            f"{edit.name} has no mask on frame {edit.marks.frame} to exclude anything from; "
            "give points on it too."
        )
    return Request(marks, geometry.shape, frames, old)


def add(state: State, edit: Add, stretch: Stretch, frame: int) -> None:
    if not stretch.tracks.maps[frame - stretch.start].labels.any():
        raise FtioError("the tracker finds no object there; try a box, or draw a mask.")
    label = state.new_label()
    state.layers[label], state.info[label] = (), ObjectInfo(class_name=edit.class_name)
    _replace_masks(state, label, stretch, frame, overrules=edit.marks.drawing is not None)
    state.change_info(label, confidence=float(np.mean([*stretch.confidences.values()] or 1)))
    state.show(label, "added by an edit")


def fix(state: State, edit: Fix, stretch: Stretch, frame: int) -> None:
    label = state.kept_object_named(edit.name)
    _replace_masks(state, label, stretch, frame, overrules=True)
    state.move_findings(label, stretch.frames, 0)


def _replace_masks(
    state: State, label: int, stretch: Stretch, frame: int, *, overrules: bool
) -> None:
    """A prompt that `overrules` also takes pixels from the objects that the user marked earlier.

    One that does not yields to the smaller of them, as a box around a horse does to its rider.
    """
    maps = dict(zip(stretch.frames, stretch.tracks.maps, strict=True))
    masks = {t: mask for t, mask in maps.items() if mask.labels.any()}
    depth = mean_area(masks)
    for other in _covered(state, maps[frame], frame):
        if other != label and (overrules or not state.prompted.get(other)):
            _move_behind(state, other, stretch.frames, depth)

    # Negative depths lie in front of every tracked mask, whose depth is its area.
    state.prompts += 1
    front = -MAX_PIXELS + (-state.prompts if overrules else binary_masks.area(maps[frame]))
    on_prompt, elsewhere = divided((Layer(masks, depth),), {frame})
    _, unchanged = divided(state.layers_of(label), stretch.frames)
    state.layers[label] = (*unchanged, *elsewhere, *(replace(x, depth=front) for x in on_prompt))
    state.prompted[label] = state.prompted.get(label, frozenset()) | {frame}
    known = state.info_of(label).frame_confidences
    state.change_info(label, frame_confidences={**known, **stretch.confidences})


def _covered(state: State, mask: LabelMap, frame: int) -> list[int]:
    def is_covered(other: LabelMap) -> bool:
        left = binary_masks.area(binary_masks.difference(other, mask))
        return left < (1 - _COVERED) * binary_masks.area(other)

    return [label for label in state.ids if is_covered(state.mask_of(label, frame))]


def _move_behind(state: State, label: int, frames: range, depth: float) -> None:
    inside, outside = divided(state.layers_of(label), frames)
    moved = (x if x.depth < 0 else replace(x, depth=max(x.depth, depth + 1)) for x in inside)
    state.layers[label] = (*outside, *moved)
