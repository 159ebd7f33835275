"""One pass over the video, which measures all that the rules need."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from deva_ftio.core.cuts import shots
from deva_ftio.core.flow import to_grey
from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.history import Column, History, Sums
from deva_ftio.stages.linking.motion import (
    Motion,
    MotionMeter,
    Points,
    Step,
    look_up,
    reference_scale,
    working_shape,
)
from deva_ftio.stages.linking.outlines import find_outlines


class Contact(NamedTuple):
    """The frames in which two tracks touch, and along how many pixels."""

    frames: Labels
    lengths: Labels


class Origin(NamedTuple):
    """Where a track's first mask comes from: by label in the frame before, its share of it."""

    frame: int
    shares: dict[int, float]


@dataclass(frozen=True)
class Survey:
    """Measured at the working shape. A track too thin to show there has no entry."""

    histories: dict[int, History]
    contacts: dict[tuple[int, int], Contact]
    origins: dict[int, Origin]  # in order of birth; none for a track that begins with a shot
    steps: list[Step | None]  # by frame; none for the last of a shot

    def before(self, frame: int) -> range:
        """The earlier frames of the same shot."""
        start = frame
        while start and self.steps[start - 1]:
            start -= 1
        return range(start, frame)


class _Frame(NamedTuple):
    labels: Labels
    sums: Sums
    contacts: Labels  # rows of: lower label, higher label, length
    origins: dict[int, Origin]  # of the tracks that begin in the next frame
    step: Step | None


def survey(tracks: Tracks, pictures: Pictures, cuts: Collection[int] = ()) -> Survey:
    surveyor = _Surveyor(tracks, pictures)
    frames = list(chain.from_iterable(map(surveyor.of_shot, shots(len(tracks), cuts))))
    labels, sums, contacts, origins, steps = zip(*frames, strict=True)
    all_sums, all_contacts = np.concatenate(sums), np.concatenate(contacts)
    sum_frames, contact_frames = _frame_of_each(sums), _frame_of_each(contacts)
    pairs = all_contacts[:, 0].astype(np.int64) * (tracks.count + 1) + all_contacts[:, 1]
    return Survey(
        {
            label: History(sum_frames[rows], all_sums[rows])
            for label, rows in _rows_by_value(np.concatenate(labels))
        },
        {
            divmod(pair, tracks.count + 1): Contact(contact_frames[rows], all_contacts[rows, 2])
            for pair, rows in _rows_by_value(pairs)
        },
        {label: origin for born in origins for label, origin in born.items()},
        list(steps),
    )


class _Surveyor:
    def __init__(self, tracks: Tracks, pictures: Pictures) -> None:
        self._tracks, self._pictures = tracks, pictures
        self._shape = working_shape(tracks.shape)
        self._meter = MotionMeter(self._shape)
        self._first_frames = np.zeros(tracks.count + 1, np.int64)
        for index in reversed(range(len(tracks))):
            self._first_frames[tracks.maps[index].labels] = index
        self._first_frames[0] = -1
        self._birth_frames = set(self._first_frames.tolist())

    def of_shot(self, shot: range) -> Iterator[_Frame]:
        greys = map_ahead(lambda index: to_grey(self._pictures[index], self._shape), shot)
        jobs = zip(shot, pairwise(greys), strict=False)
        yield from map_ahead(lambda job: self._of_frame(job[0], self._meter.measure(*job[1])), jobs)
        yield self._of_frame(shot[-1], None)

    def _of_frame(self, index: int, motion: Motion | None) -> _Frame:
        labels = self._tracks.maps[index].sampled(self._shape)
        origins = {}
        if motion and index + 1 in self._birth_frames:
            origins = self._origins(index + 1, labels, motion.destinations)
        return _Frame(*_measure_regions(labels, motion), origins, motion.step if motion else None)

    def _origins(self, frame: int, before: Labels, destinations: Points) -> dict[int, Origin]:
        labels = self._tracks.maps[frame].sampled(self._shape).astype(np.float32)
        after = look_up(labels, destinations).astype(np.int64)
        is_born = self._first_frames[after] == frame
        base = self._tracks.count + 1
        pairs, counts = np.unique(after[is_born] * base + before[is_born], return_counts=True)
        pixels: dict[int, dict[int, int]] = defaultdict(dict)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            pixels[pair // base][pair % base] = count
        return {
            label: Origin(frame, {old: n / sum(found.values()) for old, n in found.items() if old})
            for label, found in pixels.items()
        }


def _measure_regions(labels: Labels, motion: Motion | None) -> tuple[Labels, Sums, Labels]:
    """The labels in a frame, their sums, and their contacts."""
    height, width = labels.shape
    runs = LabelMap.from_array(labels)
    present = np.union1d(runs.labels, 0)
    places, starts, lengths = np.searchsorted(present, runs.labels), runs.starts(), runs.lengths
    rows, left = np.divmod(starts, width)
    by_run = {
        Column.AREA: lengths,
        Column.X: (left + lengths / 2 - width / 2) * lengths,
        Column.Y: (rows + 0.5 - height / 2) * lengths,
    }
    if motion:
        flows = np.add.reduceat(motion.own_flow.view(np.complex64).ravel(), starts)
        flows *= reference_scale((height, width))
        by_run[Column.FLOW_X], by_run[Column.FLOW_Y] = flows.real, flows.imag
        by_run[Column.CONFIRMED] = np.add.reduceat(motion.is_confirmed.ravel(), starts, dtype="u2")
    sums = np.zeros((len(present), len(Column)), np.float32)
    for index, values in by_run.items():
        sums[:, index] = np.bincount(places, values, len(present))

    place_map = np.repeat(places.astype(np.float32), lengths).reshape(height, width)
    outlines = find_outlines(place_map, len(present))
    sums[:, Column.OUTLINE], sums[:, Column.BORDER] = outlines.lengths, outlines.borders
    contacts = np.column_stack([*present[outlines.pairs], outlines.shared])
    return present[1:], sums[1:], contacts.astype(np.int32)


def _frame_of_each(tables: tuple[np.ndarray, ...]) -> Labels:
    return np.repeat(np.arange(len(tables), dtype=np.int32), [len(table) for table in tables])


def _rows_by_value(values: Labels) -> Iterator[tuple[int, Labels]]:
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)
