"""The one pass over the pictures, which measures all that the rules need."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from deva_ftio.core.cuts import shots
from deva_ftio.core.flow import Grey, look_up, to_grey
from deva_ftio.core.label_map import Labels, Shape
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.motion import (
    CoarseFlow,
    Motion,
    estimate_motion,
    working_shape,
)
from deva_ftio.stages.linking.regions import FrameMeasures, measure_frame
from deva_ftio.stages.linking.series import Rows, Series
from deva_ftio.stages.linking.tracklets import Tracklet

_NOISE = 2  # grey levels
_TOLERANCE = 0.5  # of a mask's mean deviation from its mean grey


class Onset(NamedTuple):
    """A track's mask in a frame after one that lacks it, followed back by the flow."""

    label: int
    frame: int
    shares: dict[int, float]  # by label in the frame before, its share of the mask
    matched: int  # pixels of the frame before that flow into the mask and keep their grey level


@dataclass(frozen=True)
class Measurements:
    """Taken at the working `shape`. A track too thin to show there has no entry."""

    shape: Shape
    shots: list[range]
    tracklets: dict[int, Tracklet]
    seams: dict[tuple[int, int], Series]
    onsets: list[Onset]  # in order of time; none in the first frame of a shot
    flows: list[CoarseFlow | None]  # by frame; none for the last of a shot


class _Frame(NamedTuple):
    measures: FrameMeasures
    onsets: list[Onset]  # of the next frame
    flow: CoarseFlow | None


def measure(tracks: Tracks, pictures: Pictures, cuts: Collection[int] = ()) -> Measurements:
    shape, all_shots = working_shape(tracks.shape), shots(len(tracks), cuts)

    def prepare(index: int) -> tuple[int, Labels, Grey]:
        return index, tracks.maps[index].sampled(shape), to_grey(pictures[index], shape)

    def measure_pair(pair: tuple[tuple[int, Labels, Grey], ...]) -> _Frame:
        (index, labels, grey), (next_index, next_labels, next_grey) = pair
        if next_index == index:
            return _Frame(measure_frame(labels, None), [], None)
        motion = estimate_motion(grey, next_grey)
        old, now = (tracks.maps[t].regions.labels.tolist() for t in (index, next_index))
        onsets = _onsets(sorted(set(now).difference(old)), next_index, labels, next_labels, motion)
        return _Frame(measure_frame(labels, motion), onsets, motion.coarse)

    # The last frame of a shot is paired with itself, and has no motion.
    pairs = (pairwise(map_ahead(prepare, [*shot, shot[-1]])) for shot in all_shots)
    measures, onsets, flows = zip(*map_ahead(measure_pair, chain(*pairs)), strict=True)
    labels, rows, touching, seams = zip(*measures, strict=True)
    base = tracks.count + 1
    codes = [one[:, 0].astype(np.int64) * base + one[:, 1] for one in touching]
    return Measurements(
        shape,
        all_shots,
        {label: Tracklet(series) for label, series in _series_by_key(labels, rows)},
        {divmod(code, base): series for code, series in _series_by_key(codes, seams)},
        list(chain(*onsets)),
        list(flows),
    )


def _onsets(
    new: list[int], frame: int, before: Labels, after: Labels, motion: Motion
) -> list[Onset]:
    if not new:
        return []
    numbers = np.zeros(max(new[-1], int(after.max())) + 1, np.float32)
    numbers[new] = np.arange(1, len(new) + 1)
    arrivals = look_up(numbers.take(after), motion.destinations).ravel()
    (pixels,) = (arrivals > 0).nonzero()
    places, base = arrivals[pixels].astype(np.int64) - 1, int(before.max()) + 1
    codes, counts = np.unique(places * base + before.ravel()[pixels], return_counts=True)
    areas = np.bincount(places)
    matched = _matched(places, *(grey.ravel()[pixels] for grey in motion.greys))
    shares: dict[int, dict[int, float]] = defaultdict(dict)
    for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
        place, old = divmod(code, base)
        shares[place][old] = count / int(areas[place])
    return [Onset(new[place], frame, shares[place], int(matched[place])) for place in shares]


def _matched(places: Labels, before: Grey, after: Grey) -> np.ndarray:
    """By place, how many pixels change by little beside the contrast within its mask."""
    areas = np.maximum(np.bincount(places), 1)
    deviations = np.abs(after - (np.bincount(places, after) / areas)[places])
    tolerances = _NOISE + _TOLERANCE * np.bincount(places, deviations) / areas
    return np.bincount(places, np.abs(after.astype(np.int16) - before) <= tolerances[places])


def _series_by_key(keys: Sequence[Labels], rows: Sequence[Rows]) -> Iterator[tuple[int, Series]]:
    """Turn a table for each frame, with a key for each row, into a series for each key."""
    frames = np.repeat(np.arange(len(keys), dtype=np.int32), [len(one) for one in keys])
    all_keys, all_rows = np.concatenate(keys), np.concatenate(rows)
    order = np.argsort(all_keys, kind="stable")
    distinct, starts = np.unique(all_keys[order], return_index=True)
    for key, places in zip(distinct.tolist(), np.split(order, starts)[1:], strict=True):
        yield key, Series.of(frames[places], all_rows[places])
