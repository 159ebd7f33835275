"""Which objects matter."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from deva_ftio.core.label_map import Shape
from deva_ftio.stages.linking.faults import still_tracklets
from deva_ftio.stages.linking.measure import Measurements
from deva_ftio.stages.linking.series import Rows
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.linking.tracklets import Column, Tracklet, centroids, velocities

_LEAST_INSIDE = 0.01  # so that scenery is still ranked among itself
_BACKDROP_BORDER = 0.25  # of the picture's edge; a sky or a road lies along more
_TILED_BORDER = 0.6  # of the picture's edge; a dense crowd lies along less


def saliency_by_frame(rows: Rows, shape: Shape, settings: LinkingSettings) -> np.ndarray:
    """√(area × speed) × nearness to the centre × freedom from the picture's edge.

    `still_speed` is added to each speed, so that a still object is ranked by the other three.
    """
    areas = rows[:, Column.AREA]
    off_centre = np.square(centroids(rows) / shape[::-1]).sum(axis=1)
    inside = np.maximum(1 - 2 * rows[:, Column.BORDER] / rows[:, Column.PERIMETER], _LEAST_INSIDE)
    values = np.sqrt(areas) * np.exp(-settings.centre_bias * off_centre) * inside
    if settings.rank_by_motion:
        speeds = np.abs(velocities(rows)) * rows[:, Column.MOVING] / areas
        values *= np.sqrt(speeds + settings.still_speed)
    return values


def saliency(
    tracklets: Mapping[int, Tracklet], shape: Shape, settings: LinkingSettings
) -> dict[int, float]:
    """By label, summed over frames and scaled so that the highest is 1."""
    sums = {
        label: float(saliency_by_frame(tracklet.series.merged.rows, shape, settings).sum())
        for label, tracklet in tracklets.items()
    }
    highest = max(sums.values(), default=0) or 1
    return {label: value / highest for label, value in sums.items()}


def salient_in_a_shot(
    tracklets: Mapping[int, Tracklet], measured: Measurements, settings: LinkingSettings
) -> set[int]:
    """Those near the best of some shot. A shot of scenery alone has no subject."""
    starts = np.array([shot.start for shot in measured.shots])
    by_shot: dict[int, dict[int, float]] = defaultdict(dict)
    for label, tracklet in tracklets.items():
        frames, rows = tracklet.series.merged
        shots, places = np.unique(starts.searchsorted(frames, "right"), return_inverse=True)
        values = np.bincount(places, saliency_by_frame(rows, measured.shape, settings))
        for shot, value in zip(shots.tolist(), values.tolist(), strict=True):
            by_shot[shot][label] = value
    salient: set[int] = set()
    for shot_values in by_shot.values():
        least = settings.salient_share * max(shot_values.values())
        salient.update(label for label, value in shot_values.items() if value >= least)
    return {one for one in salient if tracklets[one].border_share <= settings.scenery_border}


def background(
    tracklets: Mapping[int, Tracklet], measured: Measurements, settings: LinkingSettings
) -> set[int]:
    """Backdrops, and every still track in a shot whose edge is lined with smaller ones."""
    still, edge = still_tracklets(tracklets, settings), 2 * sum(measured.shape)
    backdrops, lined = set(), np.zeros(len(measured.flows))
    for label, tracklet in still.items():
        frames, rows = tracklet.series.merged
        if rows[:, Column.BORDER].mean() >= _BACKDROP_BORDER * edge:
            backdrops.add(label)
        else:
            lined[frames] += rows[:, Column.BORDER] / edge
    for shot in measured.shots:
        lined[shot] = lined[shot].mean()
    frames_of = {label: tracklet.series.merged.frames for label, tracklet in still.items()}
    return backdrops | {one for one in still if lined[frames_of[one]].min() >= _TILED_BORDER}
