"""Small inputs on which SAM 2 is quick and sure."""

import cv2
import numpy as np

from deva_ftio.networks.hardware import Hardware

CPU = Hardware("cpu")
SMALL = 256  # image size
SHAPE = (120, 200)


def two_balls(frames):
    """Pictures and masks: ball 1 rolls right along the top, and ball 2 left along the bottom."""
    masks = np.zeros((frames, *SHAPE), np.uint8)
    for time, mask in enumerate(masks):
        cv2.circle(mask, (40 + 3 * time, 34), 24, 1, -1)
        cv2.circle(mask, (160 - 3 * time, 90), 20, 2, -1)
    colours = np.array([(200, 215, 225), (210, 40, 30), (20, 60, 170)])
    noise = np.random.default_rng(0).integers(-6, 6, (*SHAPE, 3))
    return (colours[masks] + noise).astype(np.uint8), masks


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def label_under(frames, mask):
    """The label that covers most of `mask`."""
    return np.bincount(frames[mask]).argmax()
