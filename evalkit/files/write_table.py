"""A table, in the format that its file's name asks for."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from evalkit.errors import UsageError
from evalkit.files.render import Cell, render
from evalkit.files.source import PathLike
from evalkit.files.write import new_file, write_file

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")


def check_suffix(path: PathLike, allowed: Sequence[str] = TABLE_SUFFIXES) -> str:
    if (suffix := Path(path).suffix.lower()) not in allowed:
        raise UsageError(f"{path}: the name must end in one of {', '.join(allowed)}.")
    return suffix


def write_table(path: PathLike, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    suffix = check_suffix(path)
    if suffix == ".xlsx":
        _write_workbook(Path(path), [header, *rows])
    elif suffix == ".jsonl":
        write_file(path, msgspec.json.Encoder().encode_lines(dict(zip(header, row, strict=True)) for row in rows))
    else:
        write_file(path, render(header, rows, suffix[1:]))


def _write_workbook(path: Path, rows: Sequence[Sequence[Cell]]) -> None:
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
    with new_file(path) as draft:
        workbook.save(draft)
