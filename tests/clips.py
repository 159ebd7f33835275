"""Small video files, made and read by the ffmpeg program."""

import json
import subprocess

import numpy as np

SHAPE = (48, 64)


def ffmpeg(*arguments):
    line = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(line, check=True, capture_output=True).stdout


def probe(file):
    """ffprobe's description of each stream, by its type."""
    line = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", str(file)]
    streams = json.loads(subprocess.run(line, check=True, capture_output=True).stdout)["streams"]
    return {stream["codec_type"]: stream for stream in streams}


def extracted(file, shape=SHAPE, pixel_format="rgb24"):
    """Each stored frame once."""
    raw = ffmpeg("-i", file, "-vsync", 0, "-pix_fmt", pixel_format, "-f", "rawvideo", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, *shape, 4 if pixel_format == "rgba" else 3)


def numbered(count, first=0):
    """Frames that show their number in eight black and white columns, above some noise."""
    bits = np.arange(first, first + count)[:, None] >> np.arange(8) & 1
    frames = np.random.default_rng(first).integers(100, 140, (count, *SHAPE, 3), np.uint8)
    frames[:, :16] = 255 * bits.repeat(8, axis=1)[:, None, :, None]
    return frames


def numbers_of(frames):
    return [int((frame[8, 4::8, 1] > 128) @ (1 << np.arange(8))) for frame in frames]


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()
