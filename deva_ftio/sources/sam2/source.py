"""`source=sam2`: segment everything on key frames, and track it."""

import logging
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from itertools import count
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from deva_ftio.core.cuts import shots
from deva_ftio.core.digests import digest_of
from deva_ftio.core.errors import refuse_if
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2 import weights as model
from deva_ftio.sources.base import Source
from deva_ftio.sources.sam2.by_flow import track_by_flow
from deva_ftio.sources.sam2.roster import Roster
from deva_ftio.sources.sam2.settings import Sam2Settings

if TYPE_CHECKING:
    from deva_ftio.sources.deva.point_grid import Detector

log = logging.getLogger(__name__)


class Sam2Source(Source):
    is_tracker = True

    def __init__(self, settings: Sam2Settings, hardware: Hardware) -> None:
        self.settings = settings
        self.hardware = hardware

    @property
    def inputs(self) -> tuple[Path, ...]:
        folder = model.local_folder(self.settings.weights)
        return (folder,) if folder else ()

    def missing(self) -> list[str]:
        return model.missing(self.settings)

    def prepare(self, videos: Sequence[Video]) -> None:
        model.weights_folder(self.settings.weights)

    def announce(self, videos: Sequence[Video]) -> None:
        from deva_ftio.sources.sam2.pace import measure_pace

        frames = sum(len(video.frames) for video in videos)
        keys = sum(len(self._keys(len(video.frames))) for video in videos)
        sample = videos[0].frames[len(videos[0].frames) // 2]
        recent_frames = self.settings.recent_frames if self._tracker == "memory" else None
        pace = measure_pace(sample, self._detector, recent_frames)
        log.info(
            "SAM 2 will take about %s on %s (key frames: %d, frames: %d, tracker: %s).",
            timedelta(seconds=ceil(keys * pace.key_frame + frames * pace.frame)),
            self.hardware.torch_device(),
            keys,
            frames,
            self._tracker,
        )

    def fingerprint(self, video: Video) -> str:
        return digest_of(self._setup_digest, video.frames.digest, video.cuts)

    def proposals(self, video: Video) -> Tracks:
        maps, frames = self._track(video), len(video.frames)
        return Tracks.from_frames(tqdm(maps, video.name, frames, leave=False, disable=None))

    def _track(self, video: Video) -> Iterator[LabelMap]:
        from deva_ftio.sources.sam2.by_memory import track_by_memory

        settings, detector, labels = self.settings, self._detector, count(1)
        for shot in shots(len(video.frames), video.cuts):
            pictures, keys = map_ahead(video.frames.__getitem__, shot), self._keys(len(shot))
            roster = Roster(labels, settings.patience)
            if self._tracker == "flow":
                yield from track_by_flow(pictures, keys, detector.detect, roster)
            else:
                yield from track_by_memory(pictures, keys, detector, roster, settings.recent_frames)

    def _keys(self, frame_count: int) -> set[int]:
        return {*range(0, frame_count, self.settings.key_interval), frame_count - 1}

    @cached_property
    def _tracker(self) -> str:
        if self.settings.tracker != "auto":
            return self.settings.tracker
        return "memory" if self.hardware.torch_device().type == "cuda" else "flow"

    @cached_property
    def _setup_digest(self) -> str:
        return model.fingerprint_on(self.settings, self.hardware)

    @cached_property
    def _detector(self) -> "Detector":
        refuse_if(self.missing())
        from deva_ftio.sources.deva.point_grid import Detector

        return Detector(self.settings, self.hardware)
