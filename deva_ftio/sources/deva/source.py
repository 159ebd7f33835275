"""`source=deva`. Only `proposals` imports torch and DEVA, so a cached run needs neither loaded."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from tqdm import tqdm

from deva_ftio.core.digests import digest_of, digest_of_files
from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2 import weights as sam2
from deva_ftio.sources.base import Source
from deva_ftio.sources.deva import installation
from deva_ftio.sources.deva.detections import Detection, DetectionFiles
from deva_ftio.sources.deva.schedule import voting_clips
from deva_ftio.sources.deva.settings import DevaSettings

if TYPE_CHECKING:
    from deva_ftio.sources.deva.point_grid import Detector
    from deva_ftio.sources.deva.tracker import Tracker

log = logging.getLogger(__name__)

# Users keep proposals across releases, so raise this with any change to the masks.
_REVISION = 1


class DevaSource(Source):
    """DEVA's proposals before its cut, from given detections or else from SAM 2's.

    On a benchmark SAM 2 must be asked for, since a result with it is not the paper's.
    """

    is_tracker = True

    def __init__(self, settings: DevaSettings, hardware: Hardware, *, is_benchmark: bool) -> None:
        self.settings = settings
        self.hardware = hardware
        self._detects = not settings.detections and (settings.detect or not is_benchmark)

    @property
    def inputs(self) -> tuple[Path, ...]:
        settings = self.settings
        detector = sam2.weights_of(settings.detector).local_folder if self._detects else None
        paths = (settings.detections, settings.json_path, settings.weights, detector)
        return tuple(filter(None, paths))

    def missing(self) -> list[str]:
        settings, problems = self.settings, installation.missing()
        where = f"download EntitySeg's for DAVIS by hand from {installation.DETECTIONS_URL}"
        if self._detects:
            problems += sam2.missing(settings.detector)
        elif not settings.detections:
            problems.append(
                f"DEVA needs detections: {where} and add source.detections=FOLDER_OR_ZIP "
                "(source.detect=true has SAM 2 make some, which are not the paper's)"
            )
        elif not settings.detections.exists():
            problems.append(
                f"source.detections={settings.detections} does not exist: correct it, or {where}"
            )
        if settings.json_path and not settings.json_path.is_file():
            problems.append(f"source.json_path={settings.json_path} is not a file: correct it")
        if settings.weights and not settings.weights.is_file():
            problems.append(
                f"source.weights={settings.weights} is not a file: correct it, or leave it out "
                f"to have {installation.WEIGHTS_URL} downloaded"
            )
        return problems

    def prepare(self, videos: Sequence[Video]) -> None:
        problems: dict[str, str] = {}
        for video in videos:
            try:
                self._detection_files(video)
            except FtioError as error:
                problems[video.name] = str(error)
        if problems:
            # Videos mostly share a fault, so one is explained and the others are named.
            first, *others = problems
            also = f" Detections are also at fault for {', '.join(others)}." if others else ""
            raise FtioError(problems[first] + also)
        _ = self._setup_digest  # downloads the weights

    def announce(self, videos: Sequence[Video]) -> None:
        device = self.hardware.torch_device()
        frames = sum(len(video.frames) for video in videos)
        log.info("DEVA will track %d frames on %s.", frames, device)
        if self._detects:
            voters = sum(len(self._voters(video)) for video in videos)
            log.info("SAM 2 will make the detections of %d of them.", voters)
        if device.type == "cpu":
            log.warning("On a CPU, DEVA takes about a second for each object in each frame.")

    def fingerprint(self, video: Video) -> str:
        files = self._detection_files(video)
        return digest_of(self._setup_digest, video.frames.digest, files and files.digest())

    def proposals(self, video: Video) -> Tracks:
        files, tracker = self._detection_files(video), self._tracker
        return tracker.track(video, files.read if files else self._detect(video).__getitem__)

    def _voters(self, video: Video) -> list[int]:
        return [index for clip in voting_clips(len(video.frames), self.settings) for index in clip]

    def _detection_files(self, video: Video) -> DetectionFiles | None:
        path, json_path = self.settings.detections, self.settings.json_path
        return DetectionFiles(path, json_path, video, self._voters(video)) if path else None

    def _detect(self, video: Video) -> dict[int, Detection]:
        voters = self._voters(video)
        pictures = map_ahead(video.frames.__getitem__, voters)
        shown = tqdm(pictures, f"{video.name}: SAM 2", len(voters), leave=False, disable=None)
        masks = (LabelMap.from_array(self._detector.detect(picture)) for picture in shown)
        return dict(zip(voters, map(Detection.of_all_in, masks), strict=True))

    def _weights(self) -> Path:
        return self.settings.weights or installation.default_weights()

    @cached_property
    def _setup_digest(self) -> str:
        """The part of the cache key that all videos share. Files count by their content."""
        options = msgspec.structs.asdict(self.settings) | {
            "detections": None,
            "json_path": None,
            "weights": digest_of_files([self._weights()]),
            "detect": self._detects,
            "detector": self._detects
            and sam2.fingerprint_on(self.settings.detector, self.hardware),
        }
        return digest_of(
            _REVISION, installation.code_digest(), options, self.hardware.mixed_precision
        )

    @cached_property
    def _tracker(self) -> "Tracker":
        refuse_if(self.missing())
        installation.make_importable()
        from deva_ftio.sources.deva.tracker import Tracker

        return Tracker(self._weights(), self.settings, self.hardware)

    @cached_property
    def _detector(self) -> "Detector":
        from deva_ftio.sources.deva.point_grid import Detector

        return Detector(self.settings.detector, self.hardware)
