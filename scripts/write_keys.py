"""Write docs/keys.md from the settings classes: each key, its default and the comment beside it."""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from deva_ftio.cli.guide.settings import GuideSettings
from deva_ftio.core.settings import Settings, field_types
from deva_ftio.pipeline.machine import MachineSettings
from deva_ftio.pipeline.presets import preset
from deva_ftio.pipeline.scoring import ScoreSettings
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.review.settings import ReviewSettings

PAGE = Path(__file__).parents[1] / "docs" / "keys.md"

OPENING = """\
# Keys

Every command takes `key=value` overrides, by [Hydra](https://hydra.cc), and `--help` prints their
present values. Type a path as the shell completes it: `~`, spaces, brackets and accents need no
quoting for Hydra. A key that does not exist, or a value out of range, ends the command with one
line. The exit code is 0 if every video succeeded, 1 if something failed and 130 after Ctrl-C.

`scripts/write_keys.py` makes this page from the settings classes.
"""

_GROUPS = ("dataset", "source")

Row = tuple[str, str, str]  # key, default, meaning


def page() -> str:
    machine = set(field_types(MachineSettings))
    sections = {
        "`deva-ftio` and `deva-ftio-table`": rows(RunSettings(), without=machine),
        "The machine, for every command that takes these": rows(MachineSettings()),
        **dict(_alternatives("dataset")),
        **dict(_alternatives("source")),
        "`deva-ftio-review`": rows(ReviewSettings(), without={"out"}),
        "`deva-ftio-score`": rows(ScoreSettings(), without=machine),
        "`deva-ftio-guide`": rows(GuideSettings(), without=machine),
    }
    tables = [_table(title, found) for title, found in sections.items() if found]
    return "\n".join([OPENING, _changed_defaults(), *tables])


def rows(settings: Settings, prefix: str = "", without: Any = ()) -> list[Row]:
    found = []
    for name, annotation in field_types(type(settings)).items():
        value = getattr(settings, name)
        if name in without or name in _GROUPS:
            continue
        if isinstance(value, Settings):
            found += rows(value, f"{prefix}{name}.")
            continue
        meaning = _comment(type(settings), name)
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        if not all(str(choice) in meaning for choice in choices):
            meaning += f" ({', '.join(map(str, choices))})"
        default = "the user's" if isinstance(value, Path) else f"`{_typed(value)}`"
        found.append((prefix + name, default, meaning))
    return found


def _alternatives(group: str) -> Iterator[tuple[str, list[Row]]]:
    """A table for each value of the group; values with the same keys share one."""
    by_rows: dict[tuple[Row, ...], list[str]] = {}
    for option in get_args(field_types(RunSettings)[group]):
        by_rows.setdefault(tuple(rows(option(), f"{group}.")), []).append(option().tag)
    for found, tags in by_rows.items():
        yield f"`{group}={'`, `'.join(tags)}`", list(found)


def _comment(owner: type, name: str) -> str:
    """What stands at the end of the field's line, or else on the lines above it."""
    pattern = rf"((?:^    # .*\n)*)^    {name}: .*?(?:  # (.*))?$"
    for base in owner.__mro__:
        if name in vars(base).get("__annotations__", ()):
            match = re.search(pattern, inspect.getsource(base), re.MULTILINE)
            assert match
            return (match[2] or " ".join(match[1].replace("#", "").split())).rstrip(".")
    raise KeyError(name)


def _changed_defaults() -> str:
    lines = ["## Defaults that other keys change\n", "| With | The defaults are |", "|---|---|"]
    usual, sam2 = preset("davis17_val", "deva"), preset("davis17_val", "sam2")
    for choice, values, base in (
        ("dataset=demo", preset("demo", "demo"), usual),
        ("dataset=video", preset("video", "masks"), usual),
        ("source=sam2", sam2, usual),
        ("source=sam2 experiment=fast", preset("davis17_val", "sam2", "fast"), sam2),
    ):
        changed = (f"{key}={_typed(one)}" for key, one in values.items() if base.get(key) != one)
        lines.append(f"| `{choice}` | `{'`, `'.join(changed)}` |")
    note = "\n`source` is `deva` for DAVIS, and `sam2` for a video. `experiment` names a file of "
    return "\n".join([*lines, note + "overrides in\n`configs/experiment`.\n"])


def _typed(value: object) -> str:
    return json.dumps(value, separators=(",", ":")).replace('"', "")


def _table(title: str, found: list[Row]) -> str:
    cells = ((key, default, meaning.replace("|", r"\|")) for key, default, meaning in found)
    lines = ["| `{}` | {} | {} |".format(*row) for row in cells]
    return "\n".join([f"## {title}\n", "| Key | Default | Meaning |", "|---|---|---|", *lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
