"""One step before Hydra, so that what a shell completes is what Hydra's grammar accepts."""

import os
import re
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from typing import Any, get_args, get_origin

from deva_ftio.core.errors import FtioError
from deva_ftio.core.quoting import quote
from deva_ftio.core.settings import Settings, field_types

_OVERRIDE = re.compile(r"(\+{0,2}[\w./@]+)=(.*)", re.DOTALL)
_QUOTED = re.compile(r"""'(?:\\'|[^'])*'|"(?:\\"|[^"])*\"""")
_LIST = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]")
_FLAGS_WITH_A_VALUE = {"--cfg", "-c", "--package", "-p", "--config-path", "-cp"}
_FLAGS_WITH_A_VALUE |= {"--config-name", "-cn", "--config-dir", "-cd", "--info", "-i"}


@dataclass
class Arguments:
    flags: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    paths: dict[str, list[Path]] = field(default_factory=dict)  # by key, as typed

    @property
    def is_sweep(self) -> bool:
        return _is_sweep([*self.flags, *self.overrides])

    @property
    def only_prints(self) -> bool:
        return any(
            flag.partition("=")[0]
            in ("-h", "--help", "--hydra-help", "--version", "-c", "--cfg", "-i", "--info")
            for flag in self.flags
        )

    def gives(self, key: str) -> bool:
        return any(override.lstrip("+").startswith(f"{key}=") for override in self.overrides)

    def for_hydra(self) -> list[str]:
        """argparse wants the overrides in one piece, and Hydra no -m beside --cfg."""
        refused = ("-m", "--multirun") if self.only_prints else ()
        return [*self.overrides, *(flag for flag in self.flags if flag not in refused)]


def parse(argv: list[str], schema: type[Settings]) -> Arguments:
    arguments, kinds = (
        Arguments(),
        _text_keys(schema) | {"hydra.run.dir": Path, "hydra.sweep.dir": Path},
    )
    words: list[str] = []
    for previous, argument in zip(["", *argv], argv, strict=False):
        is_value = previous in _FLAGS_WITH_A_VALUE and "=" not in argument
        (arguments.flags if argument.startswith("-") or is_value else words).append(argument)
    for argument in _with_video_spelt_out(words, schema):
        match = _OVERRIDE.fullmatch(argument)
        key, value = match.groups() if match else ("", "")
        kind = kinds.get(key.lstrip("+"))
        if kind is tuple and value != "null":
            argument = f"{key}={_names(value, _is_sweep(argv))}"
        elif kind is list and value != "null" and not _is_interpolation(value):
            argument = f"{key}=[{','.join(map(_quoted, _paths(value)))}]"
        elif kind is Path and not _is_interpolation(value):
            is_several = _is_sweep(argv) and key != "out" and not Path(value).expanduser().exists()
            values = _split(value) if is_several else [value]
            argument = f"{key}={','.join(one if one == 'null' else _quoted(one) for one in values)}"
            arguments.paths[key] = [
                Path(_bare(one)).expanduser() for one in values if one != "null"
            ]
        arguments.overrides.append(argument)
    return arguments


def _with_video_spelt_out(words: list[str], schema: type[Settings]) -> list[str]:
    """A bare `clip.mp4` stands for `dataset=video dataset.path=clip.mp4`."""
    keys = field_types(schema)

    def is_path(word: str) -> bool:
        key = re.match(r"[+~]*(\w*)", word)
        is_ours = key and key[1] in (*keys, "hydra", "experiment")
        if "=" in word:
            return os.path.lexists(word) and not is_ours
        return not (word.startswith("~") and is_ours)

    paths, others = list(filter(is_path, words)), list(filterfalse(is_path, words))
    if not paths or "dataset" not in keys:
        return words
    if len(paths) > 1:
        raise FtioError(
            f"{paths[0]} and {paths[1]} are not key=value; give one video or one folder of videos, "
            "and put a name with spaces in quotes."
        )
    for word in others:
        if re.match(r"dataset(\.path=|=(?!video$))", word):
            raise FtioError(f"{paths[0]} and {word} both name the input; give one of them.")
    return [
        "dataset=video",
        f"dataset.path={paths[0]}",
        *(w for w in others if w != "dataset=video"),
    ]


def _is_sweep(argv: list[str]) -> bool:
    return bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(argv))


def _is_interpolation(value: str) -> bool:
    """Such as `out=runs/${method}`, unless a file really has that name."""
    return "${" in value and not Path(value).exists()


def _bare(value: str) -> str:
    return value[1:-1] if _QUOTED.fullmatch(value) else value


def _quoted(value: str) -> str:
    return value if _QUOTED.fullmatch(value) else quote(value)


def _split(value: str) -> list[str]:
    return [
        item.strip() for item in re.findall(rf"\s*(?:{_QUOTED.pattern})\s*(?=,|$)|[^,]+", value)
    ]


def _paths(value: str) -> list[str]:
    """One path, or several in brackets. A comma parts them unless it is in the name of a file."""

    def exists(text: str) -> bool:
        return os.path.lexists(os.path.expanduser(text))  # noqa: PTH111

    if exists(value) or not (value.startswith("[") and value.endswith("]")):
        return [value]
    if any(map(_QUOTED.fullmatch, _split(value[1:-1]))):
        return _split(value[1:-1])
    pieces, paths = value[1:-1].split(","), []
    while pieces:
        joined = [",".join(pieces[:end]).strip() for end in range(1, len(pieces) + 1)]
        end = max((place for place, text in enumerate(joined) if exists(text)), default=0)
        paths.append(joined[end])
        del pieces[: end + 1]
    return list(filter(None, paths))


def _names(value: str, is_sweep: bool) -> str:
    """Lists of names, with or without their brackets. In a sweep, commas part the lists."""
    if value.startswith("[") and value.endswith("]"):
        lists = _LIST.findall(value) if is_sweep else [value[1:-1]]
    else:
        lists = _split(value) if is_sweep else [value]
    return ",".join(f"[{','.join(map(_quoted, _split(names)))}]" for names in lists)


def _text_keys(schema: type[Settings], prefix: str = "") -> dict[str, type]:
    """The keys whose values are the user's own text: a path, or a list of names or paths."""
    kinds: dict[str, type] = {}
    for name, annotation in field_types(schema).items():
        for option in _options(annotation):
            if isinstance(option, type(Settings)):
                kinds |= _text_keys(option, f"{prefix}{name}.")
            elif option is Path or name == "weights":  # weights may also name a model on a hub
                kinds[prefix + name] = Path
            elif option == tuple[str, ...]:
                kinds[prefix + name] = list if name == "results" else tuple
    return kinds


def _options(annotation: Any) -> tuple[Any, ...]:
    return (
        (annotation,) if get_origin(annotation) is tuple else get_args(annotation) or (annotation,)
    )
