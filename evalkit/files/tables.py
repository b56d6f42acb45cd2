"""Tables as people save them: with a title, empty rows or an index column, or spread over several sheets."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from evalkit.errors import Fault, FileError, quoted, unknown
from evalkit.files.cells import Row as Row
from evalkit.files.cells import cell_text as cell_text
from evalkit.files.cells import key_of as key_of
from evalkit.files.delimited import delimited_rows
from evalkit.files.source import Source, check_lines
from evalkit.files.workbooks import Sheet, read_sheets

HEADER_WITHIN = 20  # rows

IsHeader = Callable[[list[str]], bool]  # is given a row's cells as keys


class Table(NamedTuple):
    """The rows of a file or a sheet under its header, which is None where it has none. Every cell is text."""

    name: str
    header: list[str] | None
    rows: Iterable[Row]
    above: list[Row]  # a title, for instance


def read_tables(source: Source, text: str | None, is_header: IsHeader, faults: list[Fault]) -> list[Table]:
    """The table in `text` or, without it, the workbook's."""
    if text is None:
        return workbook_tables(source, is_header, faults)[0]
    lines = io.StringIO(text, newline="").readlines()
    check_lines(source.name, lines)
    table = find_table(source.name, delimited_rows(source.name, lines), is_header, faults)
    rows = list(table.rows)
    return [table._replace(rows=rows)] if rows or table.header else []


def find_table(name: str, rows: Iterable[Row], is_header: IsHeader, faults: list[Fault]) -> Table:
    """Only the first rows are read here. A bad row is added to `faults` when its turn comes."""
    rest = iter(rows)
    first = list(islice(rest, HEADER_WITHIN))
    found = [n for n, row in enumerate(first) if is_header([key_of(cell) for cell in row.cells if len(cell) < 200])]
    if not found:
        return Table(name, None, chain(first, rest), [])
    # A title can be a column's name ("Letters"), so a row with several cells is preferred.
    position = next((n for n in found if sum(map(bool, first[n].cells)) > 1), found[0])
    header = first[position]
    for key, count in Counter(filter(None, map(key_of, header.cells))).items():
        if count > 1:
            raise FileError.at(name, header.line, f"the column {quoted(key)} stands twice; keep one")
    body = _body(name, header.cells, chain(first[position + 1 :], rest), faults)
    return Table(name, header.cells, body, first[:position])


def _body(name: str, header: list[str], rows: Iterable[Row], faults: list[Fault]) -> Iterator[Row]:
    width = len(header)
    for row in rows:
        if len(row.cells) > width and any(map(str.strip, row.cells[width:])):
            cause = "the row has more cells than the header; put a value that holds the separator in double quotes"
            faults.append(Fault(name, row.line, cause))
        elif row.cells != header:  # joined files repeat their header
            yield row


def workbook_tables(
    source: Source, is_header: IsHeader, faults: list[Fault], only: str | None = None
) -> tuple[list[Table], dict[str, str]]:
    """Each sheet that has a header or goes on with the one before, or else the first; and why the others are not read.

    Where there are several sheets, a table's name is `FILE[SHEET]`.
    """
    sheets = read_sheets(source)
    if only is not None and only not in (titles := [sheet.title for sheet in sheets]):
        raise unknown("sheet", only, titles)
    tables: list[Table] = []
    unread: dict[str, str] = {}
    shown = [sheet for sheet in sheets if sheet.title == only or (only is None and not sheet.is_hidden)]
    for sheet in sheets:
        name = f"{source.name}[{sheet.title}]" if len(sheets) > 1 else source.name
        if sheet not in shown:
            unread[name] = "hidden sheet" if only is None else "not the chosen sheet"
        elif any(_explains(sheet, other, is_header) for other in shown if other is not sheet):
            unread[name] = "a key to another sheet's columns"
        elif table := _sheet_table(name, sheet, tables[-1] if tables else None, is_header, faults):
            tables.append(table)
            faults += [Fault(name, None, fault) for fault in sheet.faults]
        else:
            unread[name] = "a sheet without the table's header or shape"
    if not tables and shown:
        faults += [Fault(source.name, None, fault) for fault in shown[0].faults]
        return [Table(source.name, None, shown[0].rows, [])], {}
    return tables, unread


def _sheet_table(name: str, sheet: Sheet, last: Table | None, is_header: IsHeader, faults: list[Fault]) -> Table | None:
    table = find_table(name, sheet.rows, is_header, faults)
    if table.header:
        return _with_long_cells(table, table.header)
    if last and last.header and _goes_on(sheet.rows, last.rows):
        return Table(name, last.header, list(_body(name, last.header, sheet.rows, faults)), [])
    return None


def _with_long_cells(table: Table, header: list[str]) -> Table:
    """The kit continues a text that is too long for one cell in columns headed `NAME (continued 1)` and so on."""
    rows = list(table.rows)
    names = [re.sub(r" \(continued \d+\)$", "", title) for title in header]
    extra = {n: header.index(name) for n, name in enumerate(names) if name != header[n] and name in header}
    for row in rows if extra else ():
        for column, first in extra.items():
            row.cells[first] += row.cells[column]
        row.cells[:] = [cell for column, cell in enumerate(row.cells) if column not in extra]
    return table._replace(header=[title for n, title in enumerate(header) if n not in extra], rows=rows)


def _explains(sheet: Sheet, other: Sheet, is_header: IsHeader) -> bool:
    """Whether a sheet lists, down one of its first columns, the names that stand in a row of the other's."""
    rows = ([key_of(cell) for cell in row.cells] for row in other.rows[:HEADER_WITHIN])
    names = set(next((keys for keys in rows if is_header(keys)), [])) - {""}
    columns = [{key_of(row.cells[n]) for row in sheet.rows[:200] if n < len(row.cells)} for n in (0, 1)]
    return any(len(names & column) > 1 and is_header(list(column)) for column in columns)


def _goes_on(rows: list[Row], earlier: Iterable[Row]) -> bool:
    """Whether the first rows have, in each column, a sort of value that the earlier table has there."""
    known = {pair for row in islice(earlier, 1000) for pair in enumerate(map(_sort_of, row.cells))}
    fits = [all(pair in known for pair in enumerate(map(_sort_of, row.cells)) if pair[1]) for row in rows[:20]]
    return sum(map(bool, rows[0].cells)) > 1 and fits[0] and 2 * sum(fits) > len(fits)


def _sort_of(cell: str) -> str:
    words = cell.split()
    if len(words) > 4:
        return "prose"
    if any(map(str.isdigit, cell)):
        return "number"
    return "words" if words else ""
