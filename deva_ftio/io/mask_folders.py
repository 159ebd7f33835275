"""Finding the mask that belongs to each frame."""

import re
from collections.abc import Sequence

from deva_ftio.core.errors import FtioError
from deva_ftio.io.folders import (
    IMAGE_SUFFIXES,
    AnyEntry,
    composed,
    files_in,
    folders_in,
    stem_of,
    suffix_of,
)
from deva_ftio.io.frames import Frames

# What trackers and archives put between the folder that a user names and the videos' folders.
_WRAPPERS = ("Annotations", "pan_pred", "masks", "480p")


def folder_of_video(root: AnyEntry, name: str, is_only_video: bool = False) -> AnyEntry | None:
    """The folder of masks for the video `name`. For a lone video it may be `root` itself."""
    if (root / name).is_dir():
        return root / name
    folders = {composed(folder.name): folder for folder in folders_in(root)}
    if composed(name) in folders:
        return folders[composed(name)]
    for wrapper in _WRAPPERS:
        if wrapper in folders and (found := folder_of_video(folders[wrapper], name, is_only_video)):
            return found
    return root if is_only_video and root.is_dir() else None


def masks_by_frame(folder: AnyEntry, frames: Frames) -> dict[int, AnyEntry]:
    """The masks in `folder`, by the index in `frames` of their frame. Some may be lacking.

    A mask has its frame's name or, where no mask does, its frame's number: `7.png` and
    `mask_007.png` both go with `00007.jpg`.
    """
    images = files_in(folder, IMAGE_SUFFIXES)
    files = [file for file in images if suffix_of(file) == ".png"]
    if images and not files:
        raise FtioError(
            f"{images[0]} is not a PNG, and JPEG's compression changes ids along every edge; "
            "have the tracker write PNG masks."
        )
    stems = [composed(stem_of(file)) for file in files]
    names = [composed(name) for name in frames.input_names]
    if not set(stems) & set(names) and (numbers := _numbers(stems)) and (wanted := _numbers(names)):
        stems, names = numbers, wanted
    by_stem = dict(zip(stems, files, strict=True))
    if names[0] not in by_stem and names[-1] in by_stem and len(files) == len(names):
        raise FtioError(
            f"The masks in {folder} begin at {files[0].name} and the frames at "
            f"{frames.input_names[0]}; name each mask as its frame."
        )
    picked = enumerate(names[index] for index in frames.input_indices)
    return {index: by_stem[name] for index, name in picked if name in by_stem}


def mask_for_every_frame(
    folder: AnyEntry, frames: Frames, indices: Sequence[int] | None = None
) -> list[AnyEntry]:
    """A mask for each of `frames`, or for those at `indices`."""
    found = masks_by_frame(folder, frames)
    indices = range(len(frames)) if indices is None else indices
    lacking = [frames.names[index] for index in indices if index not in found]
    if lacking:
        others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
        raise FtioError(
            f"{folder / f'{lacking[0]}.png'} is missing{others}; every frame needs a mask "
            "of its name, empty if nothing is there."
        )
    return [found[index] for index in indices]


def _numbers(names: Sequence[str]) -> list[str]:
    """The last number in each name, or nothing unless those tell all names apart."""
    matches = (re.search(r"(\d+)\D*$", name) for name in names)
    numbers = [str(int(match[1])) for match in matches if match]
    return numbers if len(set(numbers)) == len(names) else []
