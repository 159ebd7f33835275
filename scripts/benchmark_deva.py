"""The hook beside DEVA's own script. Needs the test-deva extra and a checkout on PYTHONPATH.

On the CPU: the time of all that is not the network, with a stand-in under both.
On a GPU, if there is one: frames a second of the real network, with random weights.
"""

import argparse
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import deva
import numpy as np
import torch
from deva.inference import consensus_automatic
from deva.inference.memory_manager import MemoryManager
from PIL import Image
from upstream_deva import STAND_IN_VALUE_DIM, run_upstream, stand_in_network

from deva_ftio.core.tracks import Tracks
from deva_ftio.io.folders import folders_in
from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.reader import read_masks
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware
from deva_ftio.sources.deva import adapter
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.deva.source import DevaSource

NO_CUT = ("--postprocess_limit_max_id", 0)
NETWORK = {
    deva.DEVA: ("encode_image", "transform_key", "encode_mask", "segment"),
    MemoryManager: ("match_memory", "add_memory"),
    consensus_automatic: ("spatial_alignment",),
    adapter: ("spatial_alignment",),
}


def draw_clip(frames: Path, detections: Path, length: int) -> None:
    """100 tiles that drift across a 480p frame, and their detections under changing ids."""
    generator = np.random.default_rng(0)
    rows, columns = np.indices((480, 854))
    colours = generator.integers(0, 256, (100, 3), np.uint8)
    for folder in (frames, detections):
        (folder / "tiles").mkdir(parents=True)
    for index in range(length):
        tiles = rows // 48 * 10 + (columns + index) % 854 * 10 // 854
        ids = np.full((100, 3), 1, np.uint8)
        ids[:, 0] = generator.permutation(100)
        Image.fromarray(colours[tiles]).save(frames / "tiles" / f"{index:05}.jpg")
        Image.fromarray(ids[tiles]).save(detections / "tiles" / f"{index:05}.png")


def videos_of(frames: Path, detections: Path) -> list[Video]:
    return [Video(one.name, FolderFrames(frames / one.name)) for one in folders_in(detections)]


def run_hook(videos: list[Video], settings: DevaSettings, hardware: Hardware) -> list[Tracks]:
    source = DevaSource(settings, hardware, is_benchmark=True)
    return [source.proposals(video) for video in videos]


def cpu_seconds_outside_network(run: Callable[[], object]) -> float:
    """Of all threads and child processes, less the network's layers and its memory reading."""
    inside = 0.0

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            nonlocal inside
            before, start = inside, time.thread_time()
            result = method(*arguments, **options)
            inside = before + time.thread_time() - start  # calls within it count once
            return result

        return call

    with ExitStack() as patches:
        for owner, names in NETWORK.items():
            for name in names:
                patches.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        start = sum(os.times()[:4])
        run()
        return sum(os.times()[:4]) - start - inside


def seconds_from_first_frame(run: Callable[[], object]) -> float:
    """By the clock, so without loading the network."""
    starts: list[float] = []
    encode = deva.DEVA.encode_image

    def noted(network: Any, image: torch.Tensor) -> Any:
        starts.append(time.perf_counter())
        return encode(network, image)

    with patch.object(deva.DEVA, "encode_image", noted):
        run()
    return time.perf_counter() - starts[0]


def compare_outside_network(frames: Path, detections: Path, scratch: Path) -> None:
    weights, out, videos = scratch / "stand-in.pth", scratch / "cpu", videos_of(frames, detections)
    torch.save({}, weights)
    settings = DevaSettings(detections=detections, weights=weights, value_dim=STAND_IN_VALUE_DIM)
    options = (*NO_CUT, "--value_dim", STAND_IN_VALUE_DIM)
    results: list[Tracks] = []
    torch.set_num_threads(1)  # so that the network's time is all on the calling thread
    with stand_in_network():
        theirs = cpu_seconds_outside_network(
            partial(run_upstream, frames, detections, weights, out, *options)
        )
        ours = cpu_seconds_outside_network(
            lambda: results.extend(run_hook(videos, settings, Hardware("cpu")))
        )
    for video, tracks in zip(videos, results, strict=True):
        written = read_masks(out / video.name, video.frames)
        if not all(map(np.array_equal, written, tracks)):
            raise SystemExit(f"The masks of {video.name} differ from upstream's.")
        print(f"{video.name}: {len(tracks)} frames, {tracks.count} objects, the same masks")
    report("CPU time outside the network", theirs, ours, videos)


def compare_whole(frames: Path, detections: Path, scratch: Path, device: str) -> None:
    weights, videos = scratch / "random.pth", videos_of(frames, detections)
    settings = DevaSettings(detections=detections, weights=weights)
    torch.manual_seed(0)
    torch.save(adapter.build_network(settings).state_dict(), weights)
    runs = (
        partial(run_upstream, frames, detections, weights, scratch / "gpu", *NO_CUT, device=device),
        partial(run_hook, videos, settings, Hardware(device, mixed_precision=True)),
    )
    # The first run of each pays for cuDNN's set-up.
    theirs, ours = (min(seconds_from_first_frame(run) for _ in range(2)) for run in runs)
    report(f"Whole run on {device}, the hook as experiment=fast", theirs, ours, videos)


def report(title: str, theirs: float, ours: float, videos: list[Video]) -> None:
    scale = 1000 / sum(len(video.frames) for video in videos)
    print(
        f"{title}: upstream {theirs * scale:.0f} ms a frame, "
        f"the hook {ours * scale:.0f} ms, {theirs / ours:.1f}× as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=15, help="frames of the drawn clip")
    parser.add_argument(
        "--real",
        nargs=2,
        type=Path,
        metavar=("FRAMES", "DETECTIONS"),
        help="two folders with a folder for each video, in place of the drawn clip",
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        frames, detections = arguments.real or (scratch / "frames", scratch / "detections")
        if not arguments.real:
            draw_clip(frames, detections, arguments.length)
        if torch.cuda.is_available():
            compare_whole(frames, detections, scratch, "cuda")
        else:
            print("There is no GPU, so the whole run is not compared.")
        compare_outside_network(frames, detections, scratch)


if __name__ == "__main__":
    main()
