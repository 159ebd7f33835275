"""The values of `dataset=`, and the overrides that each takes."""

from pathlib import Path

from deva_ftio.core.settings import Settings
from deva_ftio.io.sampling import Sampling


class Demo(Settings, frozen=True, tag_field="name", tag="demo"):
    videos: tuple[str, ...] | None = None  # only these videos; null is all


class Davis(Settings, frozen=True, tag_field="name"):
    root: Path | None = None  # the folder that the dataset's archive unpacks to; null downloads it
    videos: tuple[str, ...] | None = None  # only these videos; null is all


class Davis17Val(Davis, frozen=True, tag="davis17_val"):
    pass


class Davis17Train(Davis, frozen=True, tag="davis17_train"):
    pass


class Davis19TestDev(Davis, frozen=True, tag="davis19_testdev"):
    pass


class Benchmark(Settings, frozen=True, tag_field="name"):
    """Those of the semi-supervised task, which users download themselves."""

    root: Path | None = None  # the folder of one split, or the one around it
    videos: tuple[str, ...] | None = None  # only these videos; null is all


class YouTubeVos(Benchmark, frozen=True, tag="youtube_vos"):
    pass


class Mose(Benchmark, frozen=True, tag="mose"):
    pass


class Lvos(Benchmark, frozen=True, tag="lvos"):
    pass


class Sav(Benchmark, frozen=True, tag="sav"):
    pass


class OwnVideos(Sampling, frozen=True, tag_field="name", tag="video"):
    path: Path | None = None  # a video file, a folder of frames, or a folder of either
    truth: Path | None = None  # PNG masks of some or all frames, to score against
    videos: tuple[str, ...] | None = None  # only these videos; null is all


DatasetSettings = (
    Demo | Davis17Val | Davis17Train | Davis19TestDev | OwnVideos | YouTubeVos | Mose | Lvos | Sav
)
