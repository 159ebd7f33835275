"""Record what DEVA's own code gives on small random inputs, for tests that run without DEVA.

Needs the test-deva extra and a git checkout of DEVA on PYTHONPATH. A frame is one row of pixels,
written as a digit for each.
"""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from deva.inference import consensus_automatic
from deva.inference.frame_utils import FrameInfo
from deva.inference.inference_core import DEVAInferenceCore
from deva.inference.object_info import ObjectInfo
from deva.inference.object_manager import ObjectManager
from deva.inference.postprocess_unsup_davis17 import limit_max_id
from deva.inference.segment_merging import match_and_merge
from PIL import Image
from upstream_deva import SCRIPT, STAND_IN_VALUE_DIM, run_upstream, stand_in_network

from deva_ftio.core.label_map import Labels

RECORDING = Path(__file__).parents[1] / "tests" / "deva_hook" / "upstream.json"
WIDTH = 32
SCHEDULES = [  # frames, temporal_setting, detection_every, num_voting_frames
    (12, "semionline", 5, 3),
    (13, "semionline", 5, 3),
    (3, "semionline", 5, 3),
    (9, "semionline", 2, 4),
    (8, "semionline", 3, 3),
    (16, "semionline", 7, 2),
    (11, "online", 5, 3),
    (6, "online", 3, 3),
]

Case = dict[str, Any]
random = np.random.default_rng(0)


def similar_frames(count: int) -> list[Labels]:
    """One row of segments whose edges, labels and presence vary a little from frame to frame."""
    edges = random.choice(np.arange(2, WIDTH, 2), 6, replace=False)
    frames: list[Labels] = []
    for _ in range(count):
        moved = np.sort(edges + random.choice([-2, 0, 0, 0, 2], len(edges)))
        labels = (random.permutation(7) + 1) * (random.random(7) > 0.2)
        frames.append(labels[np.searchsorted(moved, np.arange(WIDTH), "right")][None])
    return frames


def digits(frame: Any) -> str:
    return "".join(np.base_repr(label, 36) for label in np.ravel(frame).tolist())


def objects_in(frame: Labels) -> list[Any]:
    return [ObjectInfo(label) for label in range(1, int(frame.max()) + 1)]


def vote(count: int) -> Case:
    """Nothing moves, so the network that aligns the frames is replaced by the identity."""

    def aligned(_: int, image: Any, masks: torch.Tensor, *others: Any) -> torch.Tensor:
        return torch.cat([torch.full_like(masks[:1], 0.5), masks])[None]

    frames, image = similar_frames(count), torch.zeros(3, 1, WIDTH)
    clip = [
        FrameInfo(image, torch.from_numpy(frame), objects_in(frame), index, {})
        for index, frame in enumerate(frames)
    ]
    with patch.multiple(consensus_automatic, spatial_alignment=aligned, use_gurobi=False):
        _, mask, winners = consensus_automatic.find_consensus_auto_association(
            clip, "first", network=None, store=None, config={}
        )
    ids = [winner.id for winner in winners]
    return {"frames": list(map(digits, frames)), "consensus": digits(mask.numpy()), "winners": ids}


def merge() -> Case:
    tracked, detected = similar_frames(2)
    manager = ObjectManager()
    manager.add_new_objects([ObjectInfo(100 + one.id) for one in objects_in(tracked)])
    masks = match_and_merge(
        torch.from_numpy(tracked), torch.from_numpy(detected), manager, objects_in(detected)
    )
    objects = list(manager.obj_to_tmp_id)
    return {
        "tracked": digits(tracked),
        "detected": digits(detected),
        "merged": digits(np.arange(1, len(masks) + 1) @ masks[:, 0].numpy()),
        "missed": [one.poke_count for one in objects if one.id > 100],
        "new": [one.id for one in objects if one.id < 100],
    }


def ids(is_long: bool) -> Case:
    wanted = random.choice([1, 2, 3, 200, 255, *[256, 70_000] * is_long], 30).tolist()
    manager = ObjectManager()
    manager.use_long_id = is_long
    np.random.seed(42)  # noqa: NPY002 (as the script does)
    return {"is_long": is_long, "wanted": wanted, "given": manager.add_new_objects(wanted)[1]}


def save(folder: Path, frames: list[Any], suffix: str = "png") -> None:
    (folder / "clip").mkdir(parents=True)
    for index, frame in enumerate(frames):
        Image.fromarray(frame.astype(np.uint8)).save(folder / "clip" / f"{index:05}.{suffix}")


def cut(scratch: Path, is_rgb: bool, limit: int) -> Case:
    frames = similar_frames(5)
    values = np.append(0, random.choice(256**3 - 1 if is_rgb else 255, 7, replace=False) + 1)
    pixels = np.stack([values, values >> 8, values >> 16], axis=1) if is_rgb else values
    save(scratch, [pixels[frame] for frame in frames])
    limit_max_id(scratch, scratch, limit)
    kept = [digits(np.array(Image.open(file))) for file in sorted(scratch.glob("clip/*"))]
    given = {"frames": list(map(digits, frames)), "ids": values.tolist(), "is_rgb": is_rgb}
    return given | {"limit": limit, "kept": kept}


def schedule(scratch: Path, length: int, setting: str, every: int, voters: int) -> Case:
    """Run the script, and note the frames whose detections reach each merge."""
    options = {"temporal_setting": setting, "detection_every": every, "num_voting_frames": voters}
    clips, incorporate = [], DEVAInferenceCore.incorporate_detection

    def noted(core: Any, *arguments: Any) -> Any:
        clips.append([frame.ti for frame in core.frame_buffer] or [core.curr_ti + 1])
        return incorporate(core, *arguments)

    save(scratch / "frames", [np.zeros((96, 128, 3))] * length, "jpg")
    save(scratch / "detections", [np.ones((96, 128))] * length)
    torch.save({}, scratch / "weights")
    flags = options | {"size": -1, "value_dim": STAND_IN_VALUE_DIM}
    with stand_in_network(), patch.object(DEVAInferenceCore, "incorporate_detection", noted):
        paths = [scratch / name for name in ("frames", "detections", "weights", "out")]
        run_upstream(*paths, *(f"--{name}={value}" for name, value in flags.items()))
    return {"length": length, "options": options, "clips": clips}


def cases(scratch: Path) -> Iterator[tuple[str, Case]]:
    yield from (("vote", vote(count)) for count in (2, 3, 3, 3, 4, 5) * 4)
    yield from (("merge", merge()) for _ in range(24))
    yield from (("ids", ids(is_long)) for is_long in (False, True))
    for index, limit in enumerate((3, 3, 9, 9, 20, 20, 40, 40)):
        yield "cut", cut(scratch / f"cut{index}", index % 2 == 1, limit)
    for index, options in enumerate(SCHEDULES):
        yield "schedule", schedule(scratch / f"schedule{index}", *options)


def main() -> None:
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=SCRIPT.parent, text=True)
    made_with = {"deva": commit.strip(), "pulp": consensus_automatic.pulp.__version__}
    with TemporaryDirectory() as scratch:
        entries = [("made_with", made_with), *cases(Path(scratch))]
    RECORDING.write_text("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n", "utf-8")


if __name__ == "__main__":
    main()
