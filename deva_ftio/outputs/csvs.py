"""CSV files in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(map(_defused, row) for row in chain([header], rows))


def _defused(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a name such as `=1+1`."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
