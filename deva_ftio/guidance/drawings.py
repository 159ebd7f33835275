"""The masks that a user drew, and putting the segmented objects into an earlier result."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Mask
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.frames import Frames
from deva_ftio.io.masks.annotations import FolderAnnotations, read_annotation

AnnotatedMasks = Mapping[int, Mask]  # one object's mask on each frame where it is annotated


@dataclass(frozen=True)
class Drawing:
    tracks: Tracks  # a label map for each frame that was drawn; labels rise with the ids
    frame_indices: tuple[int, ...]

    @cached_property
    def maps(self) -> dict[int, LabelMap]:
        """By frame, leaving out blank drawings, which say nothing of any object."""
        pairs = zip(self.frame_indices, self.tracks.maps, strict=True)
        return {frame: runs for frame, runs in pairs if runs.labels.any()}

    def objects_in(self, shot: range) -> dict[int, AnnotatedMasks]:
        """By rising label, the masks of each object that is drawn in the shot."""
        objects: dict[int, dict[int, Mask]] = {}
        for frame, runs in self.maps.items():
            for label in runs.regions.labels.tolist() if frame in shot else ():
                objects.setdefault(label, {})[frame] = runs.to_array() == label
        return dict(sorted(objects.items()))

    def laid_over(self, frame: int, predicted: LabelMap) -> LabelMap:
        """The objects drawn on `frame` exactly as drawn, in front of the others as predicted."""
        if (drawn := self.maps.get(frame)) is None:
            return predicted
        front, back = drawn.to_array(), predicted.to_array()
        back[np.isin(back, drawn.regions.labels)] = 0
        return LabelMap.from_array(np.where(front > 0, front, back))


def read_drawing(path: Path, frame: int | None, frames: Frames) -> Drawing:
    """One PNG for the input's frame number `frame`, or PNGs that are named as their frames."""
    if not path.is_dir():
        index = _frame_index(path, frame, frames)
        return Drawing(_objects(read_annotation({index: path}, frames.input_shape), path), (index,))
    if frame is not None:
        raise FtioError(f"{path} is a folder, whose masks name their frames; leave out frame=.")
    return _read_folder(path, frames)


def numbered(objects: Tracks, first_id: int) -> Tracks:
    """The objects under the ids from `first_id` up."""
    if (highest := first_id + objects.count - 1) > MAX_OBJECTS:
        raise FtioError(
            f"The id {highest} would be needed, and masks hold {MAX_OBJECTS}; give a lower object=."
        )
    return objects.relabel([0, *range(first_id, highest + 1)])


def put_into(result: Tracks, objects: Tracks) -> Tracks:
    """`objects` in front of `result`, whose own objects of the same labels they replace."""
    earlier, new_labels = (np.flatnonzero(one.appearances) for one in (result, objects))
    kept = result.without_others(np.setdiff1d(earlier, new_labels).tolist())
    frames = (np.where(new > 0, new, old) for new, old in zip(objects, kept, strict=True))
    return Tracks(map(LabelMap.from_array, frames), np.arange(max(result.count, objects.count) + 1))


def _read_folder(folder: Path, frames: Frames) -> Drawing:
    """Drawings on frames that are not used are read too, so that no object is lost in silence."""
    used, every_frame = frames.input_indices, copy(frames)
    every_frame.input_indices = range(len(frames.input_names))
    drawn = FolderAnnotations(folder).read(every_frame)
    objects = _objects(drawn, folder)
    by_number = dict(zip(drawn.frame_indices, objects.maps, strict=True))
    maps = {used.index(number): runs for number, runs in by_number.items() if number in used}
    kept = objects.with_maps(maps.values())
    for number, runs in by_number.items():
        if not kept.appearances[runs.regions.labels].all():
            raise FtioError(
                f"An object in {folder} is drawn only on frames that are not used, such as "
                f"{frames.input_names[number]}; draw it on a frame {_described(used)}."
            )
    return Drawing(kept, tuple(maps))


def _objects(drawn: Truth, path: Path) -> Tracks:
    objects = drawn.object_tracks()
    if not objects.count:
        raise FtioError(f"{path} is empty; draw the object in white on black.")
    if objects.count > MAX_OBJECTS:
        raise FtioError(f"{path} has over {MAX_OBJECTS} colours; draw each object in one.")
    return objects


def _frame_index(file: Path, frame: int | None, frames: Frames) -> int:
    if frame is None:
        if file.stem not in frames.input_names:
            raise FtioError(f"{file} is not named as a frame; say which it shows with frame=.")
        frame = frames.input_names.index(file.stem)
    used = frames.input_indices
    if frame not in used:
        raise FtioError(f"Frame {frame} is not used; draw on a frame {_described(used)}.")
    return used.index(frame)


def _described(used: range) -> str:
    return f"from {used[0]} to {used[-1]}" + (f" in steps of {used.step}" if used.step > 1 else "")
