"""Time our SAM 2 tracker against transformers' video predictor, on the same objects.

    python scripts/benchmark_sam2.py FOLDER_OF_FRAMES

Both start from the same masks and use the same weights, image size and number format. Only
frames on which both memories are full are timed, from the decoded picture to the label map.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from time import perf_counter

import numpy as np
import torch
from tabulate import tabulate
from transformers import Sam2VideoInferenceSession, Sam2VideoModel

from deva_ftio.core.label_map import Labels
from deva_ftio.core.pictures import Picture
from deva_ftio.io.frames import FolderFrames
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.memory import MemoryTracker
from deva_ftio.networks.sam2.network import Network, resized
from deva_ftio.networks.sam2.settings import DetectorSettings
from deva_ftio.networks.sam2.weights import number_format
from deva_ftio.sources.deva.point_grid import Detector
from deva_ftio.sources.sam2.settings import Sam2Settings

FULL_MEMORY = 6  # recent frames
UNTIMED = FULL_MEMORY + 1


def ours(
    network: Network, pictures: Sequence[Picture], first: Labels, recent_frames: int
) -> Iterator[Labels]:
    tracker = MemoryTracker(network, recent_frames)
    tracker.add(network.encode(pictures[0]), first, range(1, first.max() + 1))
    yield first
    for picture in pictures[1:]:
        yield network.paint(tracker.step(network.encode(picture)), first.shape[:2])


def theirs(
    network: Network, pictures: Sequence[Picture], first: Labels, dtype: torch.dtype
) -> Iterator[Labels]:
    """As its documentation has it for a stream, with the whole model in `dtype`."""
    device, labels = network.device, list(range(1, first.max() + 1))
    folder, config = network.model.name_or_path, network.model.config
    model: torch.nn.Module = Sam2VideoModel.from_pretrained(folder, config=config, dtype=dtype)
    model.to(device)
    session = Sam2VideoInferenceSession(
        inference_device=device,
        inference_state_device=device,
        video_storage_device=device,
        dtype=dtype,
    )
    for label in labels:
        mask = resized(torch.tensor(first == label)[None].float(), (network.size, network.size))
        session.add_mask_inputs(session.obj_id_to_idx(label), 0, (mask[None] >= 0.5).float())
    session.obj_with_new_inputs = labels.copy()
    for picture in pictures:
        logits = model(session, frame=network.pixels(picture)[0]).pred_masks
        yield network.paint(dict(zip(labels, logits[:, 0].float(), strict=True)), first.shape[:2])


def timed(frames: Iterator[Labels]) -> tuple[float, Labels]:
    """Frames a second, and the frames that were timed."""
    for _ in range(UNTIMED):
        next(frames)
    start = perf_counter()
    results = list(frames)
    return len(results) / (perf_counter() - start), np.array(results)


def mean_iou(one: Labels, other: Labels) -> float:
    masks = ((one == label, other == label) for label in np.union1d(one, other) if label)
    return fmean((a & b).sum() / (a | b).sum() for a, b in masks)


def largest(segments: Labels, count: int) -> Labels:
    """The `count` largest segments, labelled from the smallest."""
    by_area = 1 + np.argsort(np.bincount(segments.ravel())[1:], kind="stable")[-count:]
    table = np.zeros(int(segments.max()) + 1, np.int64)
    table[by_area] = np.arange(1, len(by_area) + 1)
    return table[segments]


def main() -> None:
    usual = Sam2Settings()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--objects", type=int, default=30)
    parser.add_argument("--frames", type=int, default=30, help="how many are timed")
    parser.add_argument("--weights", default=usual.weights)
    parser.add_argument("--image-size", type=int, default=1024)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()

    hardware = Hardware(options.device, mixed_precision=True)
    detector = Detector(DetectorSettings(options.weights, options.image_size), hardware)
    network, frames = detector.network, FolderFrames(options.folder)
    if len(frames) < UNTIMED + options.frames:
        parser.error(f"{options.folder} has fewer than {UNTIMED} + {options.frames} frames")
    pictures = [frames[index] for index in range(UNTIMED + options.frames)]
    first = largest(detector.detect(pictures[0]), options.objects)

    numbers = number_format(hardware)
    their_speed, reference = timed(theirs(network, pictures, first, getattr(torch, numbers)))
    rows = [("transformers", FULL_MEMORY, their_speed, 1.0, 1.0)]
    for recent_frames in (FULL_MEMORY, usual.recent_frames):
        speed, masks = timed(ours(network, pictures, first, recent_frames))
        rows.append(("ours", recent_frames, speed, speed / their_speed, mean_iou(masks, reference)))
    print(f"{first.max()} objects at {network.size} on {network.device}, {numbers}")
    headers = ("tracker", "recent frames", "frames/s", "ratio", "IoU with transformers")
    print(tabulate(rows, headers, "github", floatfmt=".3f"))


if __name__ == "__main__":
    main()
