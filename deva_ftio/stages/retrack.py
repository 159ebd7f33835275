"""Track the best objects again with SAM 2, both ways from the frame where each is largest."""

from collections.abc import Collection, Iterator

import numpy as np
from tqdm import tqdm

from deva_ftio.core.cuts import shots
from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.memory import MemoryTracker
from deva_ftio.networks.sam2.network import Network, network_for
from deva_ftio.networks.sam2.settings import RetrackSettings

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

    The new masks cover the other objects. Where two overlap the smaller shows, since SAM 2
    readily takes a rider for part of the mount.
    """
    used = np.flatnonzero(tracks.appearances)
    best, rest = used[: settings.objects], used[settings.objects :]
    if not len(best):
        return tracks
    mean_areas = tracks.volumes[best] / tracks.appearances[best]
    front_to_back = np.concatenate([best[np.argsort(mean_areas, kind="stable")], rest])
    network = network_for(settings, hardware)
    maps = _retracked(tracks.keep(front_to_back), len(best), pictures, cuts, network, settings)
    ranks = np.array([0, *front_to_back], np.min_scalar_type(tracks.count))
    return tracks.with_maps(runs.relabel(ranks) for runs in maps)


def _retracked(
    tracks: Tracks,
    count: int,
    pictures: Pictures,
    cuts: Collection[int],
    network: Network,
    settings: RetrackSettings,
) -> list[LabelMap]:
    """The frames with labels 1 to `count` tracked again. Lower labels lie in front."""
    best = np.arange(1, count + 1)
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
                maps[index] = LabelMap.from_array(_front_of(frame, maps[index].to_array()))
                progress.update()
    return maps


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
            frame = _front_of(frame, given * np.isin(given, starting))
        yield frame


def _front_of(first: Labels, second: Labels) -> Labels:
    """At each pixel, the lower label that is not background. It has the type of `second`."""
    takes_first = (first > 0) & ((first < second) | (second == 0))
    return np.where(takes_first, first.astype(second.dtype), second)
