"""The defaults that a dataset, a source and an experiment change, for callers without Hydra."""

from collections.abc import Mapping
from typing import Any

import yaml

from deva_ftio.core.errors import FtioError
from deva_ftio.io.files import config_folder


def preset(dataset: str, source: str, experiment: str | None = None) -> dict[str, Any]:
    """By dotted key, what the files in `configs/` set, in the order that Hydra applies them."""
    values = _read("source/experiment", f"{source}_{experiment}")
    values |= _read("source", source, must_exist=True) | _read("preset", dataset)
    return values | (_read("experiment", experiment, must_exist=True) if experiment else {})


def flattened(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        name = prefix + key
        flat |= flattened(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key, value in flat.items():
        *groups, name = key.split(".")
        level = root
        for group in groups:
            if not isinstance(level := level.setdefault(group, {}), dict):
                raise FtioError(f"{key} is not a setting, since {group} is no group of them.")
        level[name] = value
    return root


def _read(group: str, name: str, *, must_exist: bool = False) -> dict[str, Any]:
    files = {file.stem: file for file in (config_folder() / group).glob("*.yaml")}
    if name not in files and must_exist:
        raise FtioError(f"{group}={name}: expected one of {', '.join(sorted(files))}")
    values = yaml.safe_load(files[name].read_bytes()) if name in files else {}
    return flattened({key: value for key, value in values.items() if key != "defaults"})
