"""Time long, large, crowded and many videos, all made from one real clip and its proposals."""

import argparse
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from stopwatch import floor, once, ours, race, show

from deva_ftio.core.label_map import Labels, Shape
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.reader import read_masks
from deva_ftio.outputs.pngs import write_long_ids


class Case(NamedTuple):
    frames: int
    shape: Shape = (480, 854)
    videos: int = 1
    tile: int = 0  # if not 0, the largest proposal is cut into squares of this side


CASES = {
    "500-frames": Case(500),
    "5000-frames": Case(5000),
    "480p": Case(100),
    "1080p": Case(100, (1080, 1920)),
    "4k": Case(100, (2160, 3840)),
    "2000-ids": Case(100, tile=10),
    "500-videos": Case(8, videos=500),
}


def make(case: Case, frames: FolderFrames, tracks: Tracks, folder: Path) -> None:
    """The clip is played to and fro, so that it is as long as wanted and has no cut."""
    cycle = [*range(len(frames)), *range(len(frames) - 2, 0, -1)]
    pictures = (cv2.resize(picture[..., ::-1], case.shape[::-1]) for picture in frames)
    jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in pictures]
    tracks = Tracks.from_frames(_tiled(tracks, case.tile)) if case.tile else tracks
    tracks, names = tracks.resized(case.shape), [f"{index:05}" for index in range(case.frames)]
    for video in range(case.videos):
        order = [cycle[(video + index) % len(cycle)] for index in range(case.frames)]
        write_long_ids(
            folder / f"masks/{video}", names, tracks.with_maps(tracks.maps[i] for i in order)
        )
        (folder / f"frames/{video}").mkdir(parents=True)
        for name, index in zip(names, order, strict=True):
            (folder / f"frames/{video}/{name}.jpg").write_bytes(jpegs[index])


def _tiled(tracks: Tracks, side: int) -> Iterator[Labels]:
    rows, columns = np.indices(tracks.shape) // side
    squares = tracks.count + 1 + rows * (columns.max() + 1) + columns
    return (np.where(frame == np.argmax(tracks.volumes), squares, frame) for frame in tracks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path, help="a folder of frames")
    parser.add_argument("proposals", type=Path, help="its folder of masks")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    arguments = parser.parse_args()
    frames = FolderFrames(arguments.frames)
    tracks = read_masks(arguments.proposals, frames)
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            # In another process, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as maker:
                maker.submit(make, CASES[name], frames, tracks, folder).result()
            given = f"dataset.path={folder}/frames", "source=masks", f"source.path={folder}/masks"
            run = ours("deva-ftio", "dataset=video", *given)
            bare = [*run, "cache=null", "report=false", "overlay=false", "youtube_vis=false"]
            commands = {
                "floor, masks and frames": floor(folder / "masks", folder / "frames"),
                "os, masks alone": [*bare, "method=os"],
                "ftio, masks alone": [*bare, "method=ftio"],
                "ftio, masks alone, one worker": [*bare, "method=ftio", "workers=1"],
                "ftio_plus, every default output": [*run, f"cache={folder}/cache"],
            }
            timings = race(commands, 1)
            timings["the same, warm"] = once(commands["ftio_plus, every default output"])
            exports = "export=[coco,yolo,mot,cvat,trajectories,cutout]"
            timings["the same, with all six exports"] = once(
                [*commands["ftio_plus, every default output"], exports]
            )
            show(name, timings)


if __name__ == "__main__":
    main()
