"""Which objects matter."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from deva_ftio.core.label_map import Shape
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.measure import Measurements
from deva_ftio.stages.linking.series import Rows
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.linking.tracklets import Column, Tracklet, centroids, velocities

_LEAST_INSIDE = 0.01  # so that scenery is still ranked among itself
_LEAST_MOVING = 0.1  # of a track's pixels; flow that spills onto scenery moves fewer
_BACKDROP_WIDTH = 0.98  # of the picture's
_BRIEF = 3  # frames
_LINED_BORDER = 0.6  # of the picture's edge; a dense crowd lies along less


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


def subjects(
    tracks: Tracks,
    tracklets: Mapping[int, Tracklet],
    measured: Measurements,
    settings: LinkingSettings,
    *,
    is_trusted: bool,
) -> set[int]:
    """The salient objects, and all that a trusted tracker chose to follow, less its scenery."""
    values = saliency(tracklets, measured.shape, settings)
    chosen = {label for label, value in values.items() if value >= settings.salient_share}
    chosen |= _salient_in_a_shot(tracklets, measured, settings)
    if not is_trusted:
        return chosen
    still = {
        label: tracklet
        for label, tracklet in tracklets.items()
        if tracklet.is_still(settings.min_speed, _LEAST_MOVING)
    }
    backdrops = still.keys() & _spanning(tracks)
    others = {label: still[label] for label in still.keys() - backdrops}
    clutter = _tiles(others, measured) | (_specks(others) if backdrops else set())
    chosen |= set(np.flatnonzero(tracks.appearances).tolist()) - clutter
    # A close-up spans the picture too, and seems to stand still; but it is alone and most salient.
    is_close_up = [values[label] for label in backdrops] == [1]
    return chosen if is_close_up else chosen - backdrops


def _salient_in_a_shot(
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


def _tiles(still: Mapping[int, Tracklet], measured: Measurements) -> set[int]:
    """The still tracks of the shots whose edge they line, as pieces of scenery do."""
    lined = np.zeros(len(measured.flows))
    for tracklet in still.values():
        frames, rows = tracklet.series.merged
        lined[frames] += rows[:, Column.BORDER] / (2 * sum(measured.shape))
    for shot in measured.shots:
        lined[shot] = lined[shot].mean()
    frames_of = {label: tracklet.series.merged.frames for label, tracklet in still.items()}
    return {label for label in still if lined[frames_of[label]].min() >= _LINED_BORDER}


def _specks(still: Mapping[int, Tracklet]) -> set[int]:
    """Those that come and go at once, without entering or leaving the picture."""
    brief = (label for label, tracklet in still.items() if tracklet.frame_count <= _BRIEF)
    return {label for label in brief if not still[label].border_share}


def _spanning(tracks: Tracks) -> list[int]:
    """Those that mostly reach from one side of the picture to the other, as sky and road do."""
    counts = np.zeros(tracks.count + 1, np.int64)
    for runs in tracks.maps:
        labels, _, boxes, _ = runs.regions
        counts[labels] += boxes[:, 2] - boxes[:, 0] >= _BACKDROP_WIDTH * tracks.shape[1]
    return np.flatnonzero(2 * counts > tracks.appearances).tolist()
