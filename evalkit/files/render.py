"""Rows as a text table, Markdown, CSV or LaTeX, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Sequence

Cell = str | int | float | None

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "±": r"$\pm$",
}  # fmt: skip
_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?|-?")


def render(header: Sequence[str], rows: Sequence[Sequence[Cell]], style: str = "table") -> str:
    """`style` is `table`, `markdown`, `csv`, `tsv` or `latex`. The text ends with a newline."""
    if style in ("csv", "tsv"):
        text = io.StringIO()
        writer = csv.writer(text, delimiter="," if style == "csv" else "\t", lineterminator="\n")
        writer.writerows(map(_inert, row) for row in [header, *rows] if row)
        return text.getvalue()
    cells = [["" if cell is None else " ".join(str(cell).split()) for cell in row] for row in [header, *rows]]
    is_numeric = [all(_NUMBER.fullmatch(row[n]) for row in cells[1:]) for n in range(len(header))]
    if style == "latex":
        head, *body = [" & ".join(map(latex_text, row)) + r" \\" for row in cells]
        columns = "".join("r" if numeric else "l" for numeric in is_numeric)
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*lines, "\\end{tabular}\n"])
    if style == "markdown":
        cells = [[markdown_text(cell) for cell in row] for row in cells]
    # Padded here, since importing a table library would add a fifth to the time of a score.
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    rule = [
        "-" * (w - 1) + (":" if n and style == "markdown" else "-") for w, n in zip(widths, is_numeric, strict=True)
    ]
    padded = [
        [cell.rjust(w) if n else cell.ljust(w) for cell, w, n in zip(row, widths, is_numeric, strict=True)]
        for row in [cells[0], rule, *cells[1:]]
    ]
    return "".join(
        f"| {' | '.join(row)} |\n" if style == "markdown" else "  ".join(row).rstrip() + "\n" for row in padded
    )


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text if character.isprintable())


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*<>|\[\]&]|\b_|_\b)", r"\\\1", text)


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that opens like a formula; an apostrophe keeps it text."""
    is_formula = (
        isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    )
    cell = re.sub(r"\r\n?", "\n", cell) if isinstance(cell, str) else cell  # the csv module does not quote a bare CR
    return f"'{cell}" if is_formula else cell
