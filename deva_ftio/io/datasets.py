"""From the settings of a dataset to its videos. Nothing is decoded yet."""

from dataclasses import replace
from difflib import get_close_matches

from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.truth import Task
from deva_ftio.io import davis, own_videos
from deva_ftio.io.dataset_settings import DatasetSettings, Davis, OwnVideos
from deva_ftio.io.demo import demo_video
from deva_ftio.io.folders import composed
from deva_ftio.io.video import Dataset


def missing(settings: DatasetSettings, task: Task | None) -> list[str]:
    """What the user must supply before the dataset can be opened. Downloads nothing."""
    if isinstance(settings, Davis):
        return davis.missing(settings, task)
    return own_videos.missing(settings) if isinstance(settings, OwnVideos) else []


def open_dataset(settings: DatasetSettings, task: Task | None = "unsupervised") -> Dataset:
    """The videos, with the truth for `task` where there is one. None asks for no truth."""
    refuse_if(missing(settings, task))
    if isinstance(settings, Davis):
        dataset = davis.open_davis(settings, task)
    elif isinstance(settings, OwnVideos):
        dataset = own_videos.open_own_videos(settings, task)
    else:
        video = demo_video() if task else replace(demo_video(), annotations=None)
        dataset = Dataset("demo", "demo", (video,), listed=1)
    return dataset if settings.videos is None else _subset(dataset, settings.videos)


def _subset(dataset: Dataset, names: tuple[str, ...]) -> Dataset:
    wanted = set(map(composed, names))
    known = [composed(video.name) for video in dataset.videos]
    for name in sorted(wanted.difference(known)):
        closest = get_close_matches(name, known, 1, cutoff=0)[0]
        raise FtioError(f"dataset.videos: {dataset.name} has no {name!r}; did you mean {closest}?")
    if not wanted:
        raise FtioError("dataset.videos is empty; name some videos, or leave it out for all.")
    videos = tuple(video for video in dataset.videos if composed(video.name) in wanted)
    return replace(dataset, videos=videos)
