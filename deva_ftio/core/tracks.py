"""`Tracks`, the type that every stage takes and returns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from xxhash import xxh3_128_hexdigest

from deva_ftio.core import limits
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels, Shape
from deva_ftio.core.object_info import ObjectInfo

IdFormat = Literal["palette", "grey", "rgb"]


class Tracks:
    """A label map for each frame of a video, held compressed. It never changes.

    Objects are labelled 1 to `count`; a label may be unused. `tracks[t]` is frame t as an array
    and `tracks.maps[t].regions` its measurements. Arrays indexed by label have a slot 0 for the
    background. `source_ids[label]` is the id that the tracker gave, written as `id_format`,
    and `info_of(label)` its class and confidence. Both follow an object through relabelling.
    """

    def __init__(
        self,
        maps: Iterable[LabelMap],
        source_ids: ArrayLike,
        id_format: IdFormat = "grey",
        info: Mapping[int, ObjectInfo] | None = None,
    ) -> None:
        self.maps = tuple(maps)
        self.source_ids: Labels = np.asarray(source_ids, np.int64)
        self.id_format = id_format
        self.info: Mapping[int, ObjectInfo] = info or {}

    @classmethod
    def from_frames(cls, frames: Iterable[ArrayLike | LabelMap]) -> "Tracks":
        """Take (height, width) arrays of any integer ids, one at a time.

        Objects are labelled in order of first appearance, by frame and then reading order, so
        nothing downstream can depend on the values of the ids.
        """
        numbering = _Numbering()
        maps: list[LabelMap] = []
        for index, frame in enumerate(frames):
            limits.check_length(index + 1, "The video")
            runs = frame if isinstance(frame, LabelMap) else _encode(frame, index)
            if maps and runs.shape != maps[0].shape:
                raise FtioError(
                    f"Frame {index} has shape {runs.shape} and frame 0 {maps[0].shape}; "
                    "give frames of one size."
                )
            maps.append(LabelMap(runs.shape, runs.lengths, numbering.labels_of(runs.labels)))
        if not maps:
            raise FtioError("There are no frames; give at least one.")
        return cls(maps, numbering.source_ids())

    def __len__(self) -> int:
        return len(self.maps)

    def __getitem__(self, index: int) -> Labels:
        return self.maps[index].to_array()

    def __iter__(self) -> Iterator[Labels]:
        return (runs.to_array() for runs in self.maps)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Labels:
        return np.array(list(self), dtype)

    def __repr__(self) -> str:
        return f"Tracks({len(self)} frames of {self.shape}, {self.count} objects)"

    @property
    def shape(self) -> Shape:
        return self.maps[0].shape

    @property
    def count(self) -> int:
        return len(self.source_ids) - 1

    @cached_property
    def appearances(self) -> Labels:
        """By label, the number of frames that hold the object."""
        counts = np.zeros(self.count + 1, np.int64)
        for runs in self.maps:
            counts[runs.regions.labels] += 1
        return counts

    @cached_property
    def volumes(self) -> Labels:
        """By label, the object's pixels in all frames."""
        pixels = np.zeros(self.count + 1, np.int64)
        for runs in self.maps:
            pixels[runs.regions.labels] += runs.regions.areas
        return pixels

    def with_maps(self, maps: Iterable[LabelMap]) -> "Tracks":
        """The same objects with other masks."""
        return Tracks(maps, self.source_ids, self.id_format, self.info)

    def info_of(self, label: int) -> ObjectInfo:
        return self.info.get(label) or ObjectInfo()

    def with_info(self, info: Mapping[int, ObjectInfo]) -> "Tracks":
        """The same masks, with `info` in place of what was known of those labels."""
        return Tracks(self.maps, self.source_ids, self.id_format, {**self.info, **info})

    def relabel(self, table: ArrayLike) -> "Tracks":
        """Give each object the label `table[label]`: 0 drops it, and equal entries merge."""
        labels = np.asarray(table)
        labels = labels.astype(np.min_scalar_type(int(labels.max())))
        source_ids = np.zeros(int(labels.max()) + 1, np.int64)
        # A merged object keeps the id and the info of its lowest label.
        targets, lowest = np.unique(labels, return_index=True)
        source_ids[targets] = self.source_ids[lowest]
        info = {int(labels[old]): self.info[old] for old in sorted(self.info, reverse=True)}
        info.pop(0, None)
        maps = (runs.relabel(labels) for runs in self.maps)
        return Tracks(maps, source_ids, self.id_format, info)

    def keep(self, labels: Sequence[int] | Labels) -> "Tracks":
        """Only these objects, labelled from 1 in the order given. A 0 leaves its place unused."""
        return self.relabel(self.table_keeping(labels))

    def table_keeping(self, labels: Sequence[int] | Labels) -> Labels:
        """By label, its new one after `keep(labels)`."""
        table = np.zeros(self.count + 1, np.int64)
        table[np.asarray(labels, np.int64)] = np.arange(1, len(labels) + 1)
        table[0] = 0
        return table

    def with_source_ids(self) -> "Tracks":
        """The objects labelled by their source's ids, for results, in which the ids matter."""
        if (highest := self.source_ids.max()) > limits.MAX_OBJECTS:
            raise FtioError(
                f"The masks hold the id {highest}, and a result has at most "
                f"{limits.MAX_OBJECTS}; select from these proposals first."
            )
        return self.relabel(self.source_ids)

    def without_others(self, labels: Sequence[int]) -> "Tracks":
        """Only these objects, under the labels that they have."""
        table = np.zeros(self.count + 1, np.min_scalar_type(self.count))
        table[list(labels)] = labels
        return self.with_maps(runs.relabel(table) for runs in self.maps)

    def resized(self, shape: Shape) -> "Tracks":
        if shape == self.shape:
            return self
        return self.with_maps(runs.resized(shape) for runs in self.maps)

    def to_stored(self) -> list[Any]:
        """Plain values and buffers for MessagePack. Users' caches hold them: `docs/formats.md`."""
        label_type = np.min_scalar_type(self.count).newbyteorder("<")
        frames = [
            (
                np.ascontiguousarray(runs.lengths, "<u2").data,
                np.ascontiguousarray(runs.labels, label_type).data,
            )
            for runs in self.maps
        ]
        stored = [self.shape, self.source_ids.tolist(), self.id_format, label_type.str, frames]
        return [*stored, sorted(self.info.items())] if self.info else stored

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Tracks":
        (height, width), source_ids, id_format, label_type, frames, *rest = stored
        maps = (
            LabelMap(
                (height, width), np.frombuffer(lengths, "<u2"), np.frombuffer(labels, label_type)
            )
            for lengths, labels in frames
        )
        info = msgspec.convert(rest[0], list[tuple[int, ObjectInfo]]) if rest else []
        return cls(maps, source_ids, id_format, dict(info))

    @cached_property
    def digest(self) -> str:
        return xxh3_128_hexdigest(msgspec.msgpack.encode(self.to_stored()))


def _encode(frame: ArrayLike, index: int) -> LabelMap:
    array = np.asarray(frame)
    if array.ndim != 2 or array.dtype.kind not in "biu":
        raise FtioError(
            f"Frame {index} is {array.dtype} of shape {array.shape}; "
            "give integer ids as (frames, height, width)."
        )
    limits.check_shape((array.shape[0], array.shape[1]), f"Frame {index}")
    return LabelMap.from_array(array)


class _Numbering:
    """Hands out labels 1, 2, ... to ids as they first appear."""

    def __init__(self) -> None:
        self._sorted_ids = np.zeros(1, np.int64)
        self._labels = np.zeros(1, np.int64)

    def labels_of(self, ids: Labels) -> Labels:
        ids = ids.astype(np.int64)
        places = np.searchsorted(self._sorted_ids, ids)
        is_new = self._sorted_ids.take(places, mode="clip") != ids
        if is_new.any():
            self._admit(ids[is_new])
            places = np.searchsorted(self._sorted_ids, ids)
        return self._labels[places].astype(np.min_scalar_type(len(self._labels) - 1))

    def source_ids(self) -> Labels:
        return self._sorted_ids[np.argsort(self._labels)]

    def _admit(self, ids: Labels) -> None:
        new_ids, first_seen = np.unique(ids, return_index=True)
        if new_ids[0] < 0:
            raise FtioError(f"The masks hold the id {new_ids[0]}; use 0 for the background.")
        if len(self._labels) + len(new_ids) > limits.MAX_IDS + 1:
            raise FtioError(
                f"The masks are past the limit of {limits.MAX_IDS:,} ids a video; "
                "check that they are label maps and not pictures."
            )
        labels = len(self._labels) + np.argsort(np.argsort(first_seen))
        places = np.searchsorted(self._sorted_ids, new_ids)
        self._sorted_ids = np.insert(self._sorted_ids, places, new_ids)
        self._labels = np.insert(self._labels, places, labels)
