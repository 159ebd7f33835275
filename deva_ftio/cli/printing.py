"""Tables for the terminal."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from tabulate import tabulate

    rows = list(rows)
    # A name such as 2024_01 or 1e3 must not be taken for a number.
    print(
        tabulate(rows, header, floatfmt=".2f", disable_numparse=[0] if rows else True), end="\n\n"
    )
