"""The source: each stretch of each shot through the checkpoints, and then all of them joined."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from deva_ftio.core.cuts import shots
from deva_ftio.core.digests import digest_of
from deva_ftio.core.errors import refuse_if
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import Cache
from deva_ftio.io.video import Video
from deva_ftio.networks.detector import weights as detector_weights
from deva_ftio.networks.detector.settings import DetectorSettings
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2 import weights as sam2_weights
from deva_ftio.sources.base import Source
from deva_ftio.sources.sam2.identities import joined
from deva_ftio.sources.sam2.progress import Progress
from deva_ftio.sources.sam2.settings import Sam2Settings, fine_crop_size
from deva_ftio.sources.sam2.stretches import ObjectFinder, Stretch, stretches_of

_REVISION = 5  # raise it when the same networks and settings give other proposals


class Sam2Source(Source):
    is_tracker = True

    def __init__(
        self,
        settings: Sam2Settings,
        hardware: Hardware,
        detector: DetectorSettings = DetectorSettings(),
    ) -> None:
        self.settings, self.hardware, self.detector = settings, hardware, detector

    @property
    def inputs(self) -> tuple[Path, ...]:
        folders = (
            sam2_weights.weights_of(self.settings).local_folder,
            detector_weights.weights_of(self.detector).local_folder,
        )
        return tuple(folder for folder in folders if folder)

    def missing(self) -> list[str]:
        return detector_weights.missing(self.detector) or sam2_weights.missing(self.settings)

    def prepare(self, videos: Sequence[Video]) -> None:
        sam2_weights.weights_of(self.settings).folder()
        detector_weights.class_names(self.detector)

    def fingerprint(self, video: Video) -> str:
        return digest_of(self._setup_digest, video.frames.digest, video.may_have_cuts)

    def proposals(self, video: Video) -> Tracks:
        return self.resumable_proposals(video, Cache(None))

    def resumable_proposals(self, video: Video, checkpoints: Cache) -> Tracks:
        key, found = self.fingerprint(video), []
        with closing(Progress(video.name, len(video.frames))) as progress:
            finder = self._finder(video, progress)

            def find(keys: list[int], shot: range, previous: Stretch | None) -> Stretch:
                with progress.working(keys[0] + (previous is not None), keys[-1] + 1):
                    return finder.stretch(keys, shot, previous)

            for shot in shots(len(video.frames), video.cuts):
                stretches: list[Stretch] = []
                for keys in stretches_of(shot, self.detector.key_interval):
                    make = partial(find, keys, shot, stretches[-1] if stretches else None)
                    stretches.append(checkpoints.fetch("stretches", (key, keys), Stretch, make))
                found.append(stretches)
        return joined(found, detector_weights.class_names(self.detector))

    def _finder(self, video: Video, progress: Progress) -> ObjectFinder:
        refuse_if(self.missing())
        from deva_ftio.networks.detector.network import load_detector
        from deva_ftio.networks.sam2.tracker import Tracker

        detector = load_detector(self.detector, self.hardware)
        tracker = Tracker(video.frames, self.settings, self.hardware)
        if self.settings.crop_size == "auto":
            settings = replace(self.settings, crop_size=fine_crop_size(tracker.image_size))
            tracker = Tracker(video.frames, settings, self.hardware)
        return ObjectFinder(video.frames, tracker, detector.detect, progress.advance)

    @cached_property
    def _setup_digest(self) -> str:
        return digest_of(
            _REVISION,
            sam2_weights.fingerprint_on(self.settings, self.hardware),
            detector_weights.fingerprint_on(self.detector, self.hardware),
        )
