"""MOTChallenge's boxes and MOTS's masks (motchallenge.net/instructions), both counted from 1."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from deva_ftio.outputs.csvs import write_csv
from deva_ftio.outputs.exports.parts import Part, TrackedVideo, class_names, with_parent
from deva_ftio.outputs.exports.run_lengths import instances

CLASSES = "exports/mot/classes.csv"

_MOTS_CLASSES = {"car": 1, "person": 2}
_IGNORED_REGION = 10  # MOTS's evaluators drop this class


def boxes_path(video: str) -> str:
    return f"exports/mot/{video}.txt"


def masks_path(video: str) -> str:
    return f"exports/mot/masks/{video}.txt"


def write_part(video: TrackedVideo, part: Part) -> None:
    numbers, maps = video.frames.input_indices, video.tracks.maps
    with with_parent(part.finished_files / boxes_path(video.name)).open("wb") as file:
        for index, runs in enumerate(maps):
            for _, label, _, (left, top, width, height) in instances(runs):
                by_frame = video.tracks.info_of(label).frame_confidences
                confidence = by_frame.get(index, video.header.confidences[label])
                fields = numbers[index] + 1, label, left + 1, top + 1, width, height, confidence
                # TrackEval refuses a result that has a class where these three -1 stand.
                file.write(b"%d,%d,%d,%d,%d,%d,%.4f,-1,-1,-1\n" % fields)
    masks = (
        (number + 1, one.label, one.coco_code())
        for number, runs in zip(numbers, maps, strict=True)
        for one in instances(runs)
    )
    part.write_rows("mots", masks)


def join(parts: Sequence[Part], out: Path) -> None:
    free = (number for number in count(len(_MOTS_CLASSES) + 1) if number != _IGNORED_REGION)
    numbers = {name: _MOTS_CLASSES.get(name) or next(free) for name in class_names(parts)}
    for part in parts:
        classes, (height, width) = part.header.classes, part.header.shape
        with with_parent(out / masks_path(part.header.name)).open("wb") as file:
            file.writelines(
                f"{frame} {label} {numbers[classes[label]]} {height} {width} {code}\n".encode()
                for frame, label, code in part.read_rows("mots")
            )
    write_csv(
        out / CLASSES, ("class_id", "class"), sorted(zip(numbers.values(), numbers, strict=True))
    )
