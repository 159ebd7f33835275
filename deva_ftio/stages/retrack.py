"""Track the best objects again with SAM 2, and keep what is better in the old tracks."""

from collections.abc import Collection, Iterator, Mapping
from math import ceil

import cv2
import numpy as np
from tqdm import tqdm

from deva_ftio.core.cuts import shots
from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment, paint, smallest_first
from deva_ftio.networks.sam2.settings import RetrackSettings
from deva_ftio.networks.sam2.tracker import Tracker

_STRETCH = 300  # frames at most that are tracked from one start, which bounds drift and memory
_START_FRAMES, _FEWEST_START_FRAMES = 12, 3  # that are tried for an object in a stretch
_AREA_POWER = 0.25  # of two sound masks, the smaller is often only a part of the object
_MIN_CONFIDENCE = 0.6  # of a new mask that replaces an old one
_MIN_CONFIDENCE_ALONE = 0.7  # of one on a frame where the old track has none
_REPEAT_IOU = 0.75  # two new masks that overlap more are on one object
_MIN_OVERLAP = 0.05  # of the smaller of an old and a new mask; with less, the new one has strayed
_MIN_CHANGE = 0.15  # of an object's area, not counting its outline
_OUTLINE, _SLIVER = 5 / 480, 3 / 480  # widths, as shares of the frame's shorter side


def retrack(
    tracks: Tracks,
    pictures: Pictures,
    settings: RetrackSettings = RetrackSettings(),
    hardware: Hardware = Hardware(),
    *,
    cuts: Collection[int] = (),
) -> Tracks:
    """New masks for the objects with the lowest labels. Labels and `info` stay as they are."""
    best = np.flatnonzero(tracks.appearances)[: settings.objects].tolist()
    if not best:
        return tracks
    tracker, maps = Tracker(pictures, settings, hardware), list(tracks.maps)
    with tqdm(desc="Re-tracking", total=len(tracks), leave=False, disable=None) as progress:
        for stretch in _stretches(len(tracks), cuts):
            starts = {label: _start(tracker, tracks, label, stretch) for label in best}
            prompts = {label: [start] for label, start in starts.items() if start}
            for frame, segments in tracker.track_together(prompts, stretch):
                maps[frame] = LabelMap.from_array(fused(tracks[frame], segments))
                progress.update()
    return tracks.with_maps(maps)


def fused(old: Labels, segments: Mapping[int, Segment]) -> Labels:
    """One frame's old labels, changed where a new mask is confident and clearly different.

    Where the two nearly agree the old one stays, since its outline is usually the finer.
    """
    olds = {label: Segment.from_mask(old == label) for label in segments}
    chosen = {
        label: segment if _is_trusted(label, segments, olds) else olds[label]
        for label, segment in segments.items()
    }
    new = paint(smallest_first(chosen), old.shape)
    changed = [label for label in segments if _differ(old == label, new == label)]
    labels = np.where(np.isin(old, changed), 0, old)
    labels = np.where(np.isin(new, changed), new, labels).astype(old.dtype)
    return np.where(_thick_parts(labels != old, _SLIVER), labels, old)


def _is_trusted(label: int, news: Mapping[int, Segment], olds: Mapping[int, Segment]) -> bool:
    """Whether the new mask is confident, and has not jumped to another object."""
    new, old = news[label], olds[label]
    shared = new.overlap(old)
    return (
        new.confidence >= (_MIN_CONFIDENCE_ALONE if old.is_empty else _MIN_CONFIDENCE)
        and shared >= _MIN_OVERLAP * min(new.area, old.area)
        and not any(
            new.iou(news[other]) > _REPEAT_IOU and new.overlap(olds[other]) > shared
            for other in news.keys() - {label}
        )
    )


def _differ(old: Mask, new: Mask) -> bool:
    change = np.count_nonzero(_thick_parts(old != new, _OUTLINE))
    return bool(change > _MIN_CHANGE * np.count_nonzero(old | new))


def _thick_parts(mask: Mask, width: float) -> Mask:
    side = 2 * max(int(width * min(mask.shape) / 2), 1) + 1
    return (
        cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8)) > 0
    )


def _stretches(length: int, cuts: Collection[int]) -> Iterator[range]:
    for shot in shots(length, cuts):
        size = ceil(len(shot) / ceil(len(shot) / _STRETCH))
        yield from (shot[start : start + size] for start in range(0, len(shot), size))


def _start(tracker: Tracker, tracks: Tracks, label: int, stretch: range) -> Prompt | None:
    """The old mask that SAM 2 best reproduces from its box, as it does no leak or scrap."""

    def trust(frame: int) -> float:
        old = Segment.from_mask(tracks[frame] == label)
        new = tracker.segment(Prompt(frame, box=old.box))
        return new.iou(old) * new.confidence * float(old.area**_AREA_POWER)

    present = [frame for frame in stretch if label in tracks.maps[frame].regions.labels]
    if not present:
        return None
    # All objects try the same frames where they can, so that each is encoded once.
    spacing = tracker.stride * ceil(len(stretch) / _START_FRAMES / tracker.stride)
    frames = [frame for frame in present if frame % spacing == 0]
    if len(frames) < _FEWEST_START_FRAMES:
        frames = present[:: ceil(len(present) / _FEWEST_START_FRAMES)]
    start = max(frames, key=trust)
    return Prompt(start, mask=tracks[start] == label)
