"""One label for each object of a shot: across its stretches, and when it leaves and comes back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from deva_ftio.core.label_map import LabelMap, overlaps
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.detector.detections import sure_class
from deva_ftio.sources.sam2.observations import colour_similarity
from deva_ftio.sources.sam2.stretches import Appearance, Stretch
from deva_ftio.sources.sam2.subjects import STILL_SHARE, Role

_SAME_IOU = 0.3  # on the frame that two stretches share
_SAME_COLOURS = 0.85  # nine in ten objects are this like themselves later, and one in eight others
_REMEMBERED = 100  # objects that may come back; this keeps the time in proportion to the video


@dataclass(eq=False)
class _Identity:
    last: int = 0  # the last key frame that showed it
    appearances: list[Appearance] = field(default_factory=list)
    labels: list[tuple[int, int]] = field(default_factory=list)  # the stretch, and its label
    lookalike: float = 0.0  # its colours' similarity to the likest object seen beside it

    def add(self, appearance: Appearance, stretch: int, label: int) -> None:
        self.appearances.append(appearance)
        self.labels.append((stretch, label))
        self.last = appearance.key_frames[-1]


def joined(shots: Iterable[Sequence[Stretch]], class_names: Sequence[str]) -> Tracks:
    """The proposals of the whole video. The subjects have the lowest labels."""
    maps: list[LabelMap] = []
    info: dict[int, ObjectInfo] = {}
    for stretches in shots:
        identities = _identities(stretches)
        tables = [np.zeros(one.tracks.count + 1, np.int32) for one in stretches]
        best = [_best_saliency(one) for one in stretches]
        top = max(best)
        for label, identity in enumerate(identities, len(info) + 1):
            info[label] = _info(identity, best, top, class_names)
            for stretch, own in identity.labels:
                tables[stretch][own] = label
        for index, (one, table) in enumerate(zip(stretches, tables, strict=True)):
            maps += [runs.relabel(table) for runs in one.tracks.maps[index > 0 :]]
    tracks = Tracks(maps, np.arange(len(info) + 1), info=info)
    return _subjects_first(tracks)


def _identities(stretches: Sequence[Stretch]) -> list[_Identity]:
    identities: list[_Identity] = []
    recent: list[_Identity] = []
    before: dict[int, _Identity] = {}
    for index, stretch in enumerate(stretches):
        pairs = _continued(stretches[index - 1].tracks, stretch.tracks) if index else ()
        now = {label: before[earlier] for earlier, label in pairs}
        for label, identity in now.items():
            identity.add(stretch.appearances[label], index, label)
        new = {label: one for label, one in stretch.appearances.items() if label not in now}
        for label in sorted(new, key=lambda one: new[one].key_frames[0]):
            if (returning := _returning(new[label], recent)) is None:
                identities.append(returning := _Identity())
                recent.append(returning)
            returning.add(new[label], index, label)
            returning.lookalike = max(returning.lookalike, _lookalike(new[label], stretch))
            now[label] = returning
        recent = sorted(recent, key=lambda one: one.last)[-_REMEMBERED:]
        before = now
    return identities


def _continued(earlier: Tracks, later: Tracks) -> Iterator[tuple[int, int]]:
    """The pairs of labels that are each other's best match on the shared frame."""
    shared = overlaps(earlier.maps[-1], later.maps[0], (earlier.count + 1, later.count + 1))
    ious = shared / np.maximum(shared.sum(axis=1)[:, None] + shared.sum(axis=0) - shared, 1)
    ious[0] = ious[:, 0] = 0
    for one, other in enumerate(ious.argmax(axis=1).tolist()):
        if ious[one, other] >= _SAME_IOU and ious[:, other].argmax() == one:
            yield one, other


def _returning(seen: Appearance, known: list[_Identity]) -> _Identity | None:
    """The object that had gone before `seen` came, and is more like it than any other has been."""
    similarities = {
        one: colour_similarity(seen.colours, one.appearances[-1].colours)
        for one in known
        if one.last < seen.key_frames[0] and _may_be_same(seen, one.appearances[-1])
    }
    alike = [
        one for one, value in similarities.items() if value > max(_SAME_COLOURS, one.lookalike)
    ]
    return max(alike, key=similarities.__getitem__, default=None)


def _may_be_same(one: Appearance, other: Appearance) -> bool:
    """Only a class of which the detector is sure can tell two objects apart."""
    classes = {sure_class(one.votes), sure_class(other.votes)}
    return Role.UNTRUSTED not in (one.role, other.role) and len(classes - {None}) <= 1


def _lookalike(seen: Appearance, stretch: Stretch) -> float:
    similarities = (
        colour_similarity(seen.colours, other.colours)
        for other in stretch.appearances.values()
        if other is not seen
        and _may_be_same(seen, other)
        and not set(seen.key_frames).isdisjoint(other.key_frames)
    )
    return max(similarities, default=0.0)


def _best_saliency(stretch: Stretch) -> float:
    subjects = (one for one in stretch.appearances.values() if one.role.is_subject)
    return max((one.saliency for one in subjects), default=0.0)


def _info(
    identity: _Identity, best: list[float], top: float, class_names: Sequence[str]
) -> ObjectInfo:
    """`best` is the highest saliency in each stretch of the shot, and `top` in all of it."""
    seen = identity.appearances
    is_trusted = any(one.role != Role.UNTRUSTED for one in seen)
    # While the shot's subject is away, what stands in the background does not take its place.
    is_subject = any(
        one.role == Role.MOVING_SUBJECT
        or (one.role == Role.STILL_SUBJECT and best[stretch] >= STILL_SHARE * top)
        for one, (stretch, _) in zip(seen, identity.labels, strict=True)
    )
    votes = sum(one.votes * one.detections for one in seen) / max(
        sum(one.detections for one in seen), 1
    )
    class_id = sure_class(np.asarray(votes)) if is_trusted else None
    lengths = [len(one.frame_confidences) for one in seen]
    return ObjectInfo(
        class_name=None if class_id is None else class_names[class_id],
        confidence=round(float(np.average([one.confidence for one in seen], weights=lengths)), 3),
        frame_confidences={t: value for one in seen for t, value in one.frame_confidences.items()},
        saliency=sum(one.saliency for one in seen),
        is_trusted=is_trusted,
        is_subject=is_subject,
    )


def _subjects_first(tracks: Tracks) -> Tracks:
    """Also scales saliency so that the highest is 1, and marks an untrusted track's down."""
    values = {
        label: (info.saliency or 0) * (1 if info.is_trusted else info.confidence or 0)
        for label, info in tracks.info.items()
        if tracks.appearances[label]
    }
    highest = max(values.values(), default=0) or 1
    scaled = {
        label: replace(tracks.info[label], saliency=one / highest) for label, one in values.items()
    }
    order = sorted(values, key=lambda label: (not scaled[label].is_subject, -values[label]))
    ordered = tracks.with_info(scaled).keep(order)
    return Tracks(ordered.maps, np.arange(len(order) + 1), info=ordered.info)
