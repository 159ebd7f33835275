"""`source=demo`: the faulty tracks that come with the demo clip."""

from deva_ftio.core.settings import Settings
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.datasets.demo import demo_proposals
from deva_ftio.io.video import Video
from deva_ftio.sources.base import Source


class DemoSettings(Settings, frozen=True, tag_field="name", tag="demo"):
    pass


class DemoSource(Source):
    def __init__(self, *, is_demo_dataset: bool) -> None:
        self._is_demo_dataset = is_demo_dataset

    def missing(self) -> list[str]:
        if self._is_demo_dataset:
            return []
        return ["source=demo has tracks for dataset=demo alone; use source=masks, deva or sam2."]

    def fingerprint(self, video: Video) -> str:
        return video.frames.digest

    def proposals(self, video: Video) -> Tracks:
        return demo_proposals()
