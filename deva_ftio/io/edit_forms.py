"""Edits to and from the plain form that the edits file, the review page and Python share."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from deva_ftio.core import binary_masks
from deva_ftio.core.edits import (
    Add,
    Classify,
    Detach,
    Drawing,
    Drop,
    Edit,
    Fix,
    Keep,
    Marks,
    Merge,
    Point,
    Split,
    located,
)
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.names import NAME
from deva_ftio.io.masks.annotations import read_annotation

MAX_POINTS = 100  # of one prompt

_BY_NAME: dict[str, type[Drop | Keep | Detach]] = {"drop": Drop, "keep": Keep, "detach": Detach}
_KINDS = (*_BY_NAME, "merge", "split", "add", "fix", "classify")
_MARKS = ("points", "exclude", "box", "mask")


def parse_edits(item: object, folder: Path, where: str) -> list[Edit]:
    """One item of a list of edits. `drop`, `keep` and `detach` may name several objects."""
    if isinstance(item, Mapping) and len(item) == 1:
        ((kind, names),) = item.items()
        if kind in _BY_NAME and isinstance(names, list | tuple):
            return [parse_edit({kind: name}, folder, where) for name in names]
    return [parse_edit(item, folder, where)]


def parse_edit(item: object, folder: Path, where: str = "An edit") -> Edit:
    """An edit from a form such as `{"drop": "p3"}`. Drawn masks are looked for in `folder`."""
    with located(where):
        if not isinstance(item, Mapping) or len(item) != 1:
            raise FtioError("expected one edit, such as `- drop: p3`; give each its own dash.")
        ((kind, value),) = item.items()
        _check_known(kind, _KINDS, "an edit")
        return _parse(kind, value, folder, where)


def plain(edit: Edit, name_drawing: Callable[[Drawing], str] | None = None) -> dict[str, Any]:
    """The form that `parse_edit` reads. By default a drawing is named by its file."""
    fields: dict[str, Any]
    match edit:
        case Drop(name) | Keep(name) | Detach(name):
            return {type(edit).__name__.lower(): name}
        case Merge(names):
            return {"merge": list(names)}
        case Split(name, frame):
            return {"split": {"object": name, "frame": frame}}
        case Classify(name, class_name):
            return {"classify": {"object": name, "class": class_name}}
        case Fix(name, marks):
            return {"fix": {"object": name, **_plain_marks(marks, name_drawing)}}
    assert isinstance(edit, Add)
    fields = {"class": edit.class_name} if edit.class_name else {}
    return {"add": {**_plain_marks(edit.marks, name_drawing), **fields}}


def _plain_marks(marks: Marks, name_drawing: Callable[[Drawing], str] | None) -> dict[str, Any]:
    drawing = marks.drawing
    fields = {
        "box": list(marks.box or ()),
        "points": [list(point) for point in marks.points],
        "exclude": [list(point) for point in marks.exclude],
        "mask": drawing and (name_drawing(drawing) if name_drawing else str(drawing.file)),
    }
    return {"frame": marks.frame, **{key: value for key, value in fields.items() if value}}


def _parse(kind: str, value: object, folder: Path, where: str) -> Edit:
    if kind in _BY_NAME:
        return _BY_NAME[kind](_name(value), where=where)
    if kind == "merge":
        names = tuple(map(_name, _items(value)))
        if len(names) < 2 or len(set(names)) < len(names):
            raise FtioError("merge takes two or more different names, as in `merge: [p3, p7]`.")
        return Merge(names, where=where)
    if kind == "split":
        fields = _fields(kind, value, ("object", "frame"))
        return Split(_name(fields["object"]), _frame(fields["frame"]), where=where)
    if kind == "classify":
        fields = _fields(kind, value, ("object", "class"))
        return Classify(_name(fields["object"]), _class_name(fields["class"]), where=where)
    if kind == "fix":
        fields = _fields(kind, value, ("object", "frame"), _MARKS)
        return Fix(_name(fields["object"]), _marks(fields, folder), where=where)
    fields = _fields(kind, value, ("frame",), (*_MARKS, "class"))
    marks = _marks(fields, folder)
    if not (marks.points or marks.box or (marks.drawing and marks.drawing.mask.labels.any())):
        raise FtioError("add shows no object; give points, a box, or a mask that is not empty.")
    return Add(marks, _class_name(fields.get("class")), where=where)


def _fields(
    kind: str, value: object, required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> Mapping[str, object]:
    fields = value if isinstance(value, Mapping) else {}
    for key in fields:
        _check_known(key, (*required, *optional), f"a key of {kind}")
    if any(key not in fields for key in required):
        example = ", ".join(f"{key}: ..." for key in required)
        raise FtioError(f"{kind} needs {' and '.join(required)}, as in `{kind}: {{{example}}}`.")
    return fields


def _check_known(word: object, known: Collection[str], what: str) -> None:
    if word not in known:
        nearest = get_close_matches(str(word).lower(), known, 1)
        remedy = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(known)}."
        raise FtioError(f"{word!r} is not {what}; {remedy}")


def _marks(fields: Mapping[str, object], folder: Path) -> Marks:
    given = [key for key in _MARKS if fields.get(key) is not None]
    if "mask" in given and len(given) > 1:
        raise FtioError("a drawn mask is used as it is; give it without points or a box.")
    marks = Marks(
        _frame(fields["frame"]),
        _points(fields.get("points"), "points"),
        _points(fields.get("exclude"), "exclude"),
        _box(fields["box"]) if "box" in given else None,
        _drawing(fields["mask"], folder) if "mask" in given else None,
    )
    if marks == Marks(marks.frame):
        raise FtioError("nothing shows the object; give points, a box or a mask.")
    return marks


def _name(value: object) -> str:
    name = str(value).strip().lower()
    if not NAME.fullmatch(name):
        raise FtioError(
            f"{value!r} is not an object's name; the report and objects.json list them, "
            "as p1, p2, ... and a1, a2, ..."
        )
    return name


def _class_name(value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or not value.strip():
        raise FtioError(f"class is {value!r}; give a name, or null for none.")
    return " ".join(value.split())


def _frame(value: object) -> int:
    if isinstance(value, str) and re.fullmatch(r"0\d+", value):
        raise FtioError(
            f"frame {value} may be a file's name or a number; give the frame's number, "
            "counted from 0, without leading zeros."
        )
    number = _number(value)
    if not isinstance(number, int) or number < 0:
        raise FtioError(f"frame is {value!r}; give the frame's number, counted from 0.")
    return number


def _points(value: object, key: str) -> tuple[Point, ...]:
    if value is None:
        return ()
    items = _items(value)
    if len(items) > MAX_POINTS:
        raise FtioError(f"{key} is past the limit of {MAX_POINTS} points; draw a mask instead.")
    is_lone_point = bool(items) and _number(items[0]) is not None
    points = [_numbers(item) for item in ([items] if is_lone_point else items)]
    if not _is_list(value) or any(len(point) != 2 for point in points):
        raise FtioError(f"{key} takes pairs of x and y, as in `{key}: [[410, 220]]`.")
    return tuple((x, y) for x, y in points)


def _box(value: object) -> tuple[float, float, float, float]:
    match _numbers(value):
        case [left, top, right, bottom] if left < right and top < bottom:
            return left, top, right, bottom
    raise FtioError(
        "box takes left, top, right and bottom, not a width and a height, "
        "as in `box: [400, 180, 520, 300]`."
    )


def _drawing(value: object, folder: Path) -> Drawing:
    if not isinstance(value, str | Path):
        return Drawing.of(_one_object(_encoded(value), "the mask"))
    file = folder / Path(value).expanduser()
    if not file.is_file():
        raise FtioError(f"there is no file {file}; give the mask's path from the edits file.")
    return Drawing.of(_one_object(read_annotation({0: file}).object_tracks().maps[0], file), file)


def _encoded(value: object) -> LabelMap:
    array = np.asarray(value)
    if array.ndim != 2 or array.dtype.kind not in "biu" or not array.size:
        raise FtioError("mask takes a PNG file or, from Python, a (height, width) boolean array.")
    return LabelMap.from_array(array.astype(np.int64))


def _one_object(ids: LabelMap, what: object) -> LabelMap:
    labels = np.unique(ids.labels[ids.labels != 0])
    if len(labels) > 1:
        raise FtioError(f"{what} holds {len(labels)} objects; draw each in a mask of its own.")
    return binary_masks.mask_of(ids, labels[0] if len(labels) else 1)


def _numbers(value: object) -> list[float]:
    """Empty unless `value` is a list of nothing but numbers."""
    numbers = [_number(item) for item in _items(value)]
    return [] if None in numbers else [number for number in numbers if number is not None]


def _number(value: object) -> float | None:
    """A whole number is given as an int."""
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def _items(value: Any) -> list[object]:
    return list(value) if _is_list(value) else []


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)
