"""Which objects matter."""

from collections.abc import Sequence

import numpy as np

from deva_ftio.core.label_map import Shape
from deva_ftio.stages.linking.history import Column, History
from deva_ftio.stages.linking.settings import LinkingSettings

_LEAST_INSIDE = 0.01  # so that scenery is still ranked among itself


def saliency_of(history: History, shape: Shape, settings: LinkingSettings) -> float:
    """Summed over frames: √(area × speed) × nearness to the centre × freedom from the edges.

    Only the pixels that bear out their flow count as moving. `still_speed` is added to each speed,
    so that a still object is ranked by the other three.
    """
    off_centre = np.square(history.centroids / shape[::-1]).sum(axis=1)
    on_border = history.sums[:, Column.BORDER] / history.sums[:, Column.OUTLINE]
    inside = np.maximum(1 - 2 * on_border, _LEAST_INSIDE)
    worth = np.sqrt(history.areas) * np.exp(-settings.centre_bias * off_centre) * inside
    if settings.rank_by_motion:
        speeds = np.abs(history.velocities) * history.sums[:, Column.CONFIRMED] / history.areas
        worth *= np.sqrt(speeds + settings.still_speed)
    return float(worth.sum())


def salient(saliency: Sequence[float], settings: LinkingSettings = LinkingSettings()) -> list[int]:
    """The labels of the few objects that matter, best first."""
    least = settings.salient_share * max(saliency)
    labels = [label for label, value in enumerate(saliency) if value > 0 and value >= least]
    return sorted(labels, key=lambda label: -saliency[label])
