"""The masks that a user drew, and putting what grew from them into an earlier result."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.annotations import VOID_ID
from deva_ftio.io.frames import Frames
from deva_ftio.io.mask_folders import masks_by_frame
from deva_ftio.io.masks import read_tracks

_MOST_SHADES = 20  # a grey or RGB mask with more was drawn with a soft brush


@dataclass(frozen=True)
class Drawing:
    tracks: Tracks  # a label map for each frame that was drawn; labels rise with the ids
    frame_indices: tuple[int, ...]

    @property
    def maps(self) -> dict[int, LabelMap]:
        return dict(zip(self.frame_indices, self.tracks.maps, strict=True))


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
    kept = result.without_others(
        np.setdiff1d(
            np.flatnonzero(result.appearances), np.flatnonzero(objects.appearances)
        ).tolist()
    )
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
