"""The folders of YouTube-VOS, MOSE, LVOS and SA-V, as their archives unpack."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from deva_ftio.core.errors import FtioError
from deva_ftio.core.truth import Task
from deva_ftio.io.datasets.davis import read_video_list
from deva_ftio.io.datasets.settings import Benchmark
from deva_ftio.io.folders import folders_in
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.annotations import BenchmarkAnnotations
from deva_ftio.io.video import Dataset, Video

_LVOS_STRIDE = 5  # it keeps every fifth frame, under the number that it had


class _Layout(NamedTuple):
    splits: tuple[str, ...]  # the folders that the archives unpack to, those with truth first
    frames: str = "JPEGImages"
    truth: str = "Annotations"
    skips_frames: bool = False


_LAYOUTS = {
    "youtube_vos": _Layout(("train", "valid", "test"), skips_frames=True),
    "mose": _Layout(("train", "valid")),
    "lvos": _Layout(("valid", "val", "train", "test"), skips_frames=True),
    "sav": _Layout(("sav_val", "sav_test"), "JPEGImages_24fps", "Annotations_6fps"),
}


class _FrameRange(msgspec.Struct):
    start: int
    end: int


class _Object(msgspec.Struct):
    frames: list[str] = []  # in YouTube-VOS
    frame_range: _FrameRange | None = None  # in LVOS


class _Video(msgspec.Struct):
    objects: dict[int, _Object] = {}


class _Meta(msgspec.Struct):
    videos: dict[str, _Video]


def missing(settings: Benchmark, task: Task | None) -> list[str]:
    layout = _LAYOUTS[settings.tag]
    if settings.root is None:
        return [f"dataset={settings.tag} needs dataset.root: the folder that its archive gave."]
    split = _split(settings.root, layout)
    for name in (layout.frames, layout.truth) if task else (layout.frames,):
        if not (split / name).is_dir():
            return [
                f"{split / name} is missing: point dataset.root to a split of {settings.tag}, "
                f"such as {layout.splits[0]}, or to the folder around it."
            ]
    if task and settings.tag == "lvos" and not _meta_file(split):
        return [
            f"{split / f'{split.name}_meta.json'} is missing, and says on which frames each "
            "object counts: download it from LVOS's page, where it is apart from the videos."
        ]
    return []


def open_benchmark(settings: Benchmark, task: Task | None) -> Dataset:
    assert settings.root is not None
    layout = _LAYOUTS[settings.tag]
    split = _split(settings.root, layout)
    meta = _read_meta(file) if layout.skips_frames and (file := _meta_file(split)) else {}
    if (listing := split / f"{split.name}.txt").is_file():
        names = read_video_list(listing)
    else:
        names = sorted(meta) or [folder.name for folder in folders_in(split / layout.frames)]
    if not names:
        raise FtioError(f"{split / layout.frames} holds no videos; unpack the archive again.")
    videos = []
    for name in names:
        truth = _annotations(settings.tag, split / layout.truth / name, meta.get(name))
        frames = FolderFrames(split / layout.frames / name)
        videos.append(
            Video(name, frames, truth if task else None, skips_frames=layout.skips_frames)
        )
    unseen = split / "unseen_videos.txt"
    return Dataset(
        settings.tag,
        split.name,
        tuple(videos),
        len(videos),
        (split,),
        unseen=frozenset(read_video_list(unseen) if unseen.is_file() else ()),
    )


def _split(root: Path, layout: _Layout) -> Path:
    folders = [root, *(root / split for split in layout.splits)]
    return next((one for one in folders if (one / layout.frames).is_dir()), root)


def _meta_file(split: Path) -> Path | None:
    """LVOS names it after the split, in several spellings."""
    files = [split / "meta.json", *sorted(split.glob("*_meta.json"), key=lambda f: len(f.name))]
    return next((file for file in files if file.is_file() and file.name[0] != "."), None)


def _read_meta(file: Path) -> dict[str, _Video]:
    try:
        videos = msgspec.json.decode(file.read_bytes(), type=_Meta, strict=False).videos
    except msgspec.DecodeError as error:
        raise FtioError(f"{file} cannot be read ({error}); download it again.") from None
    for name in videos:
        if name == ".." or Path(name).name != name:
            raise FtioError(f"{file} lists {name!r}, which is a path; download it again.")
    return videos


def _annotations(benchmark: str, folder: Path, meta: _Video | None) -> BenchmarkAnnotations:
    objects = meta.objects if meta else {}
    listed = tuple(sorted({name for one in objects.values() for name in one.frames}))
    ranges = {
        id_: range(span.start, span.end + 1, _LVOS_STRIDE)
        for id_, one in objects.items()
        if (span := one.frame_range)
    }
    is_sparse = benchmark == "sav" or listed or ranges
    return BenchmarkAnnotations(folder, listed if is_sparse else None, ranges)
