"""The frames on which objects are looked for, and the boxes that may hold one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deva_ftio.core.flow import to_grey
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, Pictures, resize_picture
from deva_ftio.networks.detector.detections import Detections, Floats
from deva_ftio.sources.sam2.motion import moving_boxes, own_speeds

_THUMBNAIL_PIXELS = 240 * 427  # so that speeds mean the same at any size of video
_LEAST_SCORE = 0.3  # the detector boxes most things that it has no class for, but unsurely


@dataclass(frozen=True, eq=False)
class KeyFrame:
    index: int
    shape: Shape  # of the picture, in whose pixels all boxes are
    thumbnail: Picture
    speeds: Floats  # of the thumbnail's pixels, against the camera
    detections: Detections
    moving: Floats  # the boxes of regions that move


def key_frame(
    pictures: Pictures, index: int, shot: range, detect: Callable[[Picture], Detections]
) -> KeyFrame:
    # Reading in order is much the fastest in a video file.
    frames = sorted({index, index + 1 if index + 1 in shot else max(index - 1, shot.start)})
    read = {frame: pictures[frame] for frame in frames}
    picture = read[index]
    height, width = picture.shape[:2]
    scale = (_THUMBNAIL_PIXELS / (height * width)) ** 0.5
    small = max(round(height * scale), 1), max(round(width * scale), 1)
    neighbour = read[frames[-1] if frames[0] == index else frames[0]]
    speeds = own_speeds(to_grey(picture, small), to_grey(neighbour, small))
    return KeyFrame(
        index,
        (height, width),
        resize_picture(picture, small),
        speeds,
        detect(picture).at_least(_LEAST_SCORE),
        moving_boxes(speeds) / np.float32(scale),
    )
