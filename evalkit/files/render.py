"""Rows as a text table, Markdown, CSV or LaTeX, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Sequence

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
        return _delimited([header, *rows], "," if style == "csv" else "\t")
    escape = {"latex": latex_text, "markdown": markdown_text}.get(style, str)
    head = [escape(_one_line(name)) for name in header]
    body = [[escape(_one_line(cell)) for cell in row] for row in rows]
    sides = ["right" if all(_NUMBER.fullmatch(row[n]) for row in body) else "left" for n in range(len(head))]
    if style == "latex":
        return _booktabs(head, body, sides)
    from tabulate import tabulate

    form = "pipe" if style == "markdown" else "simple"
    return tabulate(body, head, form, colalign=sides if body else None, disable_numparse=True) + "\n"


def for_excel(text: str) -> bytes:
    """A CSV file's bytes. Without a byte-order mark, Excel takes accents for Windows' own encoding."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _delimited(rows: Sequence[Sequence[Cell]], separator: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in rows if row)
    return text.getvalue()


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
    text = re.sub(r"\r\n?", "\n", cell)  # the csv module does not quote a bare CR
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text
