"""Tables as people save them: TSV, CSV or a workbook, with a title, empty rows or an index column."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from evalkit.errors import Fault, FileError, quoted
from evalkit.files.source import MAX_LINE, Source, check_lines

HEADER_WITHIN = 20  # rows


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """The rows of a file or a sheet under its header, which is None where it has none. Every cell is text."""

    header: list[str] | None
    rows: list[Row]


def key_of(name: object) -> str:
    """A column's name in the one spelling that code uses: `Given name` is `given_name`."""
    return re.sub(r"[\W_]+", "_", str(name).casefold()).strip("_")


def read_tables(
    source: Source, text: str | None, is_header: Callable[[list[str]], bool], faults: list[Fault]
) -> list[Table]:
    """The table in `text` or, without it, the workbook's: each sheet with a header, or else its first sheet."""
    sheets = list(_sheets(source)) if text is None else [_delimited(source.name, text)]
    tables = [_table(source.name, rows, is_header, faults) for rows in sheets if rows]
    return [table for table in tables if table.header] or tables[:1]


def _table(name: str, rows: list[Row], is_header: Callable[[list[str]], bool], faults: list[Fault]) -> Table:
    found = [(n, keys) for n, row in enumerate(rows[:HEADER_WITHIN]) if is_header(keys := list(map(key_of, row.cells)))]
    if not found:
        return Table(None, rows)
    # A title can be a column's name ("Letters"), so a row with several cells is preferred.
    position, header = next((pair for pair in found if sum(map(bool, pair[1])) > 1), found[0])
    for key, count in Counter(filter(None, header)).items():
        if count > 1:
            raise FileError.at(name, rows[position].line, f"the column {quoted(key)} stands twice; keep one")
    body = []
    for row in rows[position + 1 :]:
        if len(row.cells) > len(header) and any(map(str.strip, row.cells[len(header) :])):
            cause = "the row has more cells than the header; put a value that holds the separator in double quotes"
            faults.append(Fault(name, row.line, cause))
        elif row.cells != rows[position].cells:  # joined files repeat their header
            body.append(row)
    return Table(header, body)


def _delimited(name: str, text: str) -> list[Row]:
    lines = io.StringIO(text, newline="").readlines()
    check_lines(name, lines)
    csv.field_size_limit(MAX_LINE)
    reader = csv.reader(lines, delimiter=max("\t;,", key=lambda mark: _fit(lines, mark)), strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        fix = 'put a cell that holds quotes in double quotes and write each inner " twice'
        raise FileError.at(name, line, f"a quoted cell is cut off or badly closed ({error}); {fix}") from None
    return rows


def _fit(lines: list[str], mark: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells."""
    widths: Counter[int] = Counter()
    try:
        for cells in islice(csv.reader(lines, delimiter=mark), 200):
            if len(cells) > 1:
                widths[0 if mark == "\t" else len(cells)] += 1  # a tab is seldom there by chance
    except csv.Error:
        pass
    return max(widths.values(), default=0)


def _sheets(source: Source) -> Iterator[list[Row]]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            for sheet in load_workbook(io.BytesIO(source.data), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some programs state a wrong size
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                yield [
                    Row(n, list(map(cell_text, cells))) for n, cells in rows if any(c not in (None, "") for c in cells)
                ]
    except Exception as error:  # openpyxl raises whatever its XML parser does
        raise FileError.at(source.name, None, f"the workbook is damaged ({error}); save it again") from None


def cell_text(value: object) -> str:
    """A typed cell as the text that a person sees in it."""
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
