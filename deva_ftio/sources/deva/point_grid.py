"""Segment everything in a picture, preferring whole objects to their parts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deva_ftio.core.label_map import Labels, Mask, Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.bounds import bounds_of
from deva_ftio.networks.sam2.model import INCLUDED, TRAINED_SIZE, Decoded, Features, load_model
from deva_ftio.networks.sam2.segments import Logits, Segment, paint
from deva_ftio.networks.sam2.settings import DetectorSettings
from deva_ftio.sources.deva.points import PointPicker

_CPU_SIZE = 768  # half the time
_CPU_PROMPTS, _GPU_PROMPTS = 80, 320
_ROUND = 8  # points that are tried before the next are picked
_SURE_SCORE = 0.6
_SMALLEST, _LARGEST = 0.0005, 0.9  # shares of the picture
_BLANK_RANGE = 8  # grey levels
_DOUBT_POWER = 4  # a mask of half the score must be 16 times as large to go first


class _Candidate(NamedTuple):
    logits: Logits
    mask: Mask  # at the size of `logits`
    area: int
    score: float


class Detector:
    def __init__(self, settings: DetectorSettings, hardware: Hardware) -> None:
        self._model = load_model(settings, hardware)
        is_cpu = self._model.device.type == "cpu"
        size, prompts = (_CPU_SIZE, _CPU_PROMPTS) if is_cpu else (TRAINED_SIZE, _GPU_PROMPTS)
        self._size = size if settings.image_size == "auto" else settings.image_size
        self._prompts = prompts if settings.prompts == "auto" else settings.prompts
        self._min_score = settings.min_score

    def detect(self, picture: Picture) -> Labels:
        """A label map of the picture's size: 0 where nothing was found, and segments 1 to n."""
        shape = picture.shape[0], picture.shape[1]
        if _is_blank(picture):  # SAM would draw shapes on it all the same
            return np.zeros(shape, np.uint8)
        with self._model.running():
            features = self._model.encode(picture, (self._size, self._size))
            candidates = self._candidates(features, shape)
        segments = {
            label: Segment.from_logits(one.logits, bounds_of(shape), shape, one.score)
            for label, one in enumerate(_disjoint(candidates), 1)
        }
        return Tracks.from_frames([paint(segments, shape)])[0]

    def _candidates(self, features: Features, shape: Shape) -> list[_Candidate]:
        picker, found = PointPicker(shape), []
        for done in range(0, self._prompts, _ROUND):
            points = picker.pick(min(_ROUND, self._prompts - done))
            for batch in self._model.batches(points.tolist()):
                clicks = self._model.tensor([[(x, y, INCLUDED)] for x, y in batch])
                windows = [bounds_of(features.grid)] * len(batch)
                for candidate in self._plausible(self._model.prompt(features, windows, clicks)):
                    found.append(candidate)
                    if candidate.score >= _SURE_SCORE:
                        picker.cover(candidate.mask)
        return found

    def _plausible(self, decoded: Decoded) -> Iterator[_Candidate]:
        logits, ious = (
            one[:, 1:].flatten(0, 1).contiguous().cpu().numpy()
            for one in (decoded.logits, decoded.ious)
        )
        stabilities = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2)).clip(min=1)
        scores = (ious * stabilities).tolist()
        for one, mask, score in zip(logits, logits > 0, scores, strict=True):
            area = int(np.count_nonzero(mask))
            if score >= self._min_score and _SMALLEST < area / mask.size < _LARGEST:
                yield _Candidate(one, mask, area, score)


def _disjoint(candidates: list[_Candidate]) -> Iterator[_Candidate]:
    """Large and sure masks first; each is taken if over half of it is still free."""
    if not candidates:
        return
    is_free = np.ones_like(candidates[0].mask)
    for one in sorted(candidates, key=lambda one: -one.area * one.score**_DOUBT_POWER):
        if 2 * np.count_nonzero(one.mask & is_free) > one.area:
            is_free &= ~one.mask
            yield one


def _is_blank(picture: Picture) -> bool:
    return all(np.ptp(picture[..., channel]) < _BLANK_RANGE for channel in range(3))
