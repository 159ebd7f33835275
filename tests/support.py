"""What many tests share."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from deva_ftio.io.frames import FolderFrames
from deva_ftio.io.masks.annotations import FolderAnnotations
from deva_ftio.io.masks.reader import read_masks
from deva_ftio.io.video import Video
from deva_ftio.outputs.pngs import palette_png

CHECKOUT = Path(__file__).parents[1]
SAMPLE = CHECKOUT.parent / "shared" / "davis_sample"


def sample_names():
    return (SAMPLE / "ImageSets/2017/val.txt").read_text().split()


def sample_video(name):
    truth = FolderAnnotations(SAMPLE / "Annotations_unsupervised/480p" / name, davis_rules=True)
    return Video(name, FolderFrames(SAMPLE / "JPEGImages/480p" / name), truth)


def sample_masks(folder, video):
    return read_masks(SAMPLE / folder / video.name, video.frames)


def command_line(name, *arguments):
    """`deva-ftio` (name "run"), or `deva-ftio-<name>`, as installed from this checkout."""
    program = "deva-ftio" if name == "run" else f"deva-ftio-{name}"
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def command(name, *arguments, cwd, succeeds=True, **options):
    """Run a command as a user would, and check its exit code and that it shows no traceback."""
    done = subprocess.run(
        command_line(name, *arguments), cwd=cwd, capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done


def textured(shape, seed, colour=(128, 128, 128)):
    """A picture with detail that optical flow can follow."""
    noise = np.random.default_rng(seed).normal(0, 60, (*shape, 3))
    return np.clip(cv2.blur(noise, (5, 5)) + colour, 0, 255).astype(np.uint8)


def moving_box(frames=20, shape=(120, 200), size=40, seed=0):
    """Pictures and masks of a red box, id 1, that moves to the right over a still background."""
    pictures = np.repeat(textured(shape, seed, (60, 140, 160))[None], frames, axis=0)
    masks = np.zeros((frames, *shape), np.uint8)
    for time in range(frames):
        box = np.s_[time, size : 2 * size, size + 2 * time : 2 * size + 2 * time]
        pictures[box], masks[box] = textured((size, size), seed + 1, (210, 60, 50)), 1
    return pictures, masks


def save_frames(folder, pictures, name="{:05}.jpg"):
    folder.mkdir(parents=True, exist_ok=True)
    for index, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / name.format(index))
    return folder


def save_masks(folder, masks, name="{:05}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for index, mask in enumerate(masks):
        (folder / name.format(index)).write_bytes(palette_png(mask))
    return folder


def load_masks(folder):
    return np.array([np.array(Image.open(file)) for file in sorted(folder.glob("*.png"))])


def save_video(path, pictures, codec="libx264rgb", stamps=None, rate=25, rotation=0, **options):
    """By default losslessly. `stamps` are in milliseconds."""
    is_lossless = codec == "libx264rgb"
    with av.open(str(path), "w", options=options.pop("container", {})) as container:
        stream = container.add_stream(
            codec, rate, {"crf": "0"} | options if is_lossless else options
        )
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt = "rgb24" if is_lossless else "yuv420p"
        if stamps:
            context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = stamps[index] if stamps else index
            frame.time_base = Fraction(1, 1000 if stamps else rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def make_davis(root, names=("ant", "bee", "cat"), frames=10):
    """A small DAVIS folder, and proposals in which each box loses a part and gains a speck."""
    for seed, name in enumerate(names):
        pictures, truth = moving_box(frames, seed=seed)
        save_frames(root / "JPEGImages/480p" / name, pictures)
        save_masks(root / "Annotations_unsupervised/480p" / name, truth)
        proposals = truth * np.uint8(7)
        proposals[4 + seed % 3, 62 + seed % 3 :] *= 2
        proposals[:, :10, :10] = 3
        save_masks(root / "proposals" / name, proposals)
    for listing in ("2017/val.txt", "2017/train.txt", "2019/test-dev.txt"):
        (root / "ImageSets" / listing).parent.mkdir(parents=True, exist_ok=True)
        (root / "ImageSets" / listing).write_text("\n".join(names) + "\n", "utf-8")
    return root


def from_masks(root, dataset="davis17_val"):
    """The overrides that run on a folder of `make_davis`."""
    return (
        f"dataset={dataset}",
        f"dataset.root={root}",
        "source=masks",
        f"source.path={root}/proposals",
    )


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def results_in(folder):
    """The bytes of each file of a run that must not depend on how it was run."""
    files = (file for file in folder.rglob("*") if file.is_file())
    named = {file.relative_to(folder).as_posix(): file for file in files}
    varying = (".deva_ftio", "run.json", "report")
    return {name: file.read_bytes() for name, file in named.items() if not name.startswith(varying)}
