"""Our exports beside supervision's and datumaro's writers. Needs the test-exports extra.

usage: python scripts/benchmark_exports.py FRAMES MASKS [--videos N] [--repeats N]

FRAMES and MASKS hold a folder for each video, as DAVIS's do. Each writer starts from its own
structures, already in memory, and writes the same masks; COCO and YOLO also write the images.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import datumaro
import numpy as np
import supervision
from PIL import Image

from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.folders import files_in, folders_in
from deva_ftio.io.frames import FolderFrames
from deva_ftio.outputs.exports.parts import TrackedVideo
from deva_ftio.outputs.exports.writer import ExportName, Exports

Writer = Callable[[Path], object]


def load(frames: Path, masks: Path) -> TrackedVideo:
    arrays = (np.asarray(Image.open(file)) for file in files_in(masks, {".png"}))
    return TrackedVideo(masks.name, FolderFrames(frames), Tracks.from_frames(arrays))


def write_ours(videos: list[TrackedVideo], name: ExportName, out: Path) -> None:
    exports = Exports([name])
    for video in videos:
        # New maps, so that boxes and areas are measured again each time.
        maps = (LabelMap(runs.shape, runs.lengths, runs.labels) for runs in video.tracks.maps)
        exports.write_video(out, video.name, video.frames, video.tracks.with_maps(maps))
    exports.join(out, [video.name for video in videos])


def dense_frames(video: TrackedVideo) -> Iterator[tuple[str, Any, Any]]:
    """Each frame's file, its ids, and a boolean mask for each."""
    for index, runs in enumerate(video.tracks.maps):
        ids = runs.regions.labels.astype(int)
        yield str(video.frames.image_file(index)), ids, runs.to_array() == ids[:, None, None]


def supervision_writers(videos: list[TrackedVideo]) -> dict[ExportName, Writer]:
    datasets = {}
    for video in videos:
        found = {
            file: supervision.Detections(supervision.mask_to_xyxy(masks), masks, class_id=0 * ids)
            for file, ids, masks in dense_frames(video)
        }
        datasets[video.name] = supervision.DetectionDataset(["object"], list(found), found)

    def coco(out: Path) -> None:
        for name, data in datasets.items():
            data.as_coco(f"{out}/{name}/images", f"{out}/{name}/annotations.json")

    def yolo(out: Path) -> None:
        for name, data in datasets.items():
            data.as_yolo(f"{out}/{name}/images", f"{out}/{name}/labels", f"{out}/{name}/data.yaml")

    return {"coco": coco, "yolo": yolo}


def datumaro_dataset(video: TrackedVideo) -> Any:
    items = []
    for index, (file, ids, masks) in enumerate(dense_frames(video)):
        annotations = [
            datumaro.Mask(mask, label=0, id=id_, attributes={"track_id": id_})
            for id_, mask in zip(ids.tolist(), masks, strict=True)
        ]
        image = datumaro.Image.from_file(file, size=video.tracks.shape)
        items.append(datumaro.DatasetItem(str(index + 1), media=image, annotations=annotations))
    return datumaro.Dataset.from_iterable(items, categories=["object"])


def datumaro_writers(videos: list[TrackedVideo]) -> dict[ExportName, Writer]:
    """Its YOLO has boxes only, and its MOTS is the form with PNGs."""
    datasets = {video.name: datumaro_dataset(video) for video in videos}

    def write(format_name: str, out: Path, **options: object) -> None:
        for name, data in datasets.items():
            data.export(f"{out}/{name}", format_name, **options)

    return {
        "coco": partial(write, "coco_instances", save_media=True, segmentation_mode="mask"),
        "mot": partial(write, "mots_png"),
        "cvat": partial(write, "cvat"),
    }


def seconds_of(write: Writer) -> tuple[float, float]:
    """On the clock, and of the processor."""
    with tempfile.TemporaryDirectory() as folder:
        start, used = time.perf_counter(), time.process_time()
        write(Path(folder))
        return time.perf_counter() - start, time.process_time() - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path)
    parser.add_argument("masks", type=Path)
    parser.add_argument("--videos", type=int, default=4)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    folders = folders_in(options.masks)[: options.videos]
    videos = [load(options.frames / folder.name, folder) for folder in folders]
    count = sum(len(video.frames) for video in videos)
    peers = {"supervision": supervision_writers(videos), "datumaro": datumaro_writers(videos)}
    print(f"{count} frames; milliseconds a frame, on the clock and of the processor")
    names: tuple[ExportName, ...] = ("coco", "yolo", "mot", "cvat", "trajectories", "cutout")
    for name in names:
        writers: dict[str, Writer] = {"deva_ftio": partial(write_ours, videos, name)}
        writers |= {peer: formats[name] for peer, formats in peers.items() if name in formats}
        rounds = [list(map(seconds_of, writers.values())) for _ in range(options.repeats)]
        times = np.median(rounds, axis=0) * 1000 / count
        for writer, (clock, processor) in zip(writers, times, strict=True):
            ratios = f"{clock / times[0, 0]:5.1f}× {processor / times[0, 1]:5.1f}× as long"
            print(f"{name:<13}{writer:<12}{clock:7.2f} {processor:7.2f}  {ratios}", flush=True)


if __name__ == "__main__":
    main()
