"""To and from the size at which DEVA works, with the arithmetic of upstream's reader and saver."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from deva_ftio.core.label_map import LabelMap, Labels, Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.sources.deva.detections import Detection
from deva_ftio.sources.deva.matching import Segments

STRIDE = 16  # pixels to a cell of DEVA's memory

_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
# Scores are resized in batches, since those of 100 objects at 4K would take 3 GB.
_VALUES_AT_ONCE = 1 << 26


class Canvas:
    """Frames of `frame_shape`, scaled to a shorter side of `size` and centred in whole cells."""

    def __init__(self, frame_shape: Shape, size: int) -> None:
        self.frame_shape = frame_shape
        short = min(frame_shape)
        height, width = (side * size // short if size > 0 else side for side in frame_shape)
        self.scaled_shape = (height, width)
        self.is_scaled = self.scaled_shape != frame_shape
        rows, columns = -height % STRIDE, -width % STRIDE
        self.shape = (height + rows, width + columns)
        top, left = rows // 2, columns // 2
        self._margins = ((top, rows - top), (left, columns - left))
        self._inside = (slice(top, top + height), slice(left, left + width))

    @property
    def cells(self) -> int:
        return self.shape[0] * self.shape[1] // STRIDE**2

    def image(self, picture: Picture) -> Tensor:
        """The network's input, as (3, height, width)."""
        image = torch.from_numpy(picture.transpose(2, 0, 1).copy()).float()
        image = image.div_(255).sub_(_IMAGENET_MEAN).div_(_IMAGENET_STD)
        if self.is_scaled:
            image = functional.interpolate(
                image[None], self.scaled_shape, mode="bilinear", antialias=True
            )[0]
        return functional.pad(image, (*self._margins[1], *self._margins[0]))

    def segments(self, detection: Detection) -> Segments:
        """The detection's segments, labelled by their position in its list."""
        mask = Image.fromarray(detection.mask.to_array().astype(np.int32))
        scaled = mask.resize(self.scaled_shape[::-1], Image.Resampling.NEAREST)
        runs = self.padded(np.asarray(scaled))
        label_of = {one: label for label, one in enumerate(detection.ids, 1)}
        ids, inverse = np.unique(runs.labels, return_inverse=True)
        labels = np.array([label_of.get(one, 0) for one in ids.tolist()])[inverse]
        return Segments(LabelMap(runs.shape, runs.lengths, labels), len(detection.ids))

    def padded(self, labels: Labels) -> LabelMap:
        return LabelMap.from_array(np.pad(labels, self._margins))

    def cropped(self, labels: Labels) -> LabelMap:
        return LabelMap.from_array(labels[self._inside])

    def frame_labels(self, scores: Tensor) -> LabelMap:
        """The best label of each pixel of the frame, from (labels, height, width) on the canvas."""
        if not self.is_scaled:
            return self.cropped(best_labels(scores))
        step = max(1, _VALUES_AT_ONCE // (self.frame_shape[0] * self.frame_shape[1]))
        best = scores.new_full(self.frame_shape, -torch.inf)
        labels = torch.zeros_like(best, dtype=torch.long)
        for first in range(0, len(scores), step):
            some = scores[first : first + step, None, self._inside[0], self._inside[1]]
            some = functional.interpolate(some, self.frame_shape, mode="bilinear")[:, 0]
            values, indices = some.max(dim=0)
            labels = torch.where(values > best, indices + first, labels)
            best = torch.maximum(best, values)
        return LabelMap.from_array(labels.int().cpu().numpy())


def best_labels(scores: Tensor) -> Labels:
    return scores.max(dim=0).indices.int().cpu().numpy()


def one_hot(labels: Labels, count: int, like: Tensor) -> Tensor:
    """A (count, height, width) mask for the labels from 1, of the type and device of `like`."""
    indices = torch.from_numpy(labels).to(like.device).long()
    return like.new_zeros((count + 1, *labels.shape)).scatter_(0, indices[None], 1)[1:]
