"""DAVIS's folders."""

from pathlib import Path
from typing import NamedTuple

from deva_ftio.core.errors import FtioError
from deva_ftio.core.truth import Task
from deva_ftio.io.datasets.settings import Davis
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.annotations import FolderAnnotations
from deva_ftio.io.video import Dataset, Video

ARCHIVES_URL = "https://data.vision.ee.ethz.ch/csergi/share/davis/"

_SEMI_SUPERVISED = "DAVIS-2017-trainval-480p.zip"
# None is known for the other archives.
_SHA256 = {_SEMI_SUPERVISED: "e3d0b5b77c3d031b000a19e0e25e3e2cac65d183755601bc2cf066df1a2aa492"}


class _Split(NamedTuple):
    name: str
    video_list: str
    has_truth: bool


_SPLITS = {
    "davis17_val": _Split("val", "ImageSets/2017/val.txt", has_truth=True),
    "davis17_train": _Split("train", "ImageSets/2017/train.txt", has_truth=True),
    "davis19_testdev": _Split("test-dev", "ImageSets/2019/test-dev.txt", has_truth=False),
}
# The two tasks annotate different objects, so neither folder may stand in for the other.
_TRUTH = {"unsupervised": "Annotations_unsupervised/480p", "semi-supervised": "Annotations/480p"}


def missing(settings: Davis, task: Task | None) -> list[str]:
    if settings.root is None:
        return []
    split, root = _SPLITS[settings.tag], _inside(settings.root)
    needed = [split.video_list, "JPEGImages/480p"]
    if task and split.has_truth:
        needed.append(_TRUTH[task])
    for name in needed:
        if not (root / name).exists():
            return [
                f"{root / name} is missing: point dataset.root to the DAVIS folder of "
                f"{_archive(split, task)}, or leave it out to have that downloaded."
            ]
    return []


def open_davis(settings: Davis, task: Task | None) -> Dataset:
    split = _SPLITS[settings.tag]
    if settings.root is None:
        from deva_ftio.io.downloads import download_and_unpack

        remedy = "unpack it yourself and give the folder as dataset.root"
        url = _archive(split, task)
        checksum = _SHA256.get(url.removeprefix(ARCHIVES_URL))
        root = _inside(download_and_unpack(url, remedy=remedy, sha256=checksum))
    else:
        root = _inside(settings.root)
    videos = []
    for name in read_video_list(root / split.video_list):
        truth = None
        if task and split.has_truth:
            truth = FolderAnnotations(root / _TRUTH[task] / name, davis_rules=True)
        videos.append(Video(name, FolderFrames(root / "JPEGImages/480p" / name), truth))
    return Dataset(settings.tag, split.name, tuple(videos), len(videos), (root,), is_davis=True)


def _inside(root: Path) -> Path:
    """The archives unpack to a folder named DAVIS; the one around it will do as well."""
    return (
        root / "DAVIS" if not (root / "JPEGImages").exists() and (root / "DAVIS").is_dir() else root
    )


def _archive(split: _Split, task: Task | None) -> str:
    if not split.has_truth:
        return ARCHIVES_URL + "DAVIS-2019-Unsupervised-test-dev-480p.zip"
    if task == "semi-supervised":
        return ARCHIVES_URL + _SEMI_SUPERVISED
    return ARCHIVES_URL + "DAVIS-2017-Unsupervised-trainval-480p.zip"


def read_video_list(file: Path) -> list[str]:
    lines = file.read_text("utf-8-sig", errors="replace").splitlines()
    names = list(dict.fromkeys(filter(None, map(str.strip, lines))))
    if not names or any("\0" in line or "\ufffd" in line for line in lines):
        raise FtioError(f"{file} is empty or not UTF-8; save it as UTF-8, a video on each line.")
    for name in names:
        if name == ".." or Path(name).name != name:
            raise FtioError(f"{file} lists {name!r}, which is a path; give folder names alone.")
    return names
