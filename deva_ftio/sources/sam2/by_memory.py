"""The GPU's tracker: SAM 2's own, with objects taken in and dropped on key frames."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.pictures import Picture
from deva_ftio.networks.sam2.memory import MemoryTracker
from deva_ftio.networks.sam2.network import Network
from deva_ftio.sources.deva.point_grid import Detector
from deva_ftio.sources.sam2.roster import Roster


def track_by_memory(
    pictures: Iterable[Picture],
    keys: Collection[int],
    detector: Detector,
    roster: Roster,
    recent_frames: int,
) -> Iterator[LabelMap]:
    """The frames of one shot. Objects may overlap; a frame shows the smaller."""
    network = detector.network
    tracker = MemoryTracker(network, recent_frames)
    for index, picture in enumerate(pictures):
        features = network.encode(picture)
        logits = tracker.step(features)
        if index in keys:
            segments = detector.detect(picture, features)
            tracked = [logits[label] for label in roster.misses]
            labels = roster.update(*_overlaps(tracked, segments, network))
            tracker.drop(logits.keys() - roster.misses.keys())
            logits = {label: logits[label] for label in roster.misses if label in logits}
            new = [label for label in roster.misses if label not in logits]
            logits |= tracker.add(features, np.array([0, *labels])[segments], new)
        frame = network.paint(_smallest_first(logits), (picture.shape[0], picture.shape[1]))
        yield LabelMap.from_array(frame)


def _overlaps(
    logits: list[Tensor], segments: Labels, network: Network
) -> tuple[Labels, Labels, Labels]:
    """What `Roster.update` takes, from whole masks: one that others hide is still confirmed."""
    small = LabelMap.from_array(segments).sampled(network.mask_shape)
    columns = int(segments.max()) + 1
    masks = (torch.stack(logits) > 0).cpu().numpy() if logits else ()
    counts = [np.bincount(small[mask], minlength=columns) for mask in masks]
    shared = np.array(counts, np.int64).reshape(-1, columns)
    return shared[:, 1:], shared.sum(1), np.bincount(small.ravel(), minlength=columns)[1:]


def _smallest_first(logits: dict[int, Tensor]) -> dict[int, Tensor]:
    areas = (torch.stack(list(logits.values())) > 0).sum((1, 2)).tolist() if logits else []
    return {label: logits[label] for _, label in sorted(zip(areas, logits, strict=True))}
