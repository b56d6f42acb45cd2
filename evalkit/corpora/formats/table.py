"""CSV and TSV, read a row at a time."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest

from evalkit.corpora.account import Place
from evalkit.corpora.formats.dialects import read_records
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import NAMED_IN, PlacedRecord
from evalkit.corpora.layout import Layout
from evalkit.errors import FileError, quoted, some
from evalkit.files.cells import Row, key_of, shape_of
from evalkit.files.delimited import delimited_rows
from evalkit.files.tables import HEADER_WITHIN, IsHeader, Table, find_table

NAME = "table"

_GUARDED = re.compile(r"'(?='*\s*[-=+@])")


def recognises(file: InputFile) -> bool:
    return file.suffix in (".csv", ".tsv", ".tab")


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    table = delimited_table(file, intake, has_column("text", intake.layout))
    return read_records(text_records(table, intake), intake)


def delimited_table(file: InputFile, intake: Intake, is_header: IsHeader) -> Table:
    return find_table(file.name, delimited_rows(file.name, file.lines()), is_header, intake.faults)


def has_column(role: str, layout: Layout) -> IsHeader:
    names = set(layout.names(role))
    if role == "text" and not layout.text_column:
        names.add(NAMED_IN[role])
    return lambda keys: not names.isdisjoint(keys)


def is_table_in_disguise(file: InputFile, layout: Layout) -> bool:
    """Whether a .txt has a header with the column of texts, as when Excel saves a table with tabs."""
    lines = file.opening[:4000].splitlines()
    for mark, within in [("\t", HEADER_WITHIN), (";", 1), (",", 1)]:
        for line, below in islice(zip_longest(lines, lines[1:], fillvalue=""), within):
            cells = line.split(mark)
            are_names = len(cells) > 1 and all(len(cell.split()) <= 4 for cell in cells)
            is_prose = mark != "\t" and (mark not in below or f"{mark} " in line)
            if are_names and not is_prose and has_column("text", layout)(list(map(key_of, cells))):
                return True
    return False


def text_records(table: Table, intake: Intake) -> Iterator[PlacedRecord]:
    """The records of a table that must have a column of texts."""
    if table.header is not None:
        return table_records(table, table.header, intake)
    rows = list(islice(table.rows, HEADER_WITHIN))
    if not rows:
        raise FileError.at(table.name, None, "the file is empty")
    first = max(rows, key=lambda row: sum(map(bool, row.cells)))
    cause = f"no column is called {quoted(intake.layout.text_column or 'text')}"
    fix = "add a header, or name the column with --text-column"
    raise FileError.at(table.name, first.line, f"{cause} (the first row has {some(first.cells, 8)}); {fix}")


def table_records(table: Table, header: list[str], intake: Intake) -> Iterator[PlacedRecord]:
    for row in table.above:
        intake.account.unread.add("a row above the header", Place(table.name, row.line))
    width = len(header)
    unnamed = [column for column, title in enumerate(header) if not title.strip()]
    is_guarded = _is_the_kits(header)
    if is_guarded:
        header = _unguarded(header)
    ends_with_text = key_of(header[-1]) in intake.layout.names("text")
    last = None
    for row in table.rows:
        line, cells = row
        if len(cells) < width:
            if last and _is_broken_off(last, row, width, ends_with_text):
                cause = "a line break cuts the row in two; put a text that has line breaks in double quotes"
                intake.fault(table.name, last.line, cause)
            cells = cells + [""] * (width - len(cells))
        if is_guarded:
            cells = _unguarded(cells)
        record = dict(zip(header, cells, strict=False))
        for column in unnamed:
            record.pop(header[column], None)
            if cells[column].strip():
                record[f"Unnamed: {column}"] = cells[column]  # as pandas calls it; a model's table keeps it
            if column and cells[column].strip():  # the first is pandas' index
                place = Place(table.name, line, quoted(cells[column]))
                intake.account.problems.add("A cell under an empty header gives no gold", place)
        last = row
        yield PlacedRecord(table.name, line, record)


def _unguarded(cells: list[str]) -> list[str]:
    return [cell[1:] if _GUARDED.match(cell) else cell for cell in cells]


def _is_the_kits(header: list[str]) -> bool:
    """In the CSV of a model's findings, the kit put an apostrophe before what a spreadsheet would run.

    It is still there once that file has been saved as a workbook.
    """
    return any(
        key.endswith("_offsets") or key in ("predicted_year", "checked_date", "check_order")
        for key in map(key_of, header)
    )


def _is_broken_off(last: Row, short: Row, width: int, ends_with_text: bool) -> bool:
    """Whether a row with too few cells is the rest of the one before. Some programs just omit empty cells."""
    if len(last.cells) == width:
        return ends_with_text and len(short.cells) == 1
    return len(last.cells) + len(short.cells) - 1 <= width and shape_of(short.cells[0]) != shape_of(last.cells[0])
