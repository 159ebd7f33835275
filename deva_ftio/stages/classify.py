"""Name the class of any source's tracks, by a vote of the detector's boxes along each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec.structs import replace
from scipy.cluster.hierarchy import DisjointSet

from deva_ftio.core.cuts import key_frames, shots
from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.detector.detections import (
    CONFIDENT,
    Detections,
    Floats,
    box_areas,
    box_intersections,
    box_ious,
    sure_class,
)
from deva_ftio.networks.detector.settings import DetectorSettings
from deva_ftio.networks.detector.weights import class_names
from deva_ftio.networks.hardware import Hardware

_LEAST_IOU = 0.5  # of a mask's box with a detection that is the same object
_WHOLE_IOU = 0.7  # from here on a single track is most of the object
_DUPLICATE_IOU = 0.7
_INSIDE = 0.85  # the share of a part's box that is in its object's box
_LEAST_SUPPORT = 0.4  # the share of its key frames on which an object must be detected
_TOGETHER = 0.8  # the share of their common key frames on which parts must be in one box


@dataclass(frozen=True)
class _Sighting:
    """A detection, and the tracks that make it up."""

    frame: int
    labels: list[int]
    probabilities: Floats


def classify(
    tracks: Tracks,
    pictures: Pictures,
    settings: DetectorSettings = DetectorSettings(),
    hardware: Hardware = Hardware(),
    *,
    cuts: Collection[int] = (),
) -> Tracks:
    """The same masks, with what the detector says of each track in its `ObjectInfo`."""
    from deva_ftio.networks.detector.network import load_detector

    detector = load_detector(settings, hardware)
    frames = _frames_to_detect(tracks, settings.key_interval, cuts)
    detections = ((frame, detector.detect(pictures[frame])) for frame in frames)
    confident = {frame: found.at_least(CONFIDENT) for frame, found in detections}
    return classify_by(tracks, confident, class_names(settings))


def classify_by(
    tracks: Tracks, detections: Mapping[int, Detections], names: Sequence[str]
) -> Tracks:
    """`classify`, given the confident detections of some frames.

    Tracks that make up one detection time after time are an instance, and share its class.
    """
    sightings = [
        sighting
        for frame, found in detections.items()
        for sighting in _sightings(frame, tracks.maps[frame], found)
    ]
    shown = defaultdict(set)
    for frame in detections:
        for label in tracks.maps[frame].regions.labels.tolist():
            shown[label].add(frame)
    instance_of = _instances(sightings, shown)
    seen = _by_instance(sightings, instance_of)
    apart = _seen_apart(seen)
    class_of = {
        instance: sure_class(np.mean([one.probabilities for one in own], axis=0))
        for instance, own in seen.items()
    }
    return tracks.with_info(
        {
            label: replace(
                tracks.info_of(label),
                class_name=None if (best := class_of[instance]) is None else names[best],
                is_trusted=True,
                instance=instance,
                apart_from=tuple(sorted(apart[instance])),
            )
            for label, instance in instance_of.items()
            if instance in seen
        }
    )


def _frames_to_detect(tracks: Tracks, interval: int, cuts: Collection[int]) -> list[int]:
    """The key frames; one that shows no track gives way to the next frame that shows some."""
    keys = [key for shot in shots(len(tracks), cuts) for key in key_frames(shot, interval)]
    spans = map(range, keys, [*keys[1:], len(tracks)])
    firsts = (next((t for t in span if tracks.maps[t].labels.any()), None) for span in spans)
    return [frame for frame in firsts if frame is not None]


def _sightings(frame: int, runs: LabelMap, found: Detections) -> Iterator[_Sighting]:
    labels, boxes = runs.regions.labels, runs.regions.boxes.astype(np.float32)
    is_duplicate = np.triu(box_ious(found.boxes, found.boxes) > _DUPLICATE_IOU, 1)
    classes = found.probabilities.argmax(axis=1)
    rows = np.flatnonzero(~(is_duplicate & (classes[:, None] == classes)).any(axis=0))
    if not len(rows) or not len(labels):
        return
    owners = _owners(boxes, found.boxes[rows])
    for owner, row in enumerate(rows):
        if (is_own := owners == owner).any():
            joint = np.r_[boxes[is_own, :2].min(axis=0), boxes[is_own, 2:].max(axis=0)]
            if box_ious(joint[None], found.boxes[[row]]).item() >= _LEAST_IOU:
                yield _Sighting(frame, labels[is_own].tolist(), found.probabilities[row])


def _owners(regions: Floats, detected: Floats) -> Labels:
    """For the box of each region, the detection that it is the whole or a part of, or -1."""
    ious = box_ious(regions, detected)
    is_inside = _are_inside(regions, detected)
    # A piece in two boxes, such as a rider's boot, could belong to either.
    owners = np.where(is_inside.sum(axis=1) == 1, is_inside.argmax(axis=1), -1)
    for detection, region in enumerate(ious.argmax(axis=0)):
        if ious[region, detection] >= _LEAST_IOU and ious[region].argmax() == detection:
            if ious[region, detection] >= _WHOLE_IOU:
                # A piece that adds nothing to its extent is as likely to be background.
                owners[(owners == detection) & _are_inside(regions, regions[[region]])[:, 0]] = -1
            owners[region] = detection
    return owners


def _are_inside(inner: Floats, outer: Floats) -> Mask:
    return box_intersections(inner, outer) >= _INSIDE * box_areas(inner)[:, None]


def _instances(sightings: list[_Sighting], shown: Mapping[int, set[int]]) -> dict[int, int]:
    """By label, the lowest label of its instance. Tracks that are seldom detected have none."""
    sighting_of: dict[int, dict[int, int]] = defaultdict(dict)  # by label, then by frame
    for index, sighting in enumerate(sightings):
        for label in sighting.labels:
            sighting_of[label][sighting.frame] = index
    groups = DisjointSet(
        label
        for label, own in sighting_of.items()
        if len(own) >= _LEAST_SUPPORT * len(shown[label])
    )
    together = Counter(
        pair
        for sighting in sightings
        for pair in combinations([label for label in sighting.labels if label in groups], 2)
    )
    for (one, other), _ in together.most_common():
        first, second = (
            {(frame, index) for label in group for frame, index in sighting_of[label].items()}
            for group in (groups.subset(one), groups.subset(other))
        )
        shared_frames = dict(first).keys() & dict(second).keys()
        if len(first & second) >= _TOGETHER * len(shared_frames):
            groups.merge(one, other)
    return {label: min(group) for group in groups.subsets() for label in group}


def _by_instance(
    sightings: list[_Sighting], instance_of: Mapping[int, int]
) -> dict[int, list[_Sighting]]:
    seen = defaultdict(list)
    for sighting in sightings:
        for instance in {instance_of[label] for label in sighting.labels if label in instance_of}:
            seen[instance].append(sighting)
    return seen


def _seen_apart(seen: Mapping[int, list[_Sighting]]) -> dict[int, set[int]]:
    """By instance, the others that had a box of their own on one of its frames."""
    on_frame = defaultdict(list)
    for instance, own in seen.items():
        for sighting in own:
            on_frame[sighting.frame].append((instance, sighting))
    apart: dict[int, set[int]] = defaultdict(set)
    for present in on_frame.values():
        for (one, first), (other, second) in combinations(present, 2):
            if first is not second and one != other:
                apart[one].add(other)
                apart[other].add(one)
    return apart
