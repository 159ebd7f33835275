"""The one reader of a video's masks: proposals, truth, results and drawings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Shape
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import IdFormat, Tracks
from deva_ftio.io.folders import Entry, files_in, folders_in
from deva_ftio.io.frames import Frames
from deva_ftio.io.masks.by_object import Masks, ids_of_objects, read_objects
from deva_ftio.io.masks.checks import background_error, surrounding_id
from deva_ftio.io.masks.names import masks_by_frame, require_masks
from deva_ftio.io.masks.png import MaskFile, read_mask

# Proposals and results may cover the whole frame, but truth and drawings need a background.
# On a benchmark it is known to be 0, and a wall or a road around everything may be an object.
Background = Literal["optional", "needed", "known"]

_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


class MaskFolder:
    """A video's masks, not yet read: `<frame>.png`, or `<object>/<frame>.png`."""

    def __init__(
        self,
        folder: Entry,
        frames: Frames,
        *,
        allow_more: bool = False,
        known_ids: Mapping[str, int] | None = None,
    ) -> None:
        """`known_ids` are those that object folders of the same names have elsewhere."""
        self.folder, self._frames = folder, frames
        listing = partial(masks_by_frame, frames=frames, allow_more=allow_more)
        self.files = listing(folder)
        inner = [] if self.files else [one for one in folders_in(folder) if files_in(one, {".png"})]
        self.ids = ids_of_objects([one.name for one in inner], known_ids or {})
        self.objects = {self.ids[one.name]: files for one in inner if (files := listing(one))}

    @property
    def frame_indices(self) -> list[int]:
        """The frames that have a mask."""
        return sorted(set(self.files).union(*self.objects.values()))

    def require(self, indices: Sequence[int]) -> None:
        """An object's own folder may skip frames, but otherwise each needs its mask."""
        if not self.objects:
            require_masks(self.files, indices, self.folder, self._frames)

    def contents(self) -> list[tuple[list[int], str]]:
        """The frames and a digest of the masks on disk, for each object's folder or for all."""
        layers = self.objects.values() or [self.files]
        return [(list(files), digest_of_files(map(str, files.values()))) for files in layers]

    def read(
        self,
        indices: Sequence[int],
        *,
        keep_overlaps: bool = False,
        background: Background = "optional",
    ) -> Masks:
        self.require(indices)
        shape = self._frames.input_shape
        if not self.objects:
            files = [self.files[index] for index in indices]
            return Masks(read_tracks(files, shape, background=background), {})
        by_frame = ({id_: one[t] for id_, one in self.objects.items() if t in one} for t in indices)
        return read_objects(by_frame, shape, keep_overlaps, may_be_inverted=background != "known")


def read_masks(folder: Entry, frames: Frames) -> Tracks:
    """The masks of all of `frames`, at the input's size."""
    return MaskFolder(folder, frames).read(range(len(frames))).tracks


def read_tracks(
    files: Sequence[Entry], shape: Shape | None, *, background: Background = "optional"
) -> Tracks:
    """Read a file for each frame."""
    meaning = _Meaning()
    masks = map_ahead(partial(read_mask, shape=shape), files)
    numbered = Tracks.from_frames(map(meaning.check, masks))
    tracks = Tracks(numbered.maps, numbered.source_ids, meaning.id_format())
    if background != "known":
        meaning.check_background(tracks, needs_background=background == "needed")
    return tracks


@dataclass
class _Meaning:
    """Checks that a value means one thing in all files. PNG optimisers recode each on its own."""

    first: dict[IdFormat, Entry] = field(default_factory=dict)  # that is not empty
    ids: dict[IdFormat, set[int]] = field(default_factory=dict)
    colours: dict[int, tuple[int, ...]] = field(default_factory=dict)  # of the palette ids in use

    def check(self, mask: MaskFile) -> LabelMap:
        if not mask.ids.labels.any():
            return mask.ids
        self.first.setdefault(mask.id_format, mask.file)
        if len(self.first) > 1 and "rgb" in self.first:
            self._refuse_formats()
        if mask.id_format != "rgb":
            ids = np.flatnonzero(np.bincount(mask.ids.labels)).tolist()
            self.ids.setdefault(mask.id_format, set()).update(ids)
        if mask.palette is not None:
            # A transparent entry shows as black does, whatever colour it has.
            shown = mask.palette[ids, :3] * mask.palette[ids, 3:].astype(bool)
            for id_, colour in zip(ids, map(tuple, shown.tolist()), strict=True):
                if self.colours.setdefault(id_, colour) != colour:
                    raise _unmatched(
                        f"{mask.file} has another palette than {self.first['palette'].name}"
                    )
        return mask.ids

    def id_format(self) -> IdFormat:
        if len(self.first) > 1 and not self.ids["grey"] & self.ids["palette"] - {0}:
            self._refuse_formats()
        return next(iter(self.first), "grey")

    def check_background(self, tracks: Tracks, needs_background: bool) -> None:
        is_zero_coloured = self.colours.get(0, _BLACK) != _BLACK
        is_binary = tracks.count == 1 and not all(runs.labels.all() for runs in tracks.maps)
        if not tracks.count or not (is_zero_coloured or is_binary or needs_background):
            return
        file, around = next(iter(self.first.values())), surrounding_id(tracks.maps)
        if is_zero_coloured and around != 0 and (around or _BLACK in self.colours.values()):
            raise FtioError(
                f"Entry 0 of the palette of {file} is neither black nor around the objects, so "
                "the background is in doubt; convert the masks to RGB, on a black background."
            )
        # A palette that gives the id a colour of its own says that it is meant as an object.
        if around and self.colours.get(int(tracks.source_ids[around]), _WHITE) == _WHITE:
            raise background_error(file)

    def _refuse_formats(self) -> None:
        (earlier, first), *_, (later, file) = self.first.items()
        raise _unmatched(f"{file} is {later} and {first.name} is {earlier}")


def _unmatched(difference: str) -> FtioError:
    return FtioError(
        f"{difference}, so their ids cannot be matched; "
        "use the tracker's own files, or convert them all to RGB."
    )
