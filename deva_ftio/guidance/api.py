"""Ranking as one call on plain arrays. Importing this needs no extra."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import ArrayLike

from deva_ftio.core.errors import FtioError, missing_extra, refuse_if
from deva_ftio.core.pictures import Pictures, as_pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.settings import RankingSettings
from deva_ftio.io.cache import Cache
from deva_ftio.networks.hardware import Hardware, memory_errors


@dataclass(frozen=True)
class Guidance:
    """The frames that are worth annotating, by their index in the video."""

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
    masks: Tracks | Iterable[ArrayLike] | None = None,
    model: Path | None = None,
    hardware: Hardware = Hardware(),
    cache: Cache = Cache(None),
) -> Guidance:
    """Rank a video's frames by how well the video is segmented if that frame is annotated.

    Needs the `guide` extra. The first call that examines a frame fetches a ResNet-50.

    Parameters
    ----------
    pictures : (T, H, W, 3) array of uint8, or a sequence of T frames
        The video, in RGB. Frames may also be PIL images or torch tensors. Only
        `settings.candidates` of them are read.
    settings : RankingSettings, optional
        The selector, and how many frames to suggest together.
    masks : (T, H, W) array of int or bool, or Tracks, optional
        A tracker's rough masks of the object, non-zero on it. The frames are then ranked for that
        object, and otherwise for whatever the model takes for foreground.
    model : Path, optional
        A file from `deva-ftio-guide action=train`. The default is the model that is shipped.
    hardware : Hardware, optional
        The device and precision. The default is a GPU if there is one, in full precision.
    cache : Cache, optional
        Keeps each frame's features between calls. The default keeps nothing.

    Returns
    -------
    guidance : Guidance
        `ranking` holds all T frame indices, best first, and `best` is the first of them.
        `together` holds the `settings.k` frames that complement each other best, in time order;
        it is shorter if there are fewer candidates, and need not hold `best`.

    Raises
    ------
    FtioError
        If the extra is missing, the pictures are not RGB frames of one size, the masks do not
        match them or are all empty, or the model cannot be read or lacks the selector.

    Notes
    -----
    The ranking estimates BubbleNets' label y_i [1]_: the video's mean J + F after a one-shot
    segmenter is fine-tuned on frame i.

    References
    ----------
    .. [1] B. Griffin and J. Corso, "BubbleNets: Learning to Select the Guidance Frame in Video
           Object Segmentation by Deep Sorting Frames", CVPR 2019.

    Examples
    --------
    Of four frames, only the second is sharp:

    >>> import numpy as np
    >>> from scipy.ndimage import gaussian_filter
    >>> from deva_ftio import RankingSettings, rank_frames
    >>> sharp = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    >>> blurred = gaussian_filter(sharp, (2, 2, 0))
    >>> guidance = rank_frames([blurred, sharp, blurred, blurred], RankingSettings(k=1))
    >>> guidance.best, guidance.together
    (1, (1,))
    """
    tracks = masks if masks is None or isinstance(masks, Tracks) else Tracks.from_frames(masks)
    pictures = as_pictures(pictures, tracks)
    if tracks is not None and not tracks.volumes.any():
        raise FtioError("The masks are all empty; leave them out.")
    refuse_if(missing())
    return rank_video(pictures, settings, tracks, model, hardware, cache)


@memory_errors()
def rank_video(
    pictures: Pictures,
    settings: RankingSettings,
    masks: Tracks | None,
    model: Path | None,
    hardware: Hardware,
    cache: Cache,
) -> Guidance:
    """`rank_frames` on checked input. The masks may be at another resolution than the pictures."""
    from deva_ftio.guidance.model_file import Model
    from deva_ftio.guidance.ranking.features import VideoFeatures
    from deva_ftio.guidance.ranking.selectors import best_together
    from deva_ftio.networks.backbone import backbone_on

    trained, backbone = Model.load(model), backbone_on(hardware)
    parent = trained.parent.to(backbone.device)
    features = VideoFeatures(pictures, backbone, parent, settings.candidates, cache, masks)
    ranking = trained.selectors.rank(features, settings)
    together = ranking[:1]
    if settings.k > 1:
        together = features.candidates[best_together(features.cues, settings.k)]
    return Guidance(tuple(ranking.tolist()), tuple(together.tolist()))
