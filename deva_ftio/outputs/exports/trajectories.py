"""One table of where each object is in each frame."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from deva_ftio.outputs.csvs import write_csv
from deva_ftio.outputs.exports.parts import Part, TrackedVideo, with_parent
from deva_ftio.outputs.exports.run_lengths import instances

TABLE = "exports/trajectories.csv"

_HEADER = (
    "video", "frame", "time", "id", "class", "x", "y", "left", "top", "width", "height", "area"
)  # fmt: skip


def write_part(video: TrackedVideo, part: Part) -> None:
    write_csv(part.folder / "trajectories.csv", _HEADER, _rows(video))


def join(parts: Sequence[Part], out: Path) -> None:
    write_csv(with_parent(out / TABLE), _HEADER, [])
    with (out / TABLE).open("ab") as table:
        for part in parts:
            with (part.folder / "trajectories.csv").open("rb") as rows:
                rows.readline()
                shutil.copyfileobj(rows, table)


def _rows(video: TrackedVideo) -> Iterator[tuple[object, ...]]:
    ticks, tick, _ = video.frames.timing
    for frame, runs in zip(video.frames.input_indices, video.tracks.maps, strict=True):
        time = round(float(ticks[frame] * tick), 6)
        for one, (x, y) in zip(instances(runs), runs.regions.centroids.tolist(), strict=True):
            place = round(x, 3), round(y, 3), *one.box, one.area
            yield video.name, frame, time, one.label, video.header.classes[one.label], *place
