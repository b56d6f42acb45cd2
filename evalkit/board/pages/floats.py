"""LaTeX tables that fit an ACL page, whatever the names and however many the rows.

Numbers take the room that they need, names wrap in what is left, and a long table goes on in another float.
"""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from evalkit.files.render import latex_text

COLUMN = 23.5  # ems of \footnotesize across an ACL column, and across its page
PAGE = 49.0
GAP = 0.7  # ems between columns
LINES = 46  # of one float, beside its caption and notes

PREAMBLE = r"""% Needs \usepackage{booktabs}, and with pdfLaTeX \usepackage[T1]{fontenc}, as the ACL template has it.
% pdfLaTeX prints ? for a letter that it lacks; XeLaTeX and LuaLaTeX take it from your font.
\providecommand{\evalkitchar}[1]{\ifdefined\Umathchar#1\else\ifcsname u8:\detokenize{#1}\endcsname#1\else?\fi\fi}
"""


class Line(NamedTuple):
    """A row. `section` and `name` are plain text; `suffix`, which follows the name, and the cells are LaTeX."""

    section: str
    name: str
    cells: list[str]
    suffix: str = ""


class PaperTable(NamedTuple):
    """`header` is LaTeX, and begins with the names' column. The caption and the label are plain text."""

    header: list[str]
    lines: list[Line]
    caption: str
    notes: list[str]
    label: str


def floats(table: PaperTable) -> str:
    """In one column, unless the names would mostly need three lines there."""
    columns = zip(table.header[1:], *(line.cells for line in table.lines), strict=True)
    taken = sum(max(map(_cell_width, column)) + GAP for column in columns)
    room = COLUMN - taken
    is_wide = room < 8 or sum(_height(line, room) for line in table.lines) > 2.5 * len(table.lines)
    if is_wide:
        room = PAGE - taken
    environment = "table*" if is_wide else "table"
    numbers = "r" * (len(table.header) - 1)
    layout = rf"@{{}}p{{\dimexpr\linewidth-{taken:.1f}em\relax}}@{{\extracolsep{{\fill}}}}{numbers}@{{}}"
    label = re.sub(r"[^\w.-]", lambda found: f"+{ord(found[0]):x}", table.label, flags=re.ASCII)
    text = []
    for number, page in enumerate(_pages(table.lines, room), 1):
        caption = text_of(table.caption + ("." if number == 1 else ", continued."), COLUMN / 2)
        notes = [rf"\par\smallskip{{\raggedright {' '.join(table.notes)}\par}}"] if number == 1 else []
        text += [
            rf"\begin{{{environment}}}[tp]",
            r"\footnotesize\setlength{\tabcolsep}{0pt}\setlength{\emergencystretch}{\linewidth}",
            rf"\begin{{tabular*}}{{\linewidth}}{{{layout}}}",
            r"\toprule",
            " & ".join(table.header) + r" \\",
            *_body(page, len(table.header), room),
            r"\bottomrule",
            r"\end{tabular*}",
            *notes,
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{label}{'' if number == 1 else f':{number}'}}}",
            rf"\end{{{environment}}}",
            "",
        ]
    return "\n".join(text)


def text_of(text: str, room: float = COLUMN) -> str:
    """Plain text as LaTeX. A word that is wider than `room` may break anywhere."""
    pieces = []
    for piece in re.findall(r"[^ -]+-?|.", " ".join(text.split())):
        signs = [_sign(sign) for sign in piece if sign.isprintable()]
        is_long = _width(piece) > room - 2.5  # an indent before it, and marks after it
        pieces.append((r"\allowbreak{}" if is_long else "").join(signs))
    return "".join(pieces)


def _sign(sign: str) -> str:
    escaped = latex_text(sign)
    return rf"\evalkitchar{{{sign}}}" if escaped == sign and not sign.isascii() else escaped


def _body(lines: list[Line], columns: int, room: float) -> Iterator[str]:
    for section, rows in groupby(lines, lambda line: line.section):
        yield r"\midrule"
        if section:
            yield rf"\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{\emph{{{section}}}}} \\"
        for line in rows:
            name = rf"\raggedright\hangindent=.6em {text_of(line.name, room)}{line.suffix}"
            yield " & ".join([name, *line.cells]) + r" \\"


def _pages(lines: list[Line], room: float) -> Iterator[list[Line]]:
    page: list[Line] = []
    used = 0
    for line in lines:
        if page and used + _height(line, room) > LINES:
            yield page
            page = []
            used = 0
        page.append(line)
        used += _height(line, room)
    yield page


def _height(line: Line, room: float) -> int:
    return math.ceil(1.1 * _width(line.name) / room) or 1


def _cell_width(cell: str) -> float:
    """Of the widest line of a cell's LaTeX."""
    widths = []
    for line in cell.replace("--", "0").split("\\\\"):
        line = re.sub(r"\\(downarrow|dagger)", "0", line)
        shown = re.sub(r"\\[a-zA-Z]+(\[r\]| )?|[\\{}$^]", "", line)
        widths.append(_width(shown) * (1.13 if "textbf" in line else 1))
    return max(widths)


def _width(text: str) -> float:
    """In ems, roughly, in the wider of Times and Computer Modern."""
    return sum(map(_sign_width, text))


def _sign_width(sign: str) -> float:
    if sign in ".,-() fijlrt":
        return 0.34
    if sign in "MW@" or sign > "\u2e7f":
        return 1.0
    return 0.5 if sign.isdigit() or (sign.islower() and sign not in "mw") else 0.77
