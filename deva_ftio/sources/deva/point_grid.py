"""Segment everything in a picture, preferring whole objects to their parts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from deva_ftio.core.label_map import Labels, Mask, Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.network import Decoded, Features, network_for
from deva_ftio.networks.sam2.settings import DetectorSettings
from deva_ftio.sources.deva.points import PointPicker

_CPU_PROMPTS, _GPU_PROMPTS = 80, 320
_ROUND = 8  # points that are tried before the next are picked
_SURE_SCORE = 0.6
_SMALLEST, _LARGEST = 0.0005, 0.9  # shares of the picture
_BLANK_RANGE = 8  # grey levels
_DOUBT_POWER = 4  # a mask of half the score must be 16 times as large to go first


class _Candidate(NamedTuple):
    logits: Tensor
    mask: Mask  # at the size of `logits`
    area: int
    score: float


class Detector:
    def __init__(self, settings: DetectorSettings, hardware: Hardware) -> None:
        self.network = network_for(settings, hardware)
        usual = _CPU_PROMPTS if self.network.device.type == "cpu" else _GPU_PROMPTS
        self._prompts = usual if settings.prompts == "auto" else settings.prompts
        self._min_score = settings.min_score

    def detect(self, picture: Picture, features: Features | None = None) -> Labels:
        """A label map of the picture's size: 0 where nothing was found, and segments 1 to n.

        `features` are the picture's, if they are at hand.
        """
        shape = picture.shape[0], picture.shape[1]
        if _is_blank(picture):  # SAM would draw shapes on it all the same
            return np.zeros(shape, np.uint8)
        chosen = _disjoint(self._candidates(features or self.network.encode(picture), shape))
        frame = self.network.paint(dict(enumerate(chosen, 1)), shape)
        return Tracks.from_frames([frame])[0]

    def _candidates(self, features: Features, shape: Shape) -> list[_Candidate]:
        network, picker, found = self.network, PointPicker(shape), []
        with network.running():
            for done in range(0, self._prompts, _ROUND):
                points = picker.pick(min(_ROUND, self._prompts - done))
                for batch in network.batches(points.tolist()):
                    prompts = torch.tensor(batch, device=network.device)
                    decoded = network.decode(
                        features, features.repeated(len(batch)), points=prompts
                    )
                    for candidate in self._plausible(decoded):
                        found.append(candidate)
                        if candidate.score >= _SURE_SCORE:
                            picker.cover(candidate.mask)
        return found

    def _plausible(self, decoded: Decoded) -> Iterator[_Candidate]:
        logits = decoded.logits.flatten(0, 1)
        stabilities = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2)).clamp(min=1)
        scores = (decoded.qualities.flatten() * stabilities).tolist()
        for one, mask, score in zip(logits, (logits > 0).cpu().numpy(), scores, strict=True):
            area = int(np.count_nonzero(mask))
            if score >= self._min_score and _SMALLEST < area / mask.size < _LARGEST:
                yield _Candidate(one, mask, area, score)


def _disjoint(candidates: list[_Candidate]) -> Iterator[Tensor]:
    """Large and sure masks first; each is taken if over half of it is still free."""
    if not candidates:
        return
    is_free = np.ones_like(candidates[0].mask)
    for one in sorted(candidates, key=lambda one: -one.area * one.score**_DOUBT_POWER):
        if 2 * np.count_nonzero(one.mask & is_free) > one.area:
            is_free &= ~one.mask
            yield one.logits


def _is_blank(picture: Picture) -> bool:
    return all(np.ptp(picture[..., channel]) < _BLANK_RANGE for channel in range(3))
