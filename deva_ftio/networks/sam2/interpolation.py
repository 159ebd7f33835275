"""Masks on the frames that the network skips, carried there by optical flow."""

from collections.abc import Callable, Mapping

import cv2
import numpy as np

from deva_ftio.core.flow import optical_flow, to_grey
from deva_ftio.core.pictures import Picture, shrunk_shape
from deva_ftio.networks.sam2.bounds import grown, shape_of, slices_of, union, whole_pixels
from deva_ftio.networks.sam2.segments import Segment

FrameSegments = tuple[int, dict[int, Segment]]  # a frame, and its masks by label

_SIDE = 240
_MARGIN, _MARGIN_SHARE = 16, 0.1


def interpolated(
    picture: Callable[[int], Picture], frame: int, known: Mapping[int, Segment]
) -> Segment:
    """One object's mask on `frame`, from those on one or two `known` frames near it."""
    weights = {key: 1 / abs(key - frame) for key in known}
    nearest = known[max(weights, key=weights.__getitem__)]
    boxes = [segment.box for segment in known.values() if segment.box]
    if not boxes:
        return nearest
    crop = whole_pixels(grown(union(boxes), _MARGIN, _MARGIN_SHARE), nearest.shape)
    shape = shrunk_shape(shape_of(crop), _SIDE)
    grey = to_grey(picture(frame)[slices_of(crop)], shape)
    pixels = np.dstack(np.indices(shape, np.float32)[::-1])
    logits, confidence = np.zeros(shape, np.float32), 0.0
    for key, segment in known.items():
        weight = weights[key] / sum(weights.values())
        flow = optical_flow(grey, to_grey(picture(key)[slices_of(crop)], shape), finest_level=0)
        logits += weight * cv2.remap(
            segment.logits(crop, shape),
            pixels + flow,
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        confidence += weight * segment.confidence
    return Segment.from_logits(logits, crop, nearest.shape, confidence)
