"""Between Hydra's configs and our settings, whose classes hold the keys and the defaults."""

import re
import textwrap
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from deva_ftio.core.settings import Settings, checked, field_types
from deva_ftio.io.files import config_folder

AnySettings = TypeVar("AnySettings", bound=Settings)

_GROUPS = ("dataset", "source")
_EXAMPLES = """\
deva-ftio clip.mp4                                   find the objects of a video, and track them
deva-ftio clip.mp4 "selection.classes=[person,car]"  all the people and cars, and nothing else
deva-ftio clip.mp4 edits=edits.yaml "export=[coco]"  apply corrections, and export the result
deva-ftio dataset=davis17_val source=sam2            a DAVIS score and a submission
deva-ftio -m selection.alpha=1,5,13                  a sweep, here on the demo clip
"""


def register(schema: type[Settings]) -> None:
    """Store the defaults: as `settings`, and as `<group>/base_<name>` for each alternative."""
    store, defaults = ConfigStore.instance(), schema().as_plain()
    store.store("settings", {key: value for key, value in defaults.items() if key not in _GROUPS})
    for group, option in _alternatives(schema):
        store.store(
            option.tag, option.as_plain(), group=f"settings/{group}", package=f"_global_.{group}"
        )


def options_of(group: str) -> list[str]:
    return sorted(file.stem for file in (config_folder() / group).glob("*.yaml"))


def usage(name: str, schema: type[Settings]) -> str:
    groups = [group for group in _GROUPS if group in field_types(schema)]
    groups += ["experiment"] * ("source" in groups)
    choices = (
        textwrap.fill(f"{g}: {', '.join(options_of(g))}", 96, subsequent_indent="  ")
        for g in groups
    )
    opening = f"usage: deva-ftio-{name}{' OUT' * (name == 'review')} [key=value ...]\n"
    if name == "config":
        opening = f"{_EXAMPLES}\nusage: deva-ftio [VIDEO] [key=value ...] [-m] [--version]\n"
    ending = "The keys and their present values; docs/keys.md explains them.\n"
    return "\n".join([opening, *choices, "", ending])


def to_settings(config: DictConfig, schema: type[AnySettings]) -> AnySettings:
    return checked(OmegaConf.to_container(config, resolve=True), schema)


def explain(error: Exception, schema: type[Settings]) -> str:
    """Hydra's complaint as one line. Its own advice, to add the key with +, would not help."""
    text = str(error)
    if match := re.match(r"Could not override '([^']+)'", text):
        return _unknown_key(match[1], schema)
    if (match := re.search(r"Could not find '(\w+)/(.*)'", text)) and options_of(match[1]):
        return f"{match[1]}={match[2]}: expected one of {', '.join(options_of(match[1]))}"
    if match := re.match(r"Ambiguous value for argument '(.*)'", text):
        return f"{match[1]} has several values; add -m to sweep over them."
    return text.strip().splitlines()[0]


def _alternatives(schema: type[Settings]) -> list[tuple[str, Settings]]:
    types = field_types(schema)
    return [
        (group, option())
        for group in _GROUPS
        if group in types
        for option in get_args(types[group])
    ]


def _unknown_key(key: str, schema: type[Settings]) -> str:
    keys = set(_keys(schema().as_plain()))
    owners = []
    for group, option in _alternatives(schema):
        own = _keys({group: option.as_plain()})
        keys.update(own)
        owners += [f"{group}={option.tag}"] * (key in own)
    if owners:
        return f"{key} belongs to another {key.partition('.')[0]}; add {' or '.join(owners)}."
    close = get_close_matches(key, sorted(keys), 1)
    return f"{key} is not a setting; " + (f"did you mean {close[0]}?" if close else "see --help.")


def _keys(plain: dict[str, Any], prefix: str = "") -> list[str]:
    keys = []
    for name, value in plain.items():
        keys.append(prefix + name)
        if isinstance(value, dict):
            keys += _keys(value, f"{prefix}{name}.")
    return keys
