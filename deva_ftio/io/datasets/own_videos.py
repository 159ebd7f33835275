"""A user's own videos: a file, a folder of frames, or a folder of either."""

import re
from collections import Counter
from pathlib import Path

from deva_ftio.core.errors import FtioError
from deva_ftio.io.datasets.settings import OwnVideos
from deva_ftio.io.folders import IMAGE_SUFFIXES, files_in, folders_in, suffix_of
from deva_ftio.io.frames import FolderFrames, Frames
from deva_ftio.io.tiff_stacks import TIFF_SUFFIXES, TiffFrames
from deva_ftio.io.video import Dataset, Video

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts"}
    | {".wmv", ".flv", ".3gp", ".ogv", ".gif"}
)


def missing(settings: OwnVideos) -> list[str]:
    problems = []
    if settings.path is None:
        problems.append("dataset=video needs dataset.path: a video file or a folder of frames.")
    elif not settings.path.exists():
        problems.append(f"{settings.path} does not exist; check dataset.path.")
    if settings.truth is not None and not settings.truth.is_dir():
        problems.append(f"{settings.truth} is not a folder; point dataset.truth to PNG masks.")
    return problems


def open_own_videos(settings: OwnVideos) -> Dataset:
    assert settings.path is not None
    paths = _find(settings.path)
    names = [path.stem if path.is_file() else _folder_name(path) for path in paths]
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise FtioError(f"{settings.path} has {count} videos named {name}; rename one.")
    videos = []
    for name, path in zip(names, paths, strict=True):
        if re.search("[\ud800-\udfff]", str(path)):
            raise FtioError(f"The name {path!a} is not UTF-8, which JSON needs; rename it.")
        videos.append(Video(name, _frames(path, settings), may_have_cuts=True))
    inputs = (settings.path, *filter(None, [settings.truth]))
    return Dataset(settings.tag, "video", tuple(videos), len(videos), inputs)


def _folder_name(folder: Path) -> str:
    return folder.resolve().name if folder.name == ".." else folder.name


def _frames(path: Path, settings: OwnVideos) -> Frames:
    if path.is_dir():
        return FolderFrames(path, settings)
    if suffix_of(path) in TIFF_SUFFIXES:
        return TiffFrames(path, settings)
    from deva_ftio.io.video_files.frames import FileFrames  # PyAV is slow to import

    return FileFrames(path, settings)


def _find(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    files = files_in(path, VIDEO_SUFFIXES)
    posters = {file.stem for file in files}
    images = [image for image in files_in(path, IMAGE_SUFFIXES) if image.stem not in posters]
    if len(images) > 1 and files:
        raise FtioError(
            f"{path} holds both frames and the video {files[0].name}; "
            "name that file in dataset.path, or move it out of the folder."
        )
    if len(images) > 1:
        return [path]
    videos = files + [folder for folder in folders_in(path) if files_in(folder, IMAGE_SUFFIXES)]
    if not videos and not images:
        raise FtioError(f"{path} holds no video files and no frames; check dataset.path.")
    return videos or [path]
