"""Masks on the frames that the network skips, carried there by optical flow."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from deva_ftio.core.flow import Grey, cell_centres, optical_flow, to_grey
from deva_ftio.core.pictures import Picture, shrunk_shape
from deva_ftio.networks.sam2.bounds import grown, shape_of, slices_of, union, whole_pixels
from deva_ftio.networks.sam2.segments import Logits, Segment

_MARGIN, _MARGIN_SHARE = 16, 0.1  # pixels around the boxes, and a share of their size
_FLOW_SIDE = 240  # the shorter side of that crop, at most
_NOISE = 2  # grey levels
_ERROR_WINDOW = (7, 7)


class Interpolation(NamedTuple):
    segment: Segment
    agreement: float  # the IoU of the masks carried from the two known frames


def interpolated(
    picture: Callable[[int], Picture], frame: int, known: Mapping[int, Segment], *, is_rough: bool
) -> Interpolation:
    """An object's mask on `frame`, from its masks on one or two `known` frames near it.

    At each pixel, a known frame counts for more the nearer it is and the better it matches there.
    A rough flow has half the resolution, for a quarter of the cost.
    """
    if frame in known:
        return Interpolation(known[frame], 1.0)
    closeness = {key: 1 / abs(key - frame) for key in known}
    nearest = known[max(closeness, key=closeness.__getitem__)]
    boxes = [segment.box for segment in known.values() if segment.box]
    if not boxes:
        return Interpolation(nearest, 1.0)
    crop = whole_pixels(grown(union(boxes), _MARGIN, _MARGIN_SHARE), nearest.shape)
    shape = shrunk_shape(shape_of(crop), _FLOW_SIDE)
    greys = {index: to_grey(picture(index)[slices_of(crop)], shape) for index in (frame, *known)}
    carried = [
        _carried(known[key].logits(crop, shape), greys[key], greys[frame], is_rough)
        for key in known
    ]
    logits, errors = zip(*carried, strict=True)
    weights = [
        near / (error + _NOISE) ** 2 for near, error in zip(closeness.values(), errors, strict=True)
    ]
    confidence = np.average(
        [one.confidence for one in known.values()], weights=[*closeness.values()]
    )
    segment = Segment.from_logits(
        np.average(logits, 0, weights), crop, nearest.shape, float(confidence)
    )
    masks = np.array(logits) > 0
    return Interpolation(segment, int(masks.all(0).sum()) / max(int(masks.any(0).sum()), 1))


def _carried(
    logits: Logits, source: Grey, target: Grey, is_rough: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`logits` moved from `source` to `target`, and how far the pictures then differ."""
    flow = optical_flow(target, source, finest_level=int(is_rough))
    places = cell_centres(target.shape, target.shape) + flow
    moved_logits, moved_source = (
        cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for image in (logits, source)
    )
    errors = cv2.absdiff(moved_source, target).astype(np.float32)
    return moved_logits, cv2.blur(errors, _ERROR_WINDOW)
