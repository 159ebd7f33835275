"""Small drawn videos with known masks."""

import cv2
import numpy as np
from PIL import Image

from deva_ftio.outputs.pngs import palette_png

SHAPE = (96, 160)


def texture(seed, tint):
    noise = np.random.default_rng(seed).integers(0, 110, (SHAPE[0] // 2, SHAPE[1] // 2, 1))
    return (noise + tint).astype(np.uint8).repeat(2, 0).repeat(2, 1)


def moving_disc(length=6, seed=0, tint=(140, 10, 10)):
    """Pictures and masks of a striped disc that crosses a rough background."""
    rows, columns = np.indices(SHAPE)
    masks = np.array([np.hypot(rows - 48, columns - x) < 26 for x in np.linspace(40, 120, length)])
    disc = (np.array(tint) + 110 * (rows // 6 % 2)[..., None]).astype(np.uint8)
    return np.where(masks[..., None], disc, texture(seed, (20, 90, 60))), masks.astype(np.uint8)


def two_discs(length):
    """A red disc, id 1, and a blue one, id 2, that drift to the right side by side."""
    rows, columns = np.indices(SHAPE)
    left, right = (
        np.array([np.hypot(rows - 48, columns - x - 4 * t) < 24 for t in range(length)])
        for x in (35, 110)
    )
    masks = (left + 2 * right).astype(np.uint8)
    tints = np.array([(0, 0, 0), (140, 10, 10), (10, 10, 140)])
    discs = (tints[masks] + 110 * (rows // 6 % 2)[..., None]).astype(np.uint8)
    return np.where(masks[..., None], discs, texture(0, (20, 90, 60))), masks


def write_clip(root, name, pictures, masks):
    for kind in ("frames", "truth"):
        (root / kind / name).mkdir(parents=True)
    for index, (picture, mask) in enumerate(zip(pictures, masks, strict=True)):
        Image.fromarray(picture).save(root / "frames" / name / f"{index:05}.png")
        (root / "truth" / name / f"{index:05}.png").write_bytes(palette_png(mask))


def gaussian_blur(picture):
    return cv2.GaussianBlur(picture, (0, 0), 2)


def motion_blur(picture):
    return cv2.blur(picture, (15, 1))


def iou(first, second):
    return (first & second).sum() / (first | second).sum()
