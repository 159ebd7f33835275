"""COCO's instance segmentation format (cocodataset.org/#format-data), with a track id."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deva_ftio.outputs.exports.images import image_name
from deva_ftio.outputs.exports.json_streams import write_streamed
from deva_ftio.outputs.exports.parts import Part, TrackedVideo, class_numbers, with_parent
from deva_ftio.outputs.exports.run_lengths import instances

ANNOTATIONS = "exports/coco/annotations.json"


def image_path(video: str, image: str) -> str:
    return f"exports/coco/images/{video}/{image}"


def write_part(video: TrackedVideo, part: Part) -> None:
    frames = video.frames
    images = ((image_name(frames, i), number) for i, number in enumerate(frames.input_indices))
    part.write_rows("coco_images", images)
    masks = (
        [(one.label, one.area, one.box, one.coco_code()) for one in instances(runs)]
        for runs in video.tracks.maps
    )
    part.write_rows("coco_masks", masks)


def join(parts: Sequence[Part], out: Path) -> None:
    document = {
        "info": {"description": "Object tracks written by deva_ftio"},
        "licenses": [],
        "categories": categories(parts),
        "videos": [{"id": id_, "name": part.header.name} for id_, part in enumerate(parts, 1)],
        "images": numbered(_images(parts)),
        "annotations": numbered(_annotations(parts)),
    }
    write_streamed(with_parent(out / ANNOTATIONS), document)


def categories(parts: Sequence[Part]) -> list[dict[str, object]]:
    numbers = class_numbers(parts, first=1)
    return [{"id": id_, "name": name, "supercategory": "object"} for name, id_ in numbers.items()]


def numbered(records: Iterator[dict[str, object]]) -> Iterator[dict[str, object]]:
    return ({"id": id_, **record} for id_, record in enumerate(records, 1))


def _images(parts: Sequence[Part]) -> Iterator[dict[str, object]]:
    for video_id, part in enumerate(parts, 1):
        height, width = part.header.shape
        for name, frame in part.read_rows("coco_images"):
            yield {
                "file_name": f"{part.header.name}/{name}",
                "width": width,
                "height": height,
                "video_id": video_id,
                "frame_id": frame,
            }


def _annotations(parts: Sequence[Part]) -> Iterator[dict[str, object]]:
    numbers = class_numbers(parts, first=1)
    images = ((part.header, masks) for part in parts for masks in part.read_rows("coco_masks"))
    for image_id, (header, masks) in enumerate(images, 1):
        for label, area, box, code in masks:
            yield {
                "image_id": image_id,
                "category_id": numbers[header.classes[label]],
                "track_id": label,
                "score": header.confidences[label],
                "iscrowd": 0,
                "area": area,
                "bbox": box,
                "segmentation": {"size": header.shape, "counts": code},
            }
