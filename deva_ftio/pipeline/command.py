"""From settings back to the command line that gives them."""

import re
import shlex
from typing import Any

import msgspec

from deva_ftio.core.quoting import quote
from deva_ftio.pipeline.presets import flattened, preset
from deva_ftio.pipeline.settings import RunSettings

_GROUPS = ("dataset", "source")
_PLAIN_TEXT = re.compile(r"(?!(null|true|false|inf|nan)$)[a-z/][\w./-]*", re.ASCII | re.IGNORECASE)


def command_of(settings: RunSettings) -> str:
    """The shortest `deva-ftio` command with these settings, quoted for a POSIX shell."""
    return shlex.join(["deva-ftio", *overrides_of(settings)])


def overrides_of(settings: RunSettings) -> list[str]:
    defaults = _defaults(settings)
    changed = {k: v for k, v in flattened(settings.as_plain()).items() if v != defaults[k]}
    overrides = [f"{group}={getattr(settings, group).tag}" for group in _GROUPS]
    overrides += [f"{key}={_typed(value)}" for key, value in changed.items()]
    keys = [*_GROUPS, *(key for key in settings.__struct_fields__ if key != "out"), "out"]
    return sorted(overrides, key=lambda override: keys.index(re.split("[.=]", override)[0]))


def _defaults(settings: RunSettings) -> dict[str, Any]:
    """What the command takes when it is given only this dataset and source."""
    bare = RunSettings(dataset=type(settings.dataset)(), source=type(settings.source)())
    return flattened(bare.as_plain()) | preset(settings.dataset.tag, settings.source.tag)


def _typed(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, str):
        return value if _PLAIN_TEXT.fullmatch(value) else quote(value)
    return msgspec.json.encode(value).decode()
