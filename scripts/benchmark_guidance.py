"""Time BubbleNets' sort beside one that calls the network for each comparison, as its authors do.

With --long, also rank a video of 5,000 frames, and report the time and the peak memory.
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from deva_ftio.core.pictures import Picture, resize_picture
from deva_ftio.guidance.api import rank_frames
from deva_ftio.guidance.ranking.bubblenets import (
    VARIANTS,
    BubbleNet,
    sort_frames,
    with_other_frames,
)
from deva_ftio.io.datasets.demo import demo_video

FRAMES, FEATURES, BATCH = 70, 2048, 5


class LongVideo:
    """The demo at 480p, played over and over."""

    def __init__(self) -> None:
        self._frames = demo_video().frames

    def __len__(self) -> int:
        return 5000

    def __getitem__(self, index: int) -> Picture:
        return resize_picture(self._frames[index % len(self._frames)], (480, 854))


def sort_plainly(network: BubbleNet, features: Tensor) -> list[int]:
    random, order = np.random.default_rng(0), list(range(FRAMES))
    inputs = torch.cat([features, torch.arange(FRAMES)[:, None] / FRAMES], dim=1)
    for _ in range(FRAMES - 1):
        for i in range(FRAMES - 1):
            pair = np.tile(order[i : i + 2], (BATCH, 1))
            rows = inputs[torch.from_numpy(with_other_frames(pair, 3, FRAMES, random))]
            values = leaky_relu(network.first(rows.flatten(1)), 0.2)
            for layer in network.hidden:
                values = leaky_relu(layer(torch.cat([values, rows[..., -1]], dim=1)), 0.2)
            if network.last(values).sum() > 0:
                order[i], order[i + 1] = order[i + 1], order[i]
    return order[::-1]


def timed(name: str, work: Callable[[], object], repeats: int = 1) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(repeats):
        work()
    wall, cpu = (time.perf_counter() - wall) / repeats, (time.process_time() - cpu) / repeats
    print(f"{name}: {wall:.3f} s ({cpu:.3f} s of CPU)")
    return wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true")
    arguments = parser.parse_args()
    network, features = BubbleNet(VARIANTS["bn0"], FEATURES).eval(), torch.rand(FRAMES, FEATURES)
    with torch.inference_mode():
        ours = timed(f"sorting {FRAMES} frames", partial(sort_frames, network, features), 10)
        plain = timed("a call for each comparison", partial(sort_plainly, network, features))
    print(f"{plain / ours:.0f} times as fast")
    if arguments.long:
        timed("ranking 5,000 frames", partial(rank_frames, LongVideo()))
        print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
