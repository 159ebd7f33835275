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
from deva_ftio.io.folders import Entry, stem_of
from deva_ftio.io.masks.folders import WRAPPERS
from deva_ftio.io.masks.names import masks_by_frame, require_masks
from deva_ftio.io.masks.png import read_mask
from deva_ftio.io.video import Video
from deva_ftio.io.zips import Version, folder_or_zip, version_of

T = TypeVar("T")

_SHAPE_TOLERANCE = 0.02  # of the aspect ratio, which rounding changes a little in a resized mask
_RULE = (
    "DEVA needs a detection, even an empty one, on each frame that votes, or with "
    "source.temporal_setting=online on each key frame"
)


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
        root = folder_or_zip(path, "source.detections")
        folder = video.masks_in(root, "source.detections")
        found = masks_by_frame(folder, video.frames, allow_more=video.skips_frames)
        require_masks(found, used, folder, video.frames, _RULE)
        _refuse_two_folders(folder)
        self._files = {index: found[index] for index in used}
        beside = {index: folder / f"{stem_of(file)}.json" for index, file in self._files.items()}
        self._segments: dict[int, list[_Segment]] = {}
        if listing := json_path or _pred_json(root, folder):
            self._segments = _listed_in(listing, video, used)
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


def _refuse_two_folders(folder: Any) -> None:
    """DEVA's script prefers `pan_pred` to a folder beside it, and our other readers do not."""
    if (other := folder.parent / "pan_pred" / folder.name).is_dir():
        raise FtioError(f"Both {folder} and {other} may hold the detections; keep one.")


def _pred_json(root: Entry, folder: Any) -> Entry | None:
    """It lies beside the videos' folders, or beside a wrapper of them such as `pan_pred`."""
    bases = [folder if str(folder) == str(root) else folder.parent]
    while bases[0].name in WRAPPERS and str(bases[0]) != str(root):
        bases.insert(0, bases[0].parent)
    return next((base / "pred.json" for base in bases if (base / "pred.json").is_file()), None)


_last_listing: dict[Version, dict[str, list[_FrameEntry]]] = {}


def _videos_in(file: Entry) -> dict[str, list[_FrameEntry]]:
    """One file lists all videos, so it is parsed once and not for each."""
    if (version := version_of(file)) not in _last_listing:
        videos = _read_json(file, _Predictions).annotations
        _last_listing.clear()
        _last_listing[version] = {one.video_id: one.annotations for one in videos}
    return _last_listing[version]


def _listed_in(file: Entry, video: Video, used: Sequence[int]) -> dict[int, list[_Segment]]:
    """Each frame's segments in a `pred.json`: by name where it has names, and else by place."""
    entries, frames = _videos_in(file).get(video.name, []), video.frames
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
