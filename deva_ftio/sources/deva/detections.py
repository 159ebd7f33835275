"""An image model's segments, in every form that DEVA's evaluation script reads."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, TypeVar

import msgspec
import numpy as np
from xxhash import xxh3_128_hexdigest

from deva_ftio.core.digests import digest_of
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.io.folders import Entry, folders_in, stem_of
from deva_ftio.io.mask_folders import folder_of_video, masks_by_frame
from deva_ftio.io.masks import read_mask
from deva_ftio.io.video import Video

T = TypeVar("T")

_SHAPE_TOLERANCE = 0.02  # of the aspect ratio, which rounding changes a little in a resized mask


@dataclass(frozen=True)
class Detection:
    """The segments of one frame."""

    mask: LabelMap  # of ids, at any size
    ids: Sequence[int]  # of the segments that count, in the order that breaks DEVA's ties
    has_long_ids: bool = True

    @classmethod
    def of_all_in(cls, mask: LabelMap, has_long_ids: bool = True) -> "Detection":
        return cls(mask, np.unique(mask.labels[mask.labels > 0]).tolist(), has_long_ids)


class _Segment(msgspec.Struct):
    id: int


class _FrameEntry(msgspec.Struct):
    segments_info: list[_Segment]
    file_name: str = ""


class _VideoEntry(msgspec.Struct):
    video_id: str
    annotations: list[_FrameEntry]


class _Predictions(msgspec.Struct):
    annotations: list[_VideoEntry]


class DetectionFiles:
    """The detections of the frames `used` of one video. Making it checks that all are there."""

    def __init__(
        self, path: Path, json_path: Path | None, video: Video, used: Sequence[int]
    ) -> None:
        self._video = video
        root, folder = _locate(path, video.name)
        found = masks_by_frame(folder, video.frames)
        if lacking := [index for index in used if index not in found]:
            others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
            raise FtioError(
                f"{folder / f'{video.frames.names[lacking[0]]}.png'} is missing{others}; DEVA "
                "needs a detection, even an empty one, on each frame that votes, or with "
                "source.temporal_setting=online on each key frame."
            )
        self._files = {index: found[index] for index in used}
        beside = {index: folder / f"{stem_of(file)}.json" for index, file in self._files.items()}
        self._segments: dict[int, list[_Segment]] = {}
        if json_path or (root / "pred.json").is_file():
            self._segments = _listed_in(json_path or root / "pred.json", video, used)
        elif beside[used[0]].is_file():
            self._segments = {i: _read_json(file, list[_Segment]) for i, file in beside.items()}

    def digest(self) -> str:
        masks = [xxh3_128_hexdigest(_read(file)) for file in self._files.values()]
        return digest_of(masks, list(self._segments.values()))

    def read(self, index: int) -> Detection:
        mask = read_mask(self._files[index])
        (height, width), frames = mask.ids.shape, self._video.frames.input_shape
        if abs(width * frames[0] / (height * frames[1]) - 1) > _SHAPE_TOLERANCE:
            raise FtioError(
                f"{mask.file} is {width}×{height}, but the video's frames are "
                f"{frames[1]}×{frames[0]}; give detections of these frames."
            )
        if not self._segments:
            return Detection.of_all_in(mask.ids, has_long_ids=mask.id_format == "rgb")
        return Detection(mask.ids, list(dict.fromkeys(one.id for one in self._segments[index])))


def _locate(path: Path, name: str) -> tuple[Any, Any]:
    """The folder that may hold `pred.json`, and that of the video `name`: on disk or in a zip."""
    try:
        root: Any = path if path.is_dir() else zipfile.Path(path)
    except (OSError, zipfile.BadZipFile):
        raise FtioError(
            f"source.detections={path} is neither a folder nor a whole zip; download it again."
        ) from None
    # An archive often wraps its content in a folder of its own name.
    while not (folder := folder_of_video(root, name)):
        inside = folders_in(root)
        if len(inside) != 1:
            raise FtioError(
                f"{root} has no folder {name}; give source.detections a folder of PNGs for each "
                "video, under its name, or leave the video out with dataset.videos=[...]."
            )
        root = inside[0]
    return root, folder


def _listed_in(file: Entry, video: Video, used: Sequence[int]) -> dict[int, list[_Segment]]:
    """Each frame's segments in a `pred.json`: by name where it has names, and else by place."""
    videos = {one.video_id: one.annotations for one in _read_json(file, _Predictions).annotations}
    entries, frames = videos.get(video.name, []), video.frames
    by_name = {PurePath(entry.file_name).stem: entry for entry in entries}
    if by_name.keys().isdisjoint(frames.input_names):
        by_name = dict(zip(frames.input_names, entries, strict=False))
    try:
        return {index: by_name[frames.names[index]].segments_info for index in used}
    except KeyError as frame:
        raise FtioError(
            f"{file} does not list the frame {frame} of {video.name}; "
            "give the file that was written with these detections."
        ) from None


def _read_json(file: Entry, form: type[T]) -> T:
    try:
        return msgspec.json.decode(_read(file), type=form)
    except msgspec.DecodeError as error:
        raise FtioError(
            f"{file} does not list segments as DEVA reads them ({error}); see docs/deva.md."
        ) from None


def _read(file: Entry) -> bytes:
    if not file.is_file():
        raise FtioError(f"{file} is missing; copy the detections again.")
    try:
        return file.read_bytes()
    except (OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise FtioError(f"{file} cannot be read ({error}); copy the detections again.") from None
