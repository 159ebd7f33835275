"""The masks that a user drew, and putting the segmented objects into an earlier result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Mask
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.annotations import VOID_ID
from deva_ftio.io.frames import Frames
from deva_ftio.io.mask_folders import masks_by_frame
from deva_ftio.io.masks import read_tracks

AnnotatedMasks = Mapping[int, Mask]  # one object's mask on each frame where it is annotated

_MOST_SHADES = 20  # a grey or RGB mask with more was drawn with a soft brush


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
    files = _files(path, frame, frames)
    tracks = read_tracks(list(files.values()), frames.input_shape)
    labels = np.argsort(tracks.source_ids)[1:]
    if tracks.id_format == "palette" and len(labels) > 1:
        labels = labels[tracks.source_ids[labels] != VOID_ID]
    if not len(labels):
        raise FtioError(f"{path} is empty; draw the object in white on black.")
    if tracks.id_format != "palette" and len(labels) > _MOST_SHADES:
        raise FtioError(
            f"{path} has {len(labels)} colours, and each would be an object; "
            "draw with a hard brush, one colour for each object, on black."
        )
    return Drawing(tracks.keep(labels), tuple(files))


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


def _files(path: Path, frame: int | None, frames: Frames) -> dict[int, Path]:
    if path.is_dir():
        if frame is not None:
            raise FtioError(f"{path} is a folder, whose masks name their frames; leave out frame=.")
        if files := masks_by_frame(path, frames):
            return files
        raise FtioError(f"No mask in {path} is named as a frame, such as {frames.names[0]}.png.")
    if frame is None:
        if path.stem not in frames.names:
            raise FtioError(f"{path} is not named as a frame; say which it shows with frame=.")
        return {frames.names.index(path.stem): path}
    used = frames.input_indices
    if frame not in used:
        raise FtioError(
            f"frame={frame} is not in the video; give one from {used[0]} to {used[-1]}"
            + (f" in steps of {used.step}." if used.step > 1 else ".")
        )
    return {used.index(frame): path}
