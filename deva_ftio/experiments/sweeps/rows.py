"""A row for each job of a sweep, and `sweep.csv`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deva_ftio.outputs.csvs import write_csv

TABLE = "sweep.csv"
MEASURES = ("J&F", "J", "F")


@dataclass(frozen=True)
class Row:
    job: int  # which is also the name of its folder
    overrides: dict[str, str]
    scores: dict[str, float] | None = None
    error: str | None = None
    has_results: bool = False  # a job that failed may have finished some videos


def swept_keys(rows: Sequence[Row]) -> list[str]:
    keys = dict.fromkeys(key for row in rows for key in row.overrides)
    return [key for key in keys if len({row.overrides.get(key) for row in rows}) > 1]


def as_table(rows: Sequence[Row]) -> tuple[list[str], list[list[object]]]:
    keys = swept_keys(rows)
    cells: list[list[object]] = [
        [
            *(row.overrides.get(key) for key in keys),
            *(row.scores[measure] if row.scores else None for measure in MEASURES),
            row.job,
            "failed" if row.error else "ok",
        ]
        for row in rows
    ]
    return [*keys, *MEASURES, "job", "status"], cells


def write_table(path: Path, rows: Sequence[Row]) -> None:
    header, cells = as_table(rows)
    write_csv(path, [*header, "error"], ([*c, r.error] for c, r in zip(cells, rows, strict=True)))


def best(rows: Sequence[Row]) -> Row | None:
    """The highest J&F, and of equals the first."""
    scored = [(row.scores["J&F"], -row.job, row) for row in rows if row.scores]
    return max(scored)[2] if scored else None
