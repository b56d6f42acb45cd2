"""A table as an .xlsx workbook, in which text stays text, whatever it looks like, and stays whole."""

import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain

from evalkit.errors import FileError
from evalkit.files.render import Cell
from evalkit.notices import notify

MAX_CELL = 32_767  # Excel's limits; it counts characters in UTF-16
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384


def workbook_bytes(name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """A text too long for a cell goes on in further columns on the right: `text (continued 1)` and so on."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    workbook = Workbook(content, {"in_memory": True, "nan_inf_to_errors": True})
    workbook.set_properties({"created": datetime(1980, 1, 1)})  # the same table gives the same bytes
    as_text = workbook.add_format({"num_format": "@"})  # so that 007 stays text when it is edited, too
    sheet = workbook.add_worksheet("Sheet")
    sheet.freeze_panes(1, 1)

    def put(line: int, column: int, cell: Cell) -> None:
        if line >= MAX_ROWS or column >= MAX_COLUMNS:
            limits = f"a sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns at most"
            raise FileError.at(name, None, f"{limits}; write a .csv, .tsv or .jsonl file")
        if not isinstance(cell, str) or not cell:
            sheet.write(line, column, cell)
        elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for its own markup
            sheet.write_rich_string(line, column, "<", "r", cell[2:], as_text)
        else:
            sheet.write_string(line, column, cell, as_text)

    added: dict[str, int] = {}  # the place of each further column
    for line, row in enumerate(chain([header], rows)):
        for column, cell in enumerate(row):
            first, *rest = _pieces(cell)
            put(line, column, first)
            for number, piece in enumerate(rest, 1):
                title = f"{header[column]} (continued {number})"
                put(line, added.setdefault(title, len(header) + len(added)), piece)
    for title, column in added.items():
        put(0, column, title)
    if added:
        notify(f"{name}: a text too long for a cell's {MAX_CELL:,} characters goes on in the columns marked continued.")
    workbook.close()
    return content.getvalue()


def _pieces(cell: Cell) -> list[Cell]:
    if not isinstance(cell, str) or len(cell) <= MAX_CELL // 2:
        return [cell]
    size = MAX_CELL if max(cell) <= "\uffff" else MAX_CELL // 2
    return [cell[start : start + size] for start in range(0, len(cell), size)]
