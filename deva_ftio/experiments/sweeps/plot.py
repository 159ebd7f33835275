"""J&F against the swept keys: a line for one key, a heat map for more."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from deva_ftio.experiments.sweeps.rows import Row, swept_keys

_LONGEST_LABEL = 28


def write_plot(path: Path, rows: Sequence[Row]) -> None:
    """The first key runs along x, and each combination of the others is a row of the map."""
    first, *others = swept_keys(rows) or ["job"]
    places = [
        (row.overrides.get(first, str(row.job)), tuple(row.overrides.get(k, "") for k in others))
        for row in rows
    ]
    xs, ys = list(dict.fromkeys(x for x, _ in places)), list(dict.fromkeys(y for _, y in places))
    grid = np.full((len(ys), len(xs)), np.nan)
    for (x, y), row in zip(places, rows, strict=True):
        grid[ys.index(y), xs.index(x)] = row.scores["J&F"] if row.scores else np.nan

    with rc_context({"text.parse_math": False}):  # values are users' text
        size = (min(24, 3.5 + 0.8 * len(xs)), min(24, max(3.5, 1.5 + 0.5 * len(ys))))
        figure = Figure(size, layout="constrained")
        axes = figure.subplots()
        if others:
            figure.colorbar(axes.imshow(grid, aspect="auto"), label="J&F")
            labels = [", ".join(map(_short, y)) for y in ys]
            axes.set_yticks(range(len(ys)), labels)
            axes.set_ylabel(", ".join(others))
            middle = (np.nanmin(grid) + np.nanmax(grid)) / 2
            for (down, across), value in np.ndenumerate(grid):
                text = "failed" if np.isnan(value) else f"{value:.2f}"
                colour = "white" if value <= middle else "black"
                axes.text(across, down, text, color=colour, ha="center", va="center")
        else:
            axes.plot(grid[0], marker="o")
            axes.set_ylabel("J&F")
            axes.ticklabel_format(axis="y", useOffset=False)
        is_wordy = max(map(len, xs)) > 8
        axes.set_xticks(range(len(xs)), list(map(_short, xs)), rotation=30 * is_wordy)
        axes.set_xlabel(first)
        figure.savefig(path, dpi=120)


def _short(value: str) -> str:
    return value if len(value) <= _LONGEST_LABEL else "…" + value[1 - _LONGEST_LABEL :]
