"""The base of every settings class: frozen, and checked against its annotations when made."""

import re
import sys
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta

from deva_ftio.core.errors import FtioError

Count = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]
Proportion = Annotated[float, Meta(ge=0, le=1)]
NonNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]

T = TypeVar("T")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A field's annotation is its range, and its default is the default of the override."""

    def __post_init__(self) -> None:
        for name, annotation in field_types(type(self)).items():
            value = checked(getattr(self, name), annotation, name)
            msgspec.structs.force_setattr(self, name, value)

    @property
    def tag(self) -> str:
        """For one of several alternatives, the value that chooses it, as in `source=masks`."""
        return str(self.__struct_config__.tag)

    def as_plain(self) -> dict[str, Any]:
        """The settings as JSON's types."""
        return msgspec.json.decode(msgspec.json.encode(self, enc_hook=as_text))


def as_text(value: object) -> str:
    """A path or a message for JSON, with any bytes that are not UTF-8 spelt out."""
    return str(value).encode("utf-8", "backslashreplace").decode()


@cache
def field_types(settings: type[Settings]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(settings)}


def checked(value: object, annotation: type[T], name: str = "") -> T:
    """`value` as the type `annotation`, or a one-line error that names the key at fault."""
    try:
        return msgspec.convert(_without_numpy(value), annotation, dec_hook=_absolute_path)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$")
        key = (name + where.rstrip("`")).lstrip(".")
        if unknown := re.search(r"unknown field `(.*)`", problem):
            key = f"{key}.{unknown[1]}".lstrip(".")
            raise FtioError(f"{key} is not a setting; --help lists them.") from None
        raise FtioError(_explain(key, value, problem, annotation)) from None


def _without_numpy(value: Any) -> Any:
    """NumPy's scalars and arrays, such as a loop over `numpy.linspace` gives, as Python's own."""
    if isinstance(value, dict):
        return {key: _without_numpy(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_without_numpy(one) for one in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _explain(key: str, value: Any, problem: str, annotation: Any) -> str:
    for part in re.sub(r"\[.*", "", key).split("."):
        if isinstance(value, dict) and part in value:
            annotation, value = _type_of_field(annotation, part), value[part]
    if get_origin(annotation) is Literal:
        problem = "expected one of " + ", ".join(map(str, get_args(annotation)))
    problem = problem[0].lower() + problem[1:].replace("`", "")
    return problem if isinstance(value, dict) else f"{key}={value}: {problem}"


def _type_of_field(owner: Any, name: str) -> Any:
    for option in get_args(owner) or (owner,):
        if isinstance(option, type(Settings)) and name in field_types(option):
            return field_types(option)[name]
    return None


def _absolute_path(annotation: type, value: Any) -> Path:
    if annotation is not Path or not isinstance(value, str | Path) or value == "":
        raise TypeError(f"Expected {annotation.__name__}")
    return Path(value).expanduser().absolute()
