"""Masks with a folder for each object, as SA-V has them and SAM 2 can write them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Shape
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.folders import Entry
from deva_ftio.io.masks.checks import background_error, surrounding_id
from deva_ftio.io.masks.folders import object_number
from deva_ftio.io.masks.png import MaskFile, read_mask


class Masks(NamedTuple):
    tracks: Tracks  # where objects overlap, the smaller is in front
    overlapped: dict[int, Tracks]  # by id, the whole masks of the objects that this hides


def ids_of_objects(folders: Sequence[str], known: Mapping[str, int]) -> dict[str, int]:
    """A folder's number is its object's id; if they count from 0, as in SA-V, it is one more.

    Folders whose names are `known`, from the truth, keep those ids even if others are lacking.
    """
    if known.keys() & folders:
        new = (name for name in folders if name not in known)
        ids = {**known, **dict(zip(new, count(max(known.values()) + 1)))}
        return {name: ids[name] for name in folders}
    numbers = {name: number for name in folders if (number := object_number(name)) is not None}
    if len(set(numbers.values())) < len(folders):
        return dict(zip(folders, count(1)))
    return {name: number + (0 in numbers.values()) for name, number in numbers.items()}


def read_objects(
    by_frame: Iterator[dict[int, Entry]],
    shape: Shape,
    keep_overlaps: bool,
    *,
    may_be_inverted: bool,
) -> Masks:
    """Read each frame's files, which are by id. Without `keep_overlaps`, what is hidden is lost."""
    hidden: list[dict[int, LabelMap]] = []
    inverted: list[Entry | None] = []

    def frames() -> Iterator[LabelMap]:
        for stack in map_ahead(partial(_stack, shape=shape), by_frame):
            hidden.append(stack.hidden if keep_overlaps else {})
            inverted.append(stack.inverted)
            yield stack.ids

    numbered = Tracks.from_frames(frames())
    tracks = Tracks(numbered.maps, numbered.source_ids)
    if may_be_inverted and 2 * len(files := list(filter(None, inverted))) > len(tracks):
        raise background_error(files[0])
    overlapped = {}
    for id_ in set().union(*hidden):
        table = (tracks.source_ids == id_).view(np.uint8)
        pairs = zip(hidden, tracks.maps, strict=True)
        overlapped[id_] = Tracks(
            (own.get(id_) or all_.relabel(table) for own, all_ in pairs), [0, id_]
        )
    return Masks(tracks, overlapped)


class _Stack(NamedTuple):
    ids: LabelMap
    hidden: dict[int, LabelMap]  # by id, the masks that others cover in `ids`
    inverted: Entry | None  # a file, if all of the frame's are white around black


def _stack(files: Mapping[int, Entry], shape: Shape) -> _Stack:
    read = {id_: read_mask(file, shape) for id_, file in files.items()}
    masks = {id_: _one_object(mask) for id_, mask in read.items()}
    areas = {id_: int(runs.lengths @ runs.labels.astype(int)) for id_, runs in masks.items()}
    frame = np.zeros(shape, np.min_scalar_type(max(files, default=0)))
    for id_ in sorted(filter(areas.get, masks), key=lambda id_: -areas[id_]):
        _, top, _, bottom = masks[id_].regions.boxes[0]
        np.copyto(frame[top:bottom], id_, where=masks[id_].to_array(slice(top, bottom)) != 0)
    ids = LabelMap.from_array(frame)
    shown = dict(zip(ids.regions.labels.tolist(), ids.regions.areas.tolist(), strict=True))
    hidden = {id_: runs for id_, runs in masks.items() if shown.get(id_, 0) < areas[id_]}
    is_inverted = bool(read) and all(map(_looks_inverted, read.values()))
    return _Stack(ids, hidden, next(iter(files.values())) if is_inverted else None)


def _looks_inverted(mask: MaskFile) -> bool:
    runs = mask.ids
    covered = runs.lengths[runs.labels != 0].sum() / (runs.shape[0] * runs.shape[1])
    return mask.palette is None and 1 / 3 < covered < 1 and bool(surrounding_id([runs]))


def _one_object(mask: MaskFile) -> LabelMap:
    runs = mask.ids
    values = runs.labels[runs.labels != 0]
    if len(values) and values.min() != values.max():
        raise FtioError(
            f"{mask.file} has several values, but lies in a folder for one object; "
            "save it in black and white, or give the folder that holds this video's masks."
        )
    return LabelMap(runs.shape, runs.lengths, (runs.labels != 0).view(np.uint8))
