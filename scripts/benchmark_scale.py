"""Time each command on long, large, crowded and many videos, under a cap on memory.

All are made from one real clip and its proposals. Needs the extras review and guide.
"""

import argparse
import resource
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, get_args

import cv2
import numpy as np
from review_steps import time_review
from stopwatch import Command, floor, ours, race, show

from deva_ftio.core.label_map import Labels, Shape
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.reader import read_masks
from deva_ftio.outputs.exports.writer import ExportName
from deva_ftio.outputs.pngs import write_long_ids, write_masks


class Case(NamedTuple):
    frames: int
    shape: Shape = (480, 854)
    videos: int = 1
    tile: int = 0  # if not 0, the largest proposal is cut into squares of this side


CASES = {
    "480p": Case(100),
    "500-frames": Case(500),
    "5000-frames": Case(5000),
    "1080p": Case(100, (1080, 1920)),
    "4k": Case(100, (2160, 3840)),
    "2000-ids": Case(100, tile=10),
    "50-videos": Case(8, videos=50),
    "500-videos": Case(8, videos=500),
}


def make(case: Case, frames: FolderFrames, tracks: Tracks, folder: Path) -> None:
    """The clip is played to and fro, so that it is as long as wanted and has no cut."""
    cycle = [*range(len(frames)), *range(len(frames) - 2, 0, -1)]
    pictures = (cv2.resize(picture[..., ::-1], case.shape[::-1]) for picture in frames)
    jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in pictures]
    tracks = Tracks.from_frames(_tiled(tracks, case.tile)) if case.tile else tracks
    tracks, names = tracks.resized(case.shape), [f"{index:05}" for index in range(case.frames)]
    truth = tracks.keep(np.argsort(-tracks.volumes)[2:5])  # made up, since only its cost matters
    for video in range(case.videos):
        order = [cycle[(video + index) % len(cycle)] for index in range(case.frames)]
        write_long_ids(
            folder / f"masks/{video}", names, tracks.with_maps(tracks.maps[i] for i in order)
        )
        write_masks(folder / f"truth/{video}", names, truth.with_maps(truth.maps[i] for i in order))
        (folder / f"frames/{video}").mkdir(parents=True)
        for name, index in zip(names, order, strict=True):
            (folder / f"frames/{video}/{name}.jpg").write_bytes(jpegs[index])


def _tiled(tracks: Tracks, side: int) -> Iterator[Labels]:
    rows, columns = np.indices(tracks.shape) // side
    squares = tracks.count + 1 + rows * (columns.max() + 1) + columns
    return (np.where(frame == np.argmax(tracks.volumes), squares, frame) for frame in tracks)


def methods(folder: Path) -> dict[str, Command]:
    run = ours("deva-ftio", folder / "frames", "source=masks", f"source.path={folder}/masks")
    bare = [*run, "cache=null", "report=false", "overlay=false", "youtube_vis=false"]
    return {
        "floor, masks and frames": floor(folder / "masks", folder / "frames"),
        "os, masks alone": [*bare, "method=os"],
        "ftio, masks alone": [*bare, "method=ftio"],
        "ftio, masks alone, one worker": [*bare, "method=ftio", "workers=1"],
    }


def commands(folder: Path) -> dict[str, Command]:
    """In this order, each finds the cache and the run that the first has left."""
    videos = "dataset=video", f"dataset.path={folder}/frames"
    truth = f"dataset.truth={folder}/truth"
    given = *videos, truth, "source=masks", f"source.path={folder}/masks", f"cache={folder}/cache"
    run = ours("deva-ftio", *given)
    bare = [*run, "report=false", "overlay=false", "youtube_vis=false"]
    return {
        "ftio_plus, scored, every default output": [*run, f"out={folder}/out"],
        "the same again": [*run, f"out={folder}/out"],
        "cached masks alone": bare,
        **{f"and export={one}": [*bare, f"export=[{one}]"] for one in get_args(ExportName)},
        "a sweep of two": [*bare, "-m", "method=os", "selection.alpha=1,50"],
        "deva-ftio-score": ours("deva-ftio-score", *videos, truth, f"results={folder}/out/masks"),
        "deva-ftio-guide, one video": ours(
            "deva-ftio-guide", *videos, "dataset.videos=[0]", "cache=null"
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path, help="a folder of frames")
    parser.add_argument("proposals", type=Path, help="its folder of masks")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--skip", choices=("methods", "commands"))
    parser.add_argument("--cap", type=float, default=3, help="gigabytes for each process")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (int(arguments.cap * 1e9),) * 2)
    frames = FolderFrames(arguments.frames)
    tracks = read_masks(arguments.proposals, frames)
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            # In another process, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as maker:
                maker.submit(make, CASES[name], frames, tracks, folder).result()
            if arguments.skip != "methods":
                show(f"{name}: the methods", race(methods(folder), 1))
            if arguments.skip != "commands":
                timings = race(commands(folder), 1)
                show(f"{name}: the commands", timings | time_review(folder / "out", "0"))


if __name__ == "__main__":
    main()
