"""`source=masks`: the PNGs that any tracker wrote."""

from pathlib import Path

import numpy as np

from deva_ftio.core.digests import digest_of, digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Shape
from deva_ftio.core.settings import Settings
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.folders import files_in, folders_in
from deva_ftio.io.frames import Frames
from deva_ftio.io.mask_folders import folder_of_video, mask_for_every_frame, masks_by_frame
from deva_ftio.io.masks import read_mask, read_tracks
from deva_ftio.io.video import Video
from deva_ftio.sources.base import Source


class MasksSettings(Settings, frozen=True, tag_field="name", tag="masks"):
    path: Path | None = None


class MasksSource(Source):
    """`<path>/<video>/<frame>.png`, or `<path>/<video>/<object>/<frame>.png`."""

    def __init__(self, settings: MasksSettings, *, is_only_video: bool) -> None:
        self._path = settings.path
        self._is_only_video = is_only_video

    @property
    def inputs(self) -> tuple[Path, ...]:
        return (self._path,) if self._path else ()

    def missing(self) -> list[str]:
        if self._path is None:
            return ["source=masks needs source.path: the folder that has a folder for each video."]
        if not self._path.is_dir():
            return [f"{self._path} is not a folder; point source.path to the tracker's masks."]
        return []

    def fingerprint(self, video: Video) -> str:
        folder, frames = self._folder(video), video.frames
        layers = _object_folders(folder, frames) or [_all_frames(folder, frames)]
        content = [(list(files), digest_of_files(files.values())) for files in layers]
        return digest_of(content, len(frames), frames.input_shape, frames.shape)

    def proposals(self, video: Video) -> Tracks:
        folder, frames = self._folder(video), video.frames
        if objects := _object_folders(folder, frames):
            stacked = map_ahead(
                lambda t: _stack(objects, t, frames.input_shape), range(len(frames))
            )
            return Tracks.from_frames(stacked).resized(frames.shape)
        tracks = read_tracks(mask_for_every_frame(folder, frames), frames.input_shape)
        return tracks.resized(frames.shape)

    def _folder(self, video: Video) -> Path:
        assert self._path is not None
        if folder := folder_of_video(self._path, video.name, self._is_only_video):
            return folder
        raise FtioError(
            f"{self._path / video.name} is missing; check source.path, "
            "or leave the video out with dataset.videos=[...]."
        )


def _all_frames(folder: Path, frames: Frames) -> dict[int, Path]:
    return dict(enumerate(mask_for_every_frame(folder, frames)))


def _object_folders(folder: Path, frames: Frames) -> list[dict[int, Path]]:
    """For the layout with a folder per object, each one's masks. It may skip frames."""
    if files_in(folder, {".png"}):
        return []
    return [files for one in folders_in(folder) if (files := masks_by_frame(one, frames))]


def _stack(objects: list[dict[int, Path]], index: int, shape: Shape) -> LabelMap:
    """One label map from each object's own mask. Where they overlap, the smaller is in front."""
    masks = {}
    for id_, files in enumerate(objects, 1):
        if index in files:
            runs = read_mask(files[index], shape).ids
            values = runs.labels[runs.labels != 0]
            if len(values) and values.min() != values.max():
                raise FtioError(
                    f"{files[index]} has several values, but lies in a folder for one object; "
                    "save it in black and white, or point source.path to one video's masks."
                )
            masks[id_] = runs
    frame = np.zeros(shape, np.min_scalar_type(len(objects)))
    for id_, runs in sorted(masks.items(), key=lambda one: -one[1].regions.areas.sum()):
        frame[runs.to_array() != 0] = id_
    return LabelMap.from_array(frame)
