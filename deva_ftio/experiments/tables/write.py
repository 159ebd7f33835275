"""The tables as Markdown, LaTeX and CSV."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from tabulate import tabulate

from deva_ftio.experiments.tables.build import Table
from deva_ftio.outputs.csvs import write_csv

MARKDOWN, LATEX = "tables.md", "tables.tex"
FILES = (MARKDOWN, LATEX, *(f"table{number}.csv" for number in range(1, 6)))

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "α": r"$\alpha$",
    "Δ": r"$\Delta$",
    "[": "{[}",  # or it would be an argument of the line break before it
}


def write_tables(folder: Path, heading: str, tables: Sequence[Table]) -> None:
    markdown, latex = [f"# {heading}"], []
    for table in tables:
        write_csv(folder / f"{table.name}.csv", table.header, table.rows)
        markdown += [f"## {table.title}", _laid_out(table, "pipe", _for_markdown)]
        caption = _for_latex(f"{table.title.partition(': ')[2].capitalize()}. {heading}.")
        tabular = _laid_out(table, "latex_raw", _for_latex)
        latex.append(
            f"\\begin{{table}}\n\\centering\n\\caption{{{caption}}}\n{tabular}\n\\end{{table}}"
        )
    for name, parts in ((MARKDOWN, markdown), (LATEX, latex)):
        (folder / name).write_text("\n\n".join(parts) + "\n", "utf-8")


def _laid_out(table: Table, form: str, escape: Callable[[str], str]) -> str:
    def text(cell: object) -> str:
        return f"{cell:.{table.decimals}f}" if isinstance(cell, float) else escape(str(cell or ""))

    rows = [list(map(text, row)) for row in table.rows] or [
        ["none"] + [""] * (len(table.header) - 1)
    ]
    alignment = ["left"] + ["right"] * (len(table.header) - 1)
    header = list(map(escape, table.header))
    return tabulate(rows, header, form, colalign=alignment, disable_numparse=True)


def _for_markdown(text: str) -> str:
    return re.sub(r"[\\|*`$]|\](?=\()|\b_|_\b", r"\\\g<0>", text).replace("<", "&lt;")


def _for_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
