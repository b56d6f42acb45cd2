"""Workbooks: .xlsx, .xls and .ods, with a table on one sheet or several."""

from collections.abc import Iterator
from itertools import chain

from evalkit.corpora.account import Place
from evalkit.corpora.formats.dialects import read_records
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.table import has_column, text_records
from evalkit.files.tables import IsHeader, Table, workbook_tables
from evalkit.files.workbooks import COMPOUND_FILE, is_workbook

NAME = "workbook"


def recognises(file: InputFile) -> bool:
    return file.head.startswith((b"PK", COMPOUND_FILE)) and is_workbook(file.source)


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    tables = sheet_tables(file, intake, has_column("text", intake.layout), intake.layout.sheet)
    return read_records(chain.from_iterable(text_records(one, intake) for one in tables), intake)


def sheet_tables(file: InputFile, intake: Intake, is_header: IsHeader, only: str | None) -> list[Table]:
    tables, unread = workbook_tables(file.source, is_header, intake.faults, only)
    for name, cause in unread.items():
        intake.account.unread.add(cause, Place(name))
    return tables
