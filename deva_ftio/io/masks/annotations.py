"""Truth and drawings in PNGs: which ids are objects, and on which frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from deva_ftio.core.digests import digest_of
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.folders import Entry
from deva_ftio.io.frames import Frames
from deva_ftio.io.masks.by_object import Masks
from deva_ftio.io.masks.names import require_masks
from deva_ftio.io.masks.png import VOID_ID
from deva_ftio.io.masks.reader import Background, MaskFolder, read_tracks

_RGB_VOID = 0xC0E0E0  # the colour of 255 in DAVIS's palette
_RGB_GREY = 0x010101
_HIGHEST_PLAIN_ID = 32  # beyond it, sparse grey values are shades that were picked to be seen


@dataclass(frozen=True)
class FolderAnnotations:
    """With `davis_rules`, every frame is annotated and the first frame names the objects.

    Otherwise any frames may be, and every id counts.
    """

    folder: Entry
    davis_rules: bool = False
    is_benchmark: bool = False

    def read(self, frames: Frames) -> Truth:
        folder = self._open(frames)
        indices = folder.frame_indices
        background: Background = "known" if self.davis_rules or self.is_benchmark else "needed"
        masks = folder.read(indices, keep_overlaps=True, background=background)
        if self.davis_rules:
            return _by_davis_rules(masks.tracks, self.folder)
        if not folder.objects:
            return _every_id(masks.tracks, tuple(indices))
        return _object_by_object(masks, folder)

    def digest(self, frames: Frames) -> str:
        folder = self._open(frames)
        parts = [part for layer in folder.contents() for part in layer]
        return digest_of(*parts, *folder.objects, *folder.ids, self.davis_rules)

    def _open(self, frames: Frames) -> MaskFolder:
        folder = MaskFolder(self.folder, frames)
        if self.davis_rules:
            require_masks(folder.files, range(len(frames)), self.folder, frames)
        if not folder.frame_indices:
            raise FtioError(
                f"No mask in {self.folder} belongs to a frame that is used; "
                f"name each as its frame, such as {frames.names[0]}.png."
            )
        return folder


@dataclass(frozen=True)
class BenchmarkAnnotations:
    """Truth that must be whole: a benchmark's hidden splits give only each object's first mask."""

    folder: Path
    frame_names: tuple[str, ...] | None  # the frames that need a mask; None is all
    object_frames: Mapping[int, range] = field(default_factory=dict)  # numbers, if listed by id

    def read(self, frames: Frames) -> Truth:
        truth = FolderAnnotations(self.folder, is_benchmark=True).read(frames)
        places = {name: index for index, name in enumerate(frames.names)}
        wanted = places if self.frame_names is None else self.frame_names
        rule = "give a split whose truth is public, or run with score=false"
        found = dict.fromkeys(truth.frame_indices)
        require_masks(found, [places[n] for n in wanted if n in places], self.folder, frames, rule)
        if not self.object_frames:
            return truth
        numbers = [int(name) if name.isdecimal() else -1 for name in frames.names]
        object_frames = {
            id_: tuple(index for index, number in enumerate(numbers) if number in listed)
            for id_, listed in sorted(self.object_frames.items())
        }
        for indices in object_frames.values():
            require_masks(found, indices, self.folder, frames, rule)
        objects = {id_: truth.objects.get(id_, truth.tracks.count + 1) for id_ in object_frames}
        return replace(truth, objects=objects, object_frames=object_frames, counts_from_entry=False)

    def digest(self, frames: Frames) -> str:
        listed = [(id_, str(numbers)) for id_, numbers in self.object_frames.items()]
        return digest_of(FolderAnnotations(self.folder).digest(frames), self.frame_names, listed)


def read_annotation(files: Mapping[int, Entry], shape: Shape | None = None) -> Truth:
    """Single files, by the index of their frame."""
    tracks = read_tracks(list(files.values()), shape, background="needed")
    return _every_id(tracks, tuple(files))


def with_plain_ids(tracks: Tracks) -> Tracks:
    """Grey ids that were saved in three channels, as OpenCV often does, are those grey ids."""
    if tracks.id_format != "rgb" or (tracks.source_ids % _RGB_GREY).any():
        return tracks
    return Tracks(tracks.maps, tracks.source_ids // _RGB_GREY)


def _labels_by_id(tracks: Tracks) -> dict[int, int]:
    return dict(sorted((int(id_), label) for label, id_ in enumerate(tracks.source_ids) if label))


def _every_id(tracks: Tracks, frame_indices: tuple[int, ...]) -> Truth:
    tracks = with_plain_ids(tracks)
    labels = _labels_by_id(tracks)
    void = labels.pop(_void_id(tracks), None) if len(labels) > 1 else None
    return Truth(tracks, frame_indices, labels, void)


def _void_id(tracks: Tracks) -> int:
    """In grey masks, 255 is void beside ids such as 1 and 2, but an object beside 128 or 254."""
    if tracks.id_format != "grey":
        return VOID_ID if tracks.id_format == "palette" else _RGB_VOID
    highest = tracks.source_ids[tracks.source_ids != VOID_ID].max()
    is_numbered = highest <= max(_HIGHEST_PLAIN_ID, tracks.count) and highest < VOID_ID - 1
    return VOID_ID if is_numbered else 0


def _object_by_object(masks: Masks, folder: MaskFolder) -> Truth:
    """An object is annotated on the frames that its folder has."""
    tracks, overlapped = masks
    labels = dict.fromkeys(overlapped, tracks.count + 1) | _labels_by_id(tracks)
    return Truth(
        tracks,
        tuple(folder.frame_indices),
        dict(sorted(labels.items())),
        overlapped=overlapped,
        object_frames={id_: tuple(files) for id_, files in folder.objects.items()},
        folder_ids=folder.ids,
    )


def _by_davis_rules(tracks: Tracks, folder: Entry) -> Truth:
    if tracks.id_format == "grey" and tracks.source_ids.tolist() == [0, VOID_ID]:
        tracks = Tracks(tracks.maps, [0, 1])  # DAVIS 2016 has its one object in white
    labels = _labels_by_id(tracks)
    if tracks.id_format == "rgb" or max(labels, default=0) > VOID_ID:
        raise FtioError(f"The masks in {folder} have no palette; use DAVIS's own annotations.")
    first_ids = set(tracks.source_ids[tracks.maps[0].regions.labels].tolist()) - {VOID_ID}
    ids = range(1, max(first_ids, default=0) + 1)
    objects = {id_: labels.get(id_, tracks.count + 1 + id_) for id_ in ids}
    indices = tuple(range(len(tracks)))
    return Truth(tracks, indices, objects, labels.get(VOID_ID), counts_from_entry=False)
