"""All exports of a run: a worker writes each video's part, and the main process joins them."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from deva_ftio.core.tracks import Tracks
from deva_ftio.io.frames import Frames
from deva_ftio.outputs.exports import coco, cutout, cvat, mot, trajectories, yolo, youtube_vis
from deva_ftio.outputs.exports.images import image_name, write_images
from deva_ftio.outputs.exports.parts import Part, TrackedVideo

ExportName = Literal["coco", "yolo", "mot", "cvat", "trajectories", "cutout"]

_PARTS = ".parts"  # in the folder that is written, until the join


class _Format(NamedTuple):
    write_part: Callable[[TrackedVideo, Part], None]
    join: Callable[[Sequence[Part], Path], None] | None = None
    shared_files: tuple[str, ...] = ()
    video_files: tuple[Callable[[str], str], ...] = ()  # from the video's name
    image_path: Callable[[str, str], str] | None = None  # from the video's and the image's


_FORMATS = {
    "coco": _Format(coco.write_part, coco.join, (coco.ANNOTATIONS,), (), coco.image_path),
    "yolo": _Format(yolo.write_part, yolo.join, (yolo.DATA,), (), yolo.image_path),
    "mot": _Format(mot.write_part, mot.join, (mot.CLASSES,), (mot.boxes_path, mot.masks_path)),
    "cvat": _Format(cvat.write_part, video_files=(cvat.path_of,)),
    "trajectories": _Format(trajectories.write_part, trajectories.join, (trajectories.TABLE,)),
    "cutout": _Format(cutout.write_part, video_files=(cutout.path_of,)),
    "youtube_vis": _Format(
        youtube_vis.write_part, youtube_vis.join, (youtube_vis.ANNOTATIONS, youtube_vis.RESULTS)
    ),
}


@dataclass(frozen=True)
class Exports:
    """Call `write_video` for each video, in any process, and then `join`, with one `out`."""

    names: Sequence[ExportName]
    youtube_vis: bool = False

    def planned_files(self, video: str, frames: Frames, out: Path) -> Iterator[str]:
        """What could meet a file that is in `out`. Frames are listed only if one of theirs can."""
        for one in self._formats:
            yield from one.shared_files
            yield from (path_of(video) for path_of in one.video_files)
            if one.image_path and (out / one.image_path(video, "_")).parent.is_dir():
                yield from (
                    one.image_path(video, image_name(frames, i)) for i in range(len(frames))
                )
        if "yolo" in self.names and (out / yolo.label_path(video, "_")).parent.is_dir():
            yield from (yolo.label_path(video, frame) for frame in frames.names)

    def write_video(self, out: Path, name: str, frames: Frames, tracks: Tracks) -> None:
        """`tracks` has the input's size. A video that is not joined leaves nothing behind."""
        video, part = TrackedVideo(name, frames, tracks), Part(out / _PARTS / name)
        shutil.rmtree(part.folder, ignore_errors=True)  # a worker may have died in it
        part.begin(video.header)
        if paths := [partial(one.image_path, name) for one in self._formats if one.image_path]:
            write_images(frames, part.finished_files, paths)
        for one in self._formats:
            one.write_part(video, part)

    def join(self, out: Path, videos: Sequence[str]) -> None:
        parts = [Part(out / _PARTS / name) for name in videos]
        for part in parts:
            part.move_finished_files(out)
        for one in self._formats:
            if one.join:
                one.join(parts, out)
        shutil.rmtree(out / _PARTS, ignore_errors=True)  # there is none if nothing was exported

    @property
    def _formats(self) -> list[_Format]:
        wanted = [*self.names, *["youtube_vis"] * self.youtube_vis]
        return [one for name, one in _FORMATS.items() if name in wanted]


def standalone_files(video: str) -> dict[str, str]:
    """By export, for those that are one file a video and owe nothing to the other videos."""
    return {name: one.video_files[0](video) for name, one in _FORMATS.items() if not one.join}
