"""YouTube-VIS's two files: the form of its annotations, and the list that its evaluator loads."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deva_ftio.outputs.exports.coco import categories, numbered
from deva_ftio.outputs.exports.images import image_name
from deva_ftio.outputs.exports.json_streams import write_streamed
from deva_ftio.outputs.exports.parts import Part, TrackedVideo, class_numbers
from deva_ftio.outputs.exports.run_lengths import instance_of

ANNOTATIONS, RESULTS = "youtube_vis.json", "youtube_vis_results.json"


def write_part(video: TrackedVideo, part: Part) -> None:
    frames, (height, width) = video.frames, video.tracks.shape
    files = (frames.image_file(index) for index in range(len(frames)))
    names = (file.name if file else image_name(frames, i) for i, file in enumerate(files))
    write_streamed(part.folder / "file_names", (f"{video.name}/{name}" for name in names))
    for label in video.header.classes:
        track = [instance_of(runs, label) for runs in video.tracks.maps]
        codes = (one and {"size": [height, width], "counts": one.coco_code()} for one in track)
        write_streamed(part.folder / f"segmentations{label}", codes)
        write_streamed(part.folder / f"areas{label}", [one and one.area for one in track])
        write_streamed(part.folder / f"bboxes{label}", [one and one.box for one in track])


def join(parts: Sequence[Part], out: Path) -> None:
    videos = (
        {"name": part.header.name, **_extent(part), "file_names": part.folder / "file_names"}
        for part in parts
    )
    annotations = (
        track
        | {"iscrowd": 0, **_extent(part)}
        | {key: part.folder / f"{key}{track['mask_id']}" for key in ("areas", "bboxes")}
        for part, track in _tracks(parts)
    )
    document = {
        "videos": numbered(videos),
        "categories": categories(parts),
        "annotations": numbered(annotations),
    }
    write_streamed(out / ANNOTATIONS, document)
    write_streamed(out / RESULTS, (track for _, track in _tracks(parts)))


def _extent(part: Part) -> dict[str, object]:
    height, width = part.header.shape
    return {"width": width, "height": height, "length": part.header.length}


def _tracks(parts: Sequence[Part]) -> Iterator[tuple[Part, dict[str, object]]]:
    numbers = class_numbers(parts, first=1)
    for video_id, part in enumerate(parts, 1):
        for label, name in part.header.classes.items():
            track = {"video_id": video_id, "mask_id": label, "category_id": numbers[name]}
            masks = part.folder / f"segmentations{label}"
            yield part, {**track, "score": part.header.confidences[label], "segmentations": masks}
