"""The order of frames that are named by their time, such as 0.25, 0.5 and 0.75."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from deva_ftio.core.errors import FtioError
from deva_ftio.io.folders import natural_key

_LAST_NUMBER = re.compile(r"(.*?)(\d+)(?:[.,](\d+))?\D*", re.DOTALL)


class _Name(NamedTuple):
    file: Path
    prefix: str
    whole: str
    fraction: str  # the digits after the point

    @property
    def value(self) -> Decimal:
        return Decimal(f"{self.whole}.{self.fraction}")


def in_frame_order(files: list[Path]) -> list[Path]:
    """`files`, which come in natural order, sorted as decimals if that is what their names are.

    1.5 comes after 1.25 as seconds, but before it as shot 1, frame 5.
    """
    matches = [_LAST_NUMBER.fullmatch(file.stem) for file in files]
    names = [_Name(file, *m.groups("")) for file, m in zip(files, matches, strict=True) if m]
    if len(names) < len(files) or len({len(name.fraction) for name in names}) == 1:
        return files
    by_value = sorted(names, key=lambda name: (natural_key(name.prefix), name.value))
    if by_value == names or not _are_decimals(names, by_value):
        return files
    return [name.file for name in by_value]


def _are_decimals(names: Sequence[_Name], by_value: Sequence[_Name]) -> bool:
    # Decimals of varying length never end in 0, and counters of varying length never start with 0.
    longer = [name.fraction for name in names if len(name.fraction) > 1]
    may_be_decimals = not any(digits.endswith("0") for digits in longer)
    may_be_counters = all(name.fraction for name in names) and not any(
        digits.startswith("0") for digits in longer
    )
    if may_be_decimals == may_be_counters:
        may_be_decimals = _are_even(
            [b.value - a.value for a, b in pairwise(by_value) if a.prefix == b.prefix]
        )
        may_be_counters = _are_even(
            [
                Decimal(b.fraction or 0) - Decimal(a.fraction or 0)
                for a, b in pairwise(names)
                if (a.prefix, a.whole) == (b.prefix, b.whole)
            ]
        )
    if may_be_decimals == may_be_counters:
        first, second = next(pair for pair in zip(names, by_value, strict=True) if len({*pair}) > 1)
        raise FtioError(
            f"The order of {first.file} and {second.file.name} is unclear: their numbers may be "
            "decimals or counters; give all names as many digits after the point."
        )
    return may_be_decimals


def _are_even(steps: Sequence[Decimal]) -> bool:
    """Rounding makes even steps differ a little. One step alone shows nothing."""
    return len(steps) > 1 and 0 < max(steps) <= Decimal("1.4") * min(steps)
