"""A table, in the format that its file's name asks for."""

import io
from collections.abc import Sequence
from pathlib import Path

import msgspec

from evalkit.errors import UsageError
from evalkit.files.outputs import Inputs, write_output
from evalkit.files.render import Cell, render
from evalkit.files.source import PathLike
from evalkit.files.write import writing

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")


def check_suffix(path: PathLike, allowed: Sequence[str] = TABLE_SUFFIXES) -> str:
    if (suffix := Path(path).suffix.lower()) not in allowed:
        raise UsageError(f"{path}: the name must end in one of {', '.join(allowed)}.")
    return suffix


def write_table(path: PathLike, header: Sequence[str], rows: Sequence[Sequence[Cell]], inputs: Inputs = ()) -> None:
    suffix = check_suffix(path)
    if suffix == ".xlsx":
        with writing(path):
            content = _workbook([header, *rows])
    elif suffix == ".jsonl":
        content = msgspec.json.Encoder().encode_lines(dict(zip(header, row, strict=True)) for row in rows)
    else:
        content = render(header, rows, suffix[1:]).encode()
    write_output(path, content, inputs)


def _workbook(rows: Sequence[Sequence[Cell]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.freeze_panes = "B2"
    for line, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if isinstance(value, str):
                sheet.cell(line, column, ILLEGAL_CHARACTERS_RE.sub(" ", value)).data_type = "s"  # never a formula
            else:
                sheet.cell(line, column, value)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()
