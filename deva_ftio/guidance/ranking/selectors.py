"""The ways to rank a video's frames, and to choose several that complement each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from deva_ftio.core.errors import FtioError
from deva_ftio.guidance.pca import PCA
from deva_ftio.guidance.ranking.bubblenets import VARIANTS, BubbleNet, Indices, sort_frames
from deva_ftio.guidance.ranking.cues import Cues, Values
from deva_ftio.guidance.ranking.features import VideoFeatures
from deva_ftio.guidance.settings import RankingSettings

_SWAP_ROUNDS = 3


@dataclass(frozen=True)
class Selectors:
    """What the selectors have learnt from labels."""

    blend: NDArray[np.float64]  # a weight for each column of `Cues.table`
    components: PCA | None  # shrinks BubbleNets' features
    networks: dict[str, BubbleNet]

    def rank(self, features: VideoFeatures, settings: RankingSettings) -> Indices:
        """Every frame of the video, best first."""
        frames = np.arange(len(features.pictures))
        match settings.selector:
            case "first":
                return frames
            case "last":
                return frames[::-1]
            case "middle":
                return np.argsort(_from_middle(len(frames)), kind="stable")
            case "random":
                return np.random.default_rng(settings.seed).permutation(frames)
        if settings.selector in VARIANTS:
            order = self._sort(features.pooled, settings)
        else:
            order = _by_value(self._values(features.cues, settings), features.cues)
        return _with_skipped(features.candidates, order, len(frames))

    def _sort(self, pooled: Tensor, settings: RankingSettings) -> Indices:
        if settings.selector not in self.networks:
            raise FtioError(
                f"The model has no {settings.selector}; train one with it in training.variants."
            )
        pooled = self.components(pooled) if self.components else pooled
        network = self.networks[settings.selector]
        return sort_frames(network, pooled, batch=settings.batch, seed=settings.seed)

    def _values(self, cues: Cues, settings: RankingSettings) -> Values:
        return {
            "coverage": cues.coverage,
            "blend": cues.table() @ self.blend,
            "typical": cues.typicality,
            "sharpest": cues.sharpness,
        }[settings.selector]


def best_together(cues: Cues, k: int) -> Indices:
    """The `k` candidates, in time order, that between them best match the video's foreground.

    A query counts for its best match among the chosen, so a frame that repeats one of them adds
    nothing. This is facility location: choose greedily, then let each choice be made again.
    """
    k = min(k, len(cues.similarities))
    chosen: list[int] = []
    for _ in range(k * (1 + _SWAP_ROUNDS)):
        chosen = chosen[1:] if len(chosen) == k else chosen
        matched = cues.similarities[chosen].max(axis=0, initial=-1)
        gains = np.maximum(cues.similarities, matched).mean(axis=1, dtype=np.float64)
        chosen.append(next(int(one) for one in _by_value(gains, cues) if one not in chosen))
    return np.sort(chosen)


def _by_value(values: Values, cues: Cues) -> Indices:
    """Frames with defects come last, whatever their value. Of equals, the more central leads."""
    return np.lexsort((_from_middle(len(values)), -values, cues.defects))


def _from_middle(length: int) -> Indices:
    return abs(np.arange(length) - length // 2)


def _with_skipped(candidates: Indices, order: Indices, length: int) -> Indices:
    """The candidates in `order`, then the other frames, each as its nearest candidate ranks."""
    skipped = np.setdiff1d(np.arange(length), candidates)
    nearest = np.searchsorted((candidates[1:] + candidates[:-1]) / 2, skipped)
    ranks = np.argsort(order)[nearest]
    return np.concatenate([candidates[order], skipped[np.argsort(ranks, kind="stable")]])
