"""A table, in the format that its file's name asks for."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from evalkit.errors import UsageError
from evalkit.files.outputs import Inputs, write_output
from evalkit.files.render import Cell, delimited_lines
from evalkit.files.source import PathLike
from evalkit.files.write_workbook import workbook_bytes

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")


def check_suffix(path: PathLike, allowed: Sequence[str] = TABLE_SUFFIXES) -> str:
    if (suffix := Path(path).suffix.lower()) not in allowed:
        raise UsageError(f"{path}: the name must end in one of {', '.join(allowed)}.")
    return suffix


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Cell]], inputs: Inputs = ()) -> None:
    """Rows are written as they come, but a workbook is made in memory."""
    check_suffix(path)
    write_output(path, _chunks(path, header, rows), inputs)


def _chunks(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    suffix = check_suffix(path)
    if suffix == ".xlsx":
        yield workbook_bytes(str(path), header, rows)
    elif suffix == ".jsonl":
        for row in rows:
            yield msgspec.json.encode(dict(zip(header, row, strict=True))) + b"\n"
    else:
        if suffix == ".csv":
            yield codecs.BOM_UTF8  # without it, Excel reads and saves accents in Windows' own encoding
        yield from map(str.encode, delimited_lines(header, rows, suffix[1:]))
