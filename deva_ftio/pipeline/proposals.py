"""The source that the settings name, and its proposals through the cache."""

import time
from dataclasses import dataclass

from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import PROPOSALS, Cache
from deva_ftio.io.datasets.settings import Demo, OwnVideos
from deva_ftio.io.video import Video
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.sources.base import Source
from deva_ftio.sources.demo import DemoSource
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.masks import MasksSettings, MasksSource
from deva_ftio.sources.none import NoneSettings, NoneSource
from deva_ftio.sources.sam2.settings import Sam2Settings


@dataclass(frozen=True)
class Proposals:
    """Users' caches hold these across releases: see `docs/formats.md` before changing a field."""

    tracks: Tracks
    fingerprint: str
    seconds: float  # what the source took when it ran


def make_source(settings: RunSettings) -> Source:
    match settings.source:
        case MasksSettings():
            return MasksSource(settings.source)
        case DevaSettings():
            from deva_ftio.sources.deva.source import DevaSource

            is_benchmark = not isinstance(settings.dataset, OwnVideos | Demo)
            return DevaSource(settings.source, settings.hardware, is_benchmark=is_benchmark)
        case Sam2Settings():
            from deva_ftio.sources.sam2.source import Sam2Source

            return Sam2Source(settings.source, settings.hardware, settings.detector)
        case NoneSettings():
            return NoneSource()
    return DemoSource(is_demo_dataset=isinstance(settings.dataset, Demo))


def fetch_proposals(
    source: Source, video: Video, cache: Cache, fingerprint: str | None = None
) -> Proposals:
    """Give the source's `fingerprint` of the video if it is at hand, since it reads every input."""
    key = fingerprint or source.fingerprint(video)

    def make() -> Proposals:
        start = time.perf_counter()
        tracks = source.resumable_proposals(video, cache)
        return Proposals(tracks, key, time.perf_counter() - start)

    return cache.fetch(PROPOSALS if source.is_tracker else "read", key, Proposals, make)
