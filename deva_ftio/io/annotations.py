"""Truth in a folder of PNGs."""

from dataclasses import dataclass
from pathlib import Path

from deva_ftio.core.digests import digest_of, digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.truth import Truth
from deva_ftio.io.frames import Frames
from deva_ftio.io.mask_folders import mask_for_every_frame, masks_by_frame
from deva_ftio.io.masks import read_tracks

VOID_ID = 255


@dataclass(frozen=True)
class FolderAnnotations:
    """With `davis_rules`, every frame is annotated and the first frame names the objects.

    Otherwise any frames may be, and every id counts. There 255 is void only in palette masks
    that have other ids too, since a black and white mask is 255 on its object.
    """

    folder: Path
    davis_rules: bool

    def read(self, frames: Frames) -> Truth:
        files = self._files(frames)
        tracks = read_tracks(list(files.values()), frames.input_shape)
        labels = {int(id_): label for label, id_ in enumerate(tracks.source_ids) if label}
        if not self.davis_rules:
            has_void = tracks.id_format == "palette" and len(labels) > 1
            void = labels.pop(VOID_ID, None) if has_void else None
            return Truth(tracks, tuple(files), dict(sorted(labels.items())), void)
        if tracks.id_format == "rgb" or max(labels, default=0) > VOID_ID:
            raise FtioError(f"{files[0]} is not a palette PNG; use DAVIS's own annotations.")
        first_ids = set(tracks.source_ids[tracks.maps[0].regions.labels].tolist()) - {VOID_ID}
        unused_label = tracks.count + 1
        ids = range(1, max(first_ids, default=0) + 1)
        objects = {id_: labels.get(id_, unused_label + id_) for id_ in ids}
        return Truth(tracks, tuple(files), objects, labels.get(VOID_ID), counts_from_entry=False)

    def digest(self, frames: Frames) -> str:
        files = self._files(frames)
        return digest_of(list(files), digest_of_files(files.values()), self.davis_rules)

    def _files(self, frames: Frames) -> dict[int, Path]:
        if self.davis_rules:
            return dict(enumerate(mask_for_every_frame(self.folder, frames)))
        if files := masks_by_frame(self.folder, frames):
            return files
        raise FtioError(
            f"No mask in {self.folder} belongs to a frame that is used; "
            f"name each as its frame, such as {frames.names[0]}.png."
        )
