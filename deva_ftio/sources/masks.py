"""`source=masks`: the PNGs that any tracker wrote."""

import logging
from pathlib import Path

from deva_ftio.core.digests import digest_of
from deva_ftio.core.settings import Settings
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.masks.reader import MaskFolder
from deva_ftio.io.video import Video
from deva_ftio.sources.base import Source

log = logging.getLogger(__name__)


class MasksSettings(Settings, frozen=True, tag_field="name", tag="masks"):
    path: Path | None = None  # a tracker's PNGs: <video>/<frame>.png, or a folder for each object


class MasksSource(Source):
    """`<path>/<video>/<frame>.png`, or `<path>/<video>/<object>/<frame>.png`."""

    def __init__(self, settings: MasksSettings) -> None:
        self._path = settings.path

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
        folder.require(range(len(frames)))
        # Results record this digest, so it stays as it was for folders that are numbered in order.
        ids = [id_ for place, id_ in enumerate(folder.objects, 1) if id_ != place]
        return digest_of(folder.contents(), len(frames), frames.input_shape, frames.shape, *ids)

    def proposals(self, video: Video) -> Tracks:
        folder, frames = self._folder(video), video.frames
        tracks = folder.read(range(len(frames))).tracks
        if not tracks.count:
            log.warning("The masks in %s are empty in every frame.", folder.folder)
        return tracks.resized(frames.shape)

    def _folder(self, video: Video) -> MaskFolder:
        assert self._path is not None
        folder = video.masks_in(self._path, "source.path")
        return MaskFolder(folder, video.frames, allow_more=video.skips_frames)
