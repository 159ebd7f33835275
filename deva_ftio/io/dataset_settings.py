"""The values of `dataset=`, and the overrides that each takes."""

from pathlib import Path

from deva_ftio.core.settings import Settings
from deva_ftio.io.sampling import Sampling


class Demo(Settings, frozen=True, tag_field="name", tag="demo"):
    videos: tuple[str, ...] | None = None


class Davis(Settings, frozen=True, tag_field="name"):
    root: Path | None = None  # None downloads it
    videos: tuple[str, ...] | None = None


class Davis17Val(Davis, frozen=True, tag="davis17_val"):
    pass


class Davis17Train(Davis, frozen=True, tag="davis17_train"):
    pass


class Davis19TestDev(Davis, frozen=True, tag="davis19_testdev"):
    pass


class OwnVideos(Sampling, frozen=True, tag_field="name", tag="video"):
    path: Path | None = None  # a video file, a folder of frames, or a folder of either
    truth: Path | None = None
    videos: tuple[str, ...] | None = None


DatasetSettings = Demo | Davis17Val | Davis17Train | Davis19TestDev | OwnVideos
