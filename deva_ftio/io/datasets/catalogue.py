"""From the settings of a dataset to its videos. Nothing is decoded yet."""

from dataclasses import replace
from difflib import get_close_matches

from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.truth import Task
from deva_ftio.io.datasets import benchmarks, davis, own_videos
from deva_ftio.io.datasets.demo import demo_video
from deva_ftio.io.datasets.settings import Benchmark, DatasetSettings, Davis, OwnVideos
from deva_ftio.io.folders import composed
from deva_ftio.io.masks.annotations import FolderAnnotations
from deva_ftio.io.video import Dataset, folders_of


def missing(settings: DatasetSettings, task: Task | None) -> list[str]:
    """What the user must supply before the dataset can be opened. Downloads nothing."""
    if isinstance(settings, Davis):
        return davis.missing(settings, task)
    if isinstance(settings, Benchmark):
        return benchmarks.missing(settings, task)
    return own_videos.missing(settings) if isinstance(settings, OwnVideos) else []


def open_dataset(settings: DatasetSettings, task: Task | None = "unsupervised") -> Dataset:
    """The videos, with the truth for `task` where there is one. None asks for no truth."""
    refuse_if(missing(settings, task))
    if isinstance(settings, OwnVideos):
        return _own_videos(settings, has_truth=task is not None)
    if isinstance(settings, Davis):
        dataset = davis.open_davis(settings, task)
    elif isinstance(settings, Benchmark):
        dataset = benchmarks.open_benchmark(settings, task)
    else:
        video = replace(demo_video(), lone_among=frozenset())
        video = video if task else replace(video, annotations=None)
        dataset = Dataset("demo", "demo", (video,), listed=1)
    return _subset(dataset, settings.videos)


def _own_videos(settings: OwnVideos, has_truth: bool) -> Dataset:
    listed = own_videos.open_own_videos(settings)
    videos = _subset(listed, settings.videos).videos
    # Among a benchmark's many videos, a folder without the video's name would be a mistake.
    if len(videos) == 1:
        others = (composed(video.name) for video in listed.videos if video is not videos[0])
        videos = (replace(videos[0], lone_among=frozenset(others)),)
    if has_truth and settings.truth:
        pairs = zip(videos, folders_of(videos, settings.truth, "dataset.truth"), strict=True)
        videos = tuple(replace(one, annotations=FolderAnnotations(truth)) for one, truth in pairs)
    return replace(listed, videos=videos)


def _subset(dataset: Dataset, names: tuple[str, ...] | None) -> Dataset:
    if names is None:
        return dataset
    wanted = set(map(composed, names))
    known = [composed(video.name) for video in dataset.videos]
    for name in sorted(wanted.difference(known)):
        closest = get_close_matches(name, known, 1, cutoff=0)[0]
        raise FtioError(f"dataset.videos: {dataset.name} has no {name!r}; did you mean {closest}?")
    if not wanted:
        raise FtioError("dataset.videos is empty; name some videos, or leave it out for all.")
    videos = tuple(video for video in dataset.videos if composed(video.name) in wanted)
    return replace(dataset, videos=videos)
