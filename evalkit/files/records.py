"""The one way in: any file or collection of records, as numbered records."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Union

import msgspec

from evalkit.errors import Fault, FileError
from evalkit.files.json_records import Record, is_json, json_records
from evalkit.files.source import Source
from evalkit.files.tables import Row, key_of, read_tables
from evalkit.files.workbooks import is_workbook

if TYPE_CHECKING:
    from pandas import DataFrame

InMemory = Union[Iterable[Mapping[str, Any] | msgspec.Struct], Mapping[str, Any], "DataFrame"]
Records = Iterator[tuple[int, Record]]


def file_records(
    source: Source,
    faults: list[Fault],
    *,
    encoding: str,
    value_key: str,
    is_header: Callable[[list[str]], bool],
    without_header: Callable[[list[Row]], Records],
) -> Records:
    """Yield (line, record) from JSON or a table. `without_header` names the cells of a table that has none."""
    text = None if is_workbook(source) else source.text(encoding)
    if text is not None and (not text or text.isspace()):
        raise FileError.at(source.name, None, "the file is empty")
    if text is not None and is_json(source.name, text):
        yield from json_records(source.name, text, faults, value_key)
        return
    tables = read_tables(source, text, is_header, faults)
    if not faults and not any(table.rows for table in tables):
        raise FileError.at(
            source.name, None, "the file has only a header, and no rows" if tables else "the file is empty"
        )
    for table in tables:
        if table.header is None:
            yield from without_header(list(table.rows))
            continue
        header = list(map(key_of, table.header))
        for line, cells in table.rows:
            record = dict(zip(header, cells + [""] * (len(header) - len(cells)), strict=False))
            record.pop("", None)  # pandas' index, or a trailing separator
            yield line, record


def memory_records(items: InMemory, value_key: str) -> Records:
    """Yield (number, record) from dicts, structs, a DataFrame, a Series or an `{id: value}` mapping."""
    rows: Any = items
    if hasattr(rows, "to_frame"):  # a Series, by id
        rows = rows.to_frame(value_key).rename_axis("id")
    if hasattr(rows, "to_dict"):
        frame = rows.reset_index() if rows.index.name else rows
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    elif isinstance(rows, Mapping):
        rows = ({"id": key, value_key: value} for key, value in rows.items())
    for number, row in enumerate(rows, 1):
        if isinstance(row, msgspec.Struct):
            row = msgspec.to_builtins(row)
        if not isinstance(row, Mapping):
            raise FileError.at("<records>", number, f'expected a record such as {{"id": ..., "{value_key}": ...}}')
        yield number, dict(row)


def first_key(record: Mapping[str, Any], names: Iterable[str]) -> str | None:
    """The first of several accepted names that a record has."""
    return next((name for name in names if name in record), None)
