"""Compare our SAM 2 tracker with transformers' video predictor, on the same objects.

    python scripts/benchmark_sam2.py FOLDER_OF_FRAMES FOLDER_OF_TRUTH

Both start from the first frame's true masks, with the same weights. The time runs from decoded
pictures to label maps. With its defaults the predictor is given only a few frames, on most of which
its memory is not yet full, so the ratio errs in its favour.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from tabulate import tabulate

import deva_ftio
from deva_ftio.core.label_map import Labels
from deva_ftio.core.pictures import Picture
from deva_ftio.io.frames import FolderFrames
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.hub import quiet_transformers
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.settings import TrackerSettings
from deva_ftio.networks.sam2.tracker import Tracker
from deva_ftio.networks.sam2.weights import weights_of

TRAINED_SIZE = 1024
Run = Callable[[Sequence[Picture], Labels], list[Labels]]


def load_predictor(weights: str, size: int, dtype: torch.dtype, device: torch.device) -> Any:
    folder = weights_of(TrackerSettings(weights)).folder()
    grids = [[size // stride] * 2 for stride in (4, 8, 16)]
    with quiet_transformers():
        config: Any = transformers.Sam2VideoConfig.from_pretrained(folder)
        config.image_size = config.prompt_encoder_config.image_size = size
        config.vision_config.backbone_feature_sizes = grids
        config.memory_attention_rope_feat_sizes = grids[-1]
        model: Any = transformers.Sam2VideoModel.from_pretrained(folder, config=config, dtype=dtype)
    return model.to(device)


def theirs(model: Any, pictures: Sequence[Picture], first: Labels) -> list[Labels]:
    """As its documentation has it for a stream. Where masks overlap, the surer one shows."""
    size, labels = model.config.image_size, np.unique(first[first > 0])
    images = transformers.Sam2ImageProcessor(size={"height": size, "width": size})
    videos = transformers.Sam2VideoVideoProcessor()
    processor: Any = transformers.Sam2VideoProcessor(images, videos, target_size=size)
    session = processor.init_video_session(inference_device=model.device, dtype=model.dtype)
    masks = [first == label for label in labels]
    processor.add_inputs_to_inference_session(session, 0, labels.tolist(), input_masks=masks)
    frames = []
    for picture in pictures:
        pixels = images(picture, return_tensors="pt").pixel_values[0]
        logits = model(session, frame=pixels.to(model.device, model.dtype)).pred_masks.float()
        logits = torch.nn.functional.interpolate(logits, first.shape, mode="bilinear")[:, 0]
        best, index = (one.cpu().numpy() for one in logits.max(0))
        frames.append(labels[index] * (best > 0))
    return frames


def ours(
    settings: TrackerSettings, hardware: Hardware, pictures: Sequence[Picture], first: Labels
) -> list[Labels]:
    labels = np.unique(first[first > 0]).tolist()
    prompts = {label: [Prompt(0, mask=first == label)] for label in labels}
    tracked = Tracker(pictures, settings, hardware).label_maps(prompts)
    return [runs.to_array() for runs in tracked.maps]


def measured(run: Run, pictures: Sequence[Picture], truth: Sequence[Labels]) -> list[float]:
    """Seconds and CPU-seconds for a frame, and J&F."""
    wall, cpu = perf_counter(), process_time()
    frames = run(pictures, truth[0])
    wall, cpu = perf_counter() - wall, process_time() - cpu
    scores = deva_ftio.score(frames, truth[: len(frames)], task="semi-supervised")
    return [wall / len(frames), cpu / len(frames), scores.j_and_f]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path)
    parser.add_argument("truth", type=Path, help="a palette PNG for each frame")
    parser.add_argument("--length", type=int, default=40, help="how many frames are tracked")
    parser.add_argument("--few", type=int, default=8, help="how many at the predictor's defaults")
    parser.add_argument("--weights", default=TrackerSettings().weights)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()

    files, frames = sorted(options.truth.glob("*.png")), FolderFrames(options.frames)
    truth = [np.array(Image.open(file)) for file in files[: options.length]]
    pictures = [frames[index] for index in range(len(truth))]
    settings, hardware = TrackerSettings(options.weights), Hardware(options.device, True)
    size, device = Tracker(pictures, settings, hardware).image_size, hardware.torch_device()

    def predictor(size: int, dtype: torch.dtype) -> Run:
        return partial(theirs, load_predictor(options.weights, size, dtype, device))

    runs: dict[str, tuple[Run, int]] = {
        "transformers, its defaults": (predictor(TRAINED_SIZE, torch.float32), options.few),
        "transformers, our size and format": (predictor(size, hardware.dtype()), len(truth)),
        "ours, its defaults": (partial(ours, settings, hardware), len(truth)),
    }
    rows = {name: measured(run, pictures[:count], truth) for name, (run, count) in runs.items()}
    slowest = next(iter(rows.values()))[0]
    table = [(name, runs[name][1], *row, slowest / row[0]) for name, row in rows.items()]
    print(f"{len(np.unique(truth[0])) - 1} objects on {device}; our size is {size}")
    headers = ("tracker", "frames", "s a frame", "CPU-s a frame", "J&F", "times as fast")
    print(tabulate(table, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
