"""`Tracks`, the type that every stage takes and returns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Literal, overload

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from xxhash import xxh3_128_hexdigest

from deva_ftio.core import limits
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels, Shape
from deva_ftio.core.mask_arrays import STAND_IN_FOR_ZERO, label_maps
from deva_ftio.core.object_info import ObjectInfo

IdFormat = Literal["palette", "grey", "rgb"]


class Tracks:
    """A label map for each frame of a video, held compressed. It never changes.

    Make one with `from_frames`. `tracks[t]` is frame t as a (height, width) array of labels,
    `tracks[a:b]` those frames as `Tracks`, and `numpy.asarray(tracks)` the whole video.

    Attributes
    ----------
    shape : (int, int)
        The height and width of a frame.
    count : int
        The highest label. Objects are labelled from 1, and a label may be unused.
    source_ids : (count + 1,) array of int
        By label, the id that the tracker gave. It follows an object through relabelling.
    classes : dict of int to str or None
        By label in use, the name of the object's class, where one is known.
    appearances, volumes : (count + 1,) array of int
        By label, the frames that hold the object (N in the paper), and its pixels in them all.

    Examples
    --------
    >>> tracks = Tracks.from_frames([[[0, 40, 40]], [[7, 0, 40]]])
    >>> tracks[1]
    array([[2, 0, 1]], dtype=uint8)
    >>> tracks.source_ids
    array([ 0, 40,  7])
    """

    def __init__(
        self,
        maps: Iterable[LabelMap],
        source_ids: ArrayLike,
        id_format: IdFormat = "grey",
        info: Mapping[int, ObjectInfo] | None = None,
        *,
        is_renumbered: bool = False,
    ) -> None:
        self.maps = tuple(maps)
        self.source_ids: Labels = np.asarray(source_ids, np.int64)
        self.id_format = id_format  # how the source wrote its ids
        self.info: Mapping[int, ObjectInfo] = info or {}
        # The labels only stand for the caller's ids, whereas those of a result are its ids.
        self.is_renumbered = is_renumbered

    @classmethod
    def from_frames(cls, frames: Iterable[Any]) -> "Tracks":
        """Compress a video's masks, taking one frame at a time.

        Objects are labelled in order of first appearance, by frame and then reading order, so
        nothing downstream can depend on the values of the ids.

        Parameters
        ----------
        frames : iterable, or dict by frame number
            Each frame is a (height, width) array of integer ids with 0 for the background, an
            (objects, height, width) stack of boolean masks, or `{id: mask}` with boolean masks or
            logits. Torch tensors serve as arrays, and so does all that SAM 2's
            `propagate_in_video` yields. Where masks overlap, the smaller is in front. An object
            whose key is 0 takes the id after the highest.

        Returns
        -------
        Tracks

        Raises
        ------
        FtioError
            If there is no frame, a frame has another form or size, or a limit is passed.
        """
        numbering = _Numbering()
        maps: list[LabelMap] = []
        for index, runs in enumerate(label_maps(frames)):
            limits.check_length(index + 1, "The video")
            if maps and runs.shape != maps[0].shape:
                raise FtioError(
                    f"Frame {index} has shape {runs.shape} and frame 0 {maps[0].shape}; "
                    "give frames of one size."
                )
            maps.append(LabelMap(runs.shape, runs.lengths, numbering.labels_of(runs.labels)))
        if not maps:
            raise FtioError("There are no frames with masks; give at least one.")
        ids = numbering.source_ids()
        ids[ids == STAND_IN_FOR_ZERO] = ids[ids != STAND_IN_FOR_ZERO].max() + 1
        return cls(maps, ids, is_renumbered=True)

    def __len__(self) -> int:
        return len(self.maps)

    @overload
    def __getitem__(self, index: int) -> Labels: ...
    @overload
    def __getitem__(self, index: slice) -> "Tracks": ...
    def __getitem__(self, index: int | slice) -> "Labels | Tracks":
        if not isinstance(index, slice):
            return self.maps[index].to_array()
        if not (picked := range(len(self))[index]):
            raise FtioError(f"None of the {len(self)} frames lies in {index}; take at least one.")
        info = {label: _on_frames(one, picked) for label, one in self.info.items()}
        return self.with_maps(self.maps[index]).with_info(info)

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

    @property
    def classes(self) -> dict[int, str | None]:
        labels = np.flatnonzero(self.appearances).tolist()
        return {label: self.info_of(label).class_name for label in labels}

    @cached_property
    def appearances(self) -> Labels:
        """By label, the number of frames that hold the object."""
        counts = np.zeros(self.count + 1, np.int64)
        for runs in self.maps:
            counts[runs.labels.astype(np.intp)] += 1  # once, however many runs have the label
        counts[0] = 0
        return counts

    @cached_property
    def volumes(self) -> Labels:
        """By label, the object's pixels in all frames."""
        pixels = np.zeros(self.count + 1, np.int64)
        for runs in self.maps:
            np.add.at(pixels, runs.labels.astype(np.intp), runs.lengths.astype(np.int64))
        pixels[0] = 0
        return pixels

    def with_maps(self, maps: Iterable[LabelMap]) -> "Tracks":
        """The same objects with other masks."""
        return Tracks(
            maps, self.source_ids, self.id_format, self.info, is_renumbered=self.is_renumbered
        )

    def info_of(self, label: int) -> ObjectInfo:
        return self.info.get(label) or ObjectInfo()

    def with_info(self, info: Mapping[int, ObjectInfo]) -> "Tracks":
        """The same masks, with `info` in place of what was known of those labels."""
        tracks = copy(self)
        tracks.info = {**self.info, **info}
        vars(tracks).pop("digest", None)
        return tracks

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


def _on_frames(info: ObjectInfo, frames: range) -> ObjectInfo:
    kept = {frames.index(t): value for t, value in info.frame_confidences.items() if t in frames}
    return msgspec.structs.replace(info, frame_confidences=kept)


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
