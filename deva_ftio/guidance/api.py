"""Ranking as one call on plain arrays. Importing this needs no extra."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deva_ftio.api import Masks
from deva_ftio.core.errors import FtioError, missing_extra, refuse_if
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.settings import RankingSettings
from deva_ftio.io.cache import Cache
from deva_ftio.networks.hardware import Hardware


@dataclass(frozen=True)
class Guidance:
    ranking: tuple[int, ...]  # every frame, best first
    together: tuple[int, ...]  # the k frames to annotate if there is time for k, in time order

    @property
    def best(self) -> int:
        return self.ranking[0]


def missing() -> list[str]:
    return missing_extra("guide", "torch", "timm", "safetensors")


def rank_frames(
    pictures: Pictures,
    settings: RankingSettings = RankingSettings(),
    *,
    masks: Masks | None = None,
    model: Path | None = None,
    hardware: Hardware = Hardware(),
    cache: Cache = Cache(None),
) -> Guidance:
    """Which frames of a video are most worth annotating.

    `pictures` are (frames, height, width, 3) uint8 RGB, or any sequence of such frames. If a
    tracker has rough `masks` of the object, (frames, height, width) and non-zero on it, the
    choice is made for that object. `model` is a file from `deva-ftio-guide action=train`.
    """
    refuse_if(missing())
    from deva_ftio.guidance.backbone import backbone_on
    from deva_ftio.guidance.evidence import Evidence
    from deva_ftio.guidance.model import Model
    from deva_ftio.guidance.selectors import best_together

    tracks = masks if masks is None or isinstance(masks, Tracks) else Tracks.from_frames(masks)
    _check(pictures, tracks)
    trained, backbone = Model.load(model), backbone_on(hardware)
    parent = trained.parent.to(backbone.device)
    evidence = Evidence(pictures, backbone, parent, settings.candidates, cache, tracks)
    ranking = trained.selectors.rank(evidence, settings)
    together = ranking[:1]
    if settings.k > 1:
        together = evidence.candidates[best_together(evidence.cues, settings.k)]
    return Guidance(tuple(ranking.tolist()), tuple(together.tolist()))


def _check(pictures: Pictures, masks: Tracks | None) -> None:
    first = np.asarray(pictures[0] if len(pictures) else ())
    if first.ndim != 3 or first.shape[2] != 3 or first.dtype != np.uint8 or not first.size:
        raise FtioError(
            f"The pictures are {first.dtype} of shape {(len(pictures), *first.shape)}; "
            "give uint8 RGB as (frames, height, width, 3)."
        )
    if masks is not None and len(masks) != len(pictures):
        raise FtioError(f"There are {len(masks)} masks for {len(pictures)} frames; give one each.")
    if masks is not None and not masks.volumes.any():
        raise FtioError("The masks are all empty; leave them out.")
