"""Which mask belongs to which frame. A mask that belongs to none is refused, never ignored."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from deva_ftio.core.errors import FtioError
from deva_ftio.io.folders import IMAGE_SUFFIXES, Entry, composed, files_in, stem_of, suffix_of
from deva_ftio.io.frames import Frames
from deva_ftio.io.images import open_image

_DIGITS = re.compile(r"\d+")


def masks_by_frame(folder: Entry, frames: Frames, *, allow_more: bool = False) -> dict[int, Entry]:
    """The masks in `folder`, by the index in `frames` of their frame. Some may be lacking.

    A mask has its frame's name or number: `7.png` and `mask_007.png` both go with `00007.jpg`.
    `allow_more` is for benchmarks that give only every fifth frame of the videos that are tracked.
    """
    images = files_in(folder, IMAGE_SUFFIXES)
    files = [file for file in images if suffix_of(file) == ".png"]
    names = _FrameNames(frames.input_names)
    found: dict[int, Entry] = {}
    others = []
    for file in files:
        if (place := names.by_name(file)) is None:
            others.append(file)
        else:
            _assign(found, place, file)
    series = {_form(file) for file in found.values()} or _commonest_forms(others)
    for file in others:
        if _form(file) in series and (place := names.by_number(file)) is not None:
            _assign(found, place, file)
        elif _form(file) in series and not allow_more:
            raise FtioError(_without_frame(file, files, frames))
    _refuse_doubtful([file for file in others if _form(file) not in series], found, names, frames)
    _refuse_other_formats(images, files, found, names)
    picked = enumerate(frames.input_indices)
    return {index: found[place] for index, place in picked if place in found}


def require_masks(
    found: Mapping[int, object],
    indices: Sequence[int],
    folder: Entry,
    frames: Frames,
    rule: str = "every frame needs a mask of its name, empty if nothing is there",
) -> None:
    if lacking := [frames.names[index] for index in indices if index not in found]:
        others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
        raise FtioError(f"{folder / f'{lacking[0]}.png'} is missing{others}; {rule}.")


class _FrameNames:
    """Gives the place among the input's frames that a file is named for."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = {composed(name): place for place, name in enumerate(names)}
        numbers = {_last_number(name): place for place, name in enumerate(names)}
        self._numbers = numbers if len(numbers) == len(names) and None not in numbers else {}
        self.have_digits = None not in numbers

    def by_name(self, file: Entry) -> int | None:
        return self._names.get(composed(stem_of(file)))

    def by_number(self, file: Entry) -> int | None:
        return self._numbers.get(_last_number(stem_of(file)))


def _last_number(name: str) -> int | None:
    numbers = _DIGITS.findall(name)
    return int(numbers[-1]) if numbers else None


def _form(file: Entry) -> str:
    """What the names of one series have in common. It tells masks from clutter."""
    return _DIGITS.sub("/", composed(stem_of(file)))


def _commonest_forms(files: Sequence[Entry]) -> set[str]:
    counts = Counter(form for form in map(_form, files) if "/" in form)
    most = max(counts.values(), default=0)
    return {form for form, count in counts.items() if count == most}


def _assign(found: dict[int, Entry], place: int, file: Entry) -> None:
    if found.setdefault(place, file) is not file:
        raise FtioError(
            f"{found[place]} and {file.name} are numbered for the same frame; keep one, "
            "or give each object a folder of its own."
        )


def _without_frame(file: Entry, files: Sequence[Entry], frames: Frames) -> str:
    masks, names = [one.name for one in files if _form(one) == _form(file)], frames.input_names
    remedy = "name each mask as its frame"
    if len(masks) > len(names):
        remedy = (
            f"there are more masks than frames, so {remedy}, and check that both come from this "
            "video at one frame rate (ffmpeg keeps each frame once with -fps_mode passthrough)"
        )
    return (
        f"{file} belongs to no frame: the {len(masks)} masks are numbered {masks[0]} to "
        f"{masks[-1]}, and the {len(names)} frames {names[0]} to {names[-1]}; {remedy}."
    )


def _refuse_doubtful(
    files: Sequence[Entry], found: Mapping[int, Entry], names: _FrameNames, frames: Frames
) -> None:
    """A PNG outside the series is clutter, unless it could be a mask that would then be lost."""
    for file in files:
        place = names.by_number(file)
        if (place is not None and place not in found) or not names.have_digits:
            with open_image(file) as (image, _):
                if (image.height, image.width) == frames.input_shape:
                    raise FtioError(
                        f"{file} may be a mask, but is not named as the frames are, such as "
                        f"{frames.input_names[place or 0]}; rename it, or move it away."
                    )


def _refuse_other_formats(
    images: Sequence[Entry], files: Sequence[Entry], found: Mapping[int, Entry], names: _FrameNames
) -> None:
    """Other images are the frames or previews of them if some have the name of a mask."""
    places = [(names.by_name(image), image) for image in images if suffix_of(image) != ".png"]
    if any(place in found for place, _ in places):
        return
    for place, image in places:
        if place is not None or not files:
            raise FtioError(
                f"{image} is not a PNG, and JPEG's compression changes ids along every edge; "
                "have the tracker write PNG masks."
            )
