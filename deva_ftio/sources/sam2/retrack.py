"""Track the best objects again with SAM 2, both ways from the frame where each is largest."""

from collections.abc import Collection, Iterator

import numpy as np
from tqdm import tqdm

from deva_ftio.data.cuts import shots
from deva_ftio.data.frames import Pictures
from deva_ftio.data.label_map import LabelMap, Labels
from deva_ftio.data.tracks import Tracks
from deva_ftio.hardware import Hardware
from deva_ftio.sources.sam2.memory import MemoryTracker
from deva_ftio.sources.sam2.network import Network, network_for
from deva_ftio.sources.sam2.settings import RetrackSettings

Anchors = dict[int, list[int]]  # by frame, the objects that start from it


def retrack(
    tracks: Tracks,
    pictures: Pictures,
    settings: RetrackSettings = RetrackSettings(),
    hardware: Hardware = Hardware(),
    *,
    cuts: Collection[int] = (),
) -> Tracks:
    """New masks for the best objects, shot by shot. Labels are ranks, and stay as they are.

    Where objects overlap, the better ranked one shows.
    """
    best = np.flatnonzero(tracks.appearances)[: settings.objects]
    if not len(best):
        return tracks
    network = network_for(settings, hardware)
    others = np.arange(tracks.count + 1, dtype=np.min_scalar_type(tracks.count))
    others[best] = 0
    maps = [runs.relabel(others) for runs in tracks.maps]

    sweeps = [
        (frames, anchors)
        for shot in shots(len(tracks), cuts)
        if (anchors := _anchors(tracks, shot, best))
        for frames in (range(min(anchors), shot.stop), range(max(anchors), shot.start - 1, -1))
    ]
    total = sum(len(frames) for frames, _ in sweeps)
    with tqdm(desc="Re-tracking", total=total, leave=False, disable=None) as progress:
        for frames, anchors in sweeps:
            tracked = _sweep(tracks, pictures, frames, anchors, network, settings.recent_frames)
            for index, frame in zip(frames, tracked, strict=True):
                maps[index] = LabelMap.from_array(_better_of(frame, maps[index].to_array()))
                progress.update()
    return tracks.with_maps(maps)


def _anchors(tracks: Tracks, shot: range, labels: Labels) -> Anchors:
    areas = np.zeros((len(shot), len(labels)), np.int64)
    for row, index in enumerate(shot):
        regions = tracks.maps[index].regions
        areas[row] = (labels[:, None] == regions.labels) @ regions.areas
    anchors: Anchors = {}
    for label, by_frame in zip(labels.tolist(), areas.T, strict=True):
        if by_frame.any():
            anchors.setdefault(shot[by_frame.argmax()], []).append(label)
    return anchors


def _sweep(
    tracks: Tracks,
    pictures: Pictures,
    frames: range,
    anchors: Anchors,
    network: Network,
    recent_frames: int,
) -> Iterator[Labels]:
    """The objects whose anchors have been passed, in each of `frames`."""
    tracker = MemoryTracker(network, recent_frames)
    for index in frames:
        features = network.encode(pictures[index])
        frame = network.paint(dict(sorted(tracker.step(features).items())), tracks.shape)
        if starting := anchors.get(index):
            given = tracks[index]
            tracker.add(features, given, starting)
            frame = _better_of(frame, given * np.isin(given, starting))
        yield frame


def _better_of(first: Labels, second: Labels) -> Labels:
    """At each pixel, the lower label that is not background. It has the type of `second`."""
    takes_first = (first > 0) & ((first < second) | (second == 0))
    return np.where(takes_first, first.astype(second.dtype), second)
