"""A table, in the format that its file's name asks for."""

import io
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from evalkit.errors import FileError, UsageError, quoted
from evalkit.files.outputs import Inputs, write_output
from evalkit.files.render import Cell, for_excel, render
from evalkit.files.source import PathLike

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")
MAX_CELL = 32_767  # Excel's limits
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384


def check_suffix(path: PathLike, allowed: Sequence[str] = TABLE_SUFFIXES) -> str:
    if (suffix := Path(path).suffix.lower()) not in allowed:
        raise UsageError(f"{path}: the name must end in one of {', '.join(allowed)}.")
    return suffix


def check_table(path: PathLike, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    """Refuse what a workbook would cut off. Call it before long work, with the cells that are known by then."""
    if Path(path).suffix.lower() != ".xlsx":
        return
    fix = "write a .csv, .tsv or .jsonl file, which keeps it whole"
    if len(rows) >= MAX_ROWS or len(header) > MAX_COLUMNS:
        raise FileError.at(path, None, f"a sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns at most; {fix}")
    for line, row in enumerate([header, *rows], 1):
        for cell in row:
            if isinstance(cell, str) and not fits_a_cell(cell):
                raise FileError.at(
                    path, line, f"{quoted(cell)} is too long for a cell's {MAX_CELL:,} characters; {fix}"
                )


def fits_a_cell(text: str) -> bool:
    """Excel counts in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) <= 2 * MAX_CELL


def write_table(path: PathLike, header: Sequence[str], rows: Sequence[Sequence[Cell]], inputs: Inputs = ()) -> None:
    """A `str` stays text in a workbook, whatever it looks like, and a number a number."""
    suffix = check_suffix(path)
    check_table(path, header, rows)
    if suffix == ".xlsx":
        content = _workbook([header, *rows])
    elif suffix == ".jsonl":
        content = msgspec.json.Encoder().encode_lines(dict(zip(header, row, strict=True)) for row in rows)
    elif suffix == ".csv":
        content = for_excel(render(header, rows, "csv"))
    else:
        content = render(header, rows, "tsv").encode()
    write_output(path, content, inputs)


def _workbook(rows: Sequence[Sequence[Cell]]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        workbook.set_properties({"created": datetime(1980, 1, 1)})  # the same table gives the same bytes
        as_text = workbook.add_format({"num_format": "@"})  # so that 007 stays text when it is edited, too
        sheet = workbook.add_worksheet("Sheet")
        sheet.freeze_panes(1, 1)
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                if not isinstance(cell, str) or not cell:
                    sheet.write(line, column, cell)
                elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for its own markup
                    sheet.write_rich_string(line, column, "<", "r", cell[2:], as_text)
                else:
                    sheet.write_string(line, column, cell, as_text)
    return content.getvalue()
