"""Reading PNG masks: palette, grey, 16-bit and RGB long ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Shape
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import IdFormat, Tracks
from deva_ftio.io.folders import Entry
from deva_ftio.io.images import open_image


@dataclass(frozen=True)
class MaskFile:
    file: Entry
    ids: LabelMap  # as written: an RGB pixel is R + 256 G + 65536 B
    id_format: IdFormat
    palette: bytes


def read_mask(file: Entry, shape: Shape | None = None) -> MaskFile:
    """Read one mask, which must have `shape` if that is given."""
    with open_image(file) as (image, _):
        if image.format != "PNG":
            raise FtioError(
                f"{file} is a {image.format}, not a PNG, and lossy formats change ids along "
                "every edge; have the tracker write PNG masks."
            )
        if shape not in (None, (image.height, image.width)):
            assert shape is not None
            raise FtioError(
                f"{file} is {image.width}×{image.height}, but the video's frames are "
                f"{shape[1]}×{shape[0]}; write the masks at the size of the frames."
            )
        if image.mode in ("RGB", "RGBA"):
            return MaskFile(file, _long_ids(image), "rgb", b"")
        if image.mode == "P":
            ids = LabelMap.from_array(np.asarray(image))
            return MaskFile(file, ids, "palette", bytes(image.getpalette() or ()))
        grey = image.convert("L") if image.mode in ("1", "LA") else image
        return MaskFile(file, LabelMap.from_array(np.asarray(grey)), "grey", b"")


def read_tracks(files: Sequence[Entry], shape: Shape) -> Tracks:
    """Read the masks of one video, a file for each frame."""
    reference: MaskFile | None = None

    def frames() -> Iterator[LabelMap]:
        nonlocal reference
        for mask in map_ahead(lambda file: read_mask(file, shape), files):
            if mask.ids.labels.any():
                reference = reference or mask
                _check_same_meaning(mask, reference)
            yield mask.ids

    tracks = Tracks.from_frames(frames())
    return Tracks(tracks.maps, tracks.source_ids, reference.id_format if reference else "grey")


def _long_ids(image: Image.Image) -> LabelMap:
    # Pillow holds RGB as four bytes a pixel, which is a long id once the top byte is cleared.
    data = image.tobytes("raw", "RGBX" if image.mode == "RGB" else "RGBA")
    runs = LabelMap.from_array(np.frombuffer(data, "<u4").reshape(image.height, image.width))
    ids = runs.labels & 0xFFFFFF
    if image.mode == "RGBA":
        ids[runs.labels >> 24 == 0] = 0
    return LabelMap(runs.shape, runs.lengths, ids)


def _check_same_meaning(mask: MaskFile, reference: MaskFile) -> None:
    """PNG optimisers recode each file on its own, after which a value names no one object."""
    shared = min(len(mask.palette), len(reference.palette))
    if (mask.id_format == "rgb") != (reference.id_format == "rgb"):
        difference = f"is {mask.id_format} and {reference.file.name} is {reference.id_format}"
    elif mask.palette[:shared] != reference.palette[:shared]:
        difference = f"has another palette than {reference.file.name}"
    else:
        return
    raise FtioError(
        f"{mask.file} {difference}, so their ids cannot be matched; "
        "use the tracker's own files, or convert them all to RGB."
    )
