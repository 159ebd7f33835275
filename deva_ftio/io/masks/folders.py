"""Finding the folder of a video's masks, as trackers, datasets and archives lay them out."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from deva_ftio.core.errors import FtioError
from deva_ftio.io.folders import IMAGE_SUFFIXES, Entry, composed, files_in, folders_in, suffix_of

# What trackers and archives put between the folder that a user names and the videos' folders.
WRAPPERS = ("Annotations", "pan_pred", "masks", "480p")

_MOST_LEVELS = 4  # of splits and other folders above the videos' own
_MOST_SPLITS = 50  # a folder with more entries holds videos or frames, and is not searched
_OBJECT_FOLDER = re.compile(r"(?:obj|object|id|mask|track|instance)?[ _-]?(\d{1,7})", re.IGNORECASE)


def object_number(folder: str) -> int | None:
    """The number in a name such as `001` or `obj_1`."""
    match = _OBJECT_FOLDER.fullmatch(folder)
    return int(match[1]) if match else None


def find_folder(root: Entry, name: str) -> Entry | None:
    """The one folder called `name` under `root`: inside wrappers, or else in one of the splits."""
    level = [root]
    for _ in range(_MOST_LEVELS):
        if found := [folder for base in level for folder in _named(base, name)]:
            return _only(found, name)
        level = [folder for base in level for folder in _splits(base)]
    return None


def find_lone_folder(root: Entry, name: str, other_videos: Collection[str]) -> Entry | None:
    """As `find_folder`, for the only video of a run, whose masks need no folder of its name."""
    if named := list(_named(root, name)):
        return _only(named, name)
    if composed(root.name) not in other_videos:
        bases = [root, *_wrappers(root)]
        # A folder of frames may have its masks in a folder inside it, so wrappers go first.
        if found := [base for base in bases[1:] if _holds_masks(base, other_videos)]:
            return _only(found, name)
        if composed(root.name) == composed(name) and not folders_in(root):
            return root
        if _holds_masks(root, other_videos):
            return root
    return find_folder(root, name) or (root if composed(root.name) == composed(name) else None)


def _named(base: Entry, name: str) -> Iterator[Entry]:
    for form in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if (base / form).is_dir():
            yield base / form
            return
    for wrapper in WRAPPERS:
        if (base / wrapper).is_dir():
            yield from _named(base / wrapper, name)


def _wrappers(base: Entry) -> Iterator[Entry]:
    """Zipping a folder puts it inside an archive of the same name, so that is a wrapper too."""
    names = WRAPPERS if isinstance(base, Path) or base.at else (*WRAPPERS, Path(base.name).stem)
    for name in dict.fromkeys(names):
        if (base / name).is_dir():
            yield base / name
            yield from _wrappers(base / name)


def _splits(base: Entry) -> list[Entry]:
    """None if `base` holds videos' masks itself, since the folders beside those are no splits."""
    if any(islice(base.iterdir(), _MOST_SPLITS, None)):
        return []
    folders = folders_in(base)
    holds_videos = any(one.name in WRAPPERS or _starts_with_pngs(one) for one in folders)
    return [] if holds_videos and len(folders) > 1 else folders


def _starts_with_pngs(folder: Entry) -> bool:
    """Listing a whole split for each of its videos would take quadratic time."""
    entries: Iterator[Entry] = folder.iterdir()
    return any(suffix_of(entry) == ".png" for entry in islice(entries, _MOST_SPLITS))


def _holds_masks(folder: Entry, other_videos: Collection[str]) -> bool:
    """Folders inside it count as objects only if numbered, since they may be other videos."""
    if files_in(folder, IMAGE_SUFFIXES):
        return True
    inner = [one for one in folders_in(folder) if files_in(one, {".png"})]
    return bool(inner) and all(
        object_number(one.name) is not None and one.name not in other_videos for one in inner
    )


def _only(folders: list[Entry], name: str) -> Entry:
    """Frames may lie beside masks under the same name, so only folders with PNGs compete."""
    if len(folders) > 1:
        folders = [one for one in folders if files_in(one, {".png"}) or folders_in(one)] or folders
    if len(folders) > 1:
        raise FtioError(
            f"Both {folders[0]} and {folders[1]} may hold the masks of {name}; "
            "name the folder that you mean, after unpacking it if it is in a zip."
        )
    return folders[0]
