"""Rows as a text table, Markdown, CSV or LaTeX, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from evalkit.errors import printable

Cell = str | int | float | None

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "±": r"$\pm$",
}  # fmt: skip
_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?|-?")


def render(header: Sequence[str], rows: Sequence[Sequence[Cell]], style: str = "table") -> str:
    """`style` is `table`, `markdown`, `csv`, `tsv` or `latex`. The text ends with a newline."""
    if style in ("csv", "tsv"):
        return "".join(delimited_lines(header, rows, style))
    escape = {"latex": latex_text, "markdown": markdown_text}.get(style, str)
    head = [escape(_one_line(name)) for name in header]
    body = [[escape(_one_line(cell)) for cell in row] for row in rows]
    sides = ["right" if all(_NUMBER.fullmatch(row[n]) for row in body) else "left" for n in range(len(head))]
    if style == "latex":
        return _booktabs(head, body, sides)
    from tabulate import tabulate

    form = "pipe" if style == "markdown" else "simple"
    return tabulate(body, head, form, colalign=sides if body else None, disable_numparse=True) + "\n"


def delimited_lines(header: Sequence[str], rows: Iterable[Sequence[Cell]], style: str = "csv") -> Iterator[str]:
    """A `csv` or `tsv` table, a row at a time."""
    line = io.StringIO()
    writer = csv.writer(line, delimiter="," if style == "csv" else "\t", lineterminator="\r\n")  # so CR is quoted
    for row in filter(None, chain([header], rows)):
        writer.writerow(map(_inert, row))
        yield line.getvalue()[:-2] + "\n"
        line.seek(0)
        line.truncate()


def _one_line(cell: Cell) -> str:
    return "" if cell is None else printable(" ".join(str(cell).split()))


def _booktabs(head: list[str], body: list[list[str]], sides: list[str]) -> str:
    """Not tabulate's, which leaves `|` and a row's opening `[` or `*` for LaTeX to misread."""
    columns = "".join(side[0] for side in sides)
    first, *rest = [" & ".join(row) + r" \\" for row in [head, *body]]
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", first, r"\midrule", *rest, r"\bottomrule"]
    return "\n".join([*lines, "\\end{tabular}\n"])


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text if character.isprintable())


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*<>|\[\]&]|\b_|_\b)", r"\\\1", text)


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that opens like a formula; an apostrophe keeps it text."""
    if not isinstance(cell, str):
        return cell
    is_formula = cell.lstrip("'").lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
