"""Records, from a table, JSON or memory, in which a column holds the text."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.layout import COLUMNS, Layout
from evalkit.errors import FileError, quoted, some
from evalkit.files.cells import cell_text, key_of
from evalkit.files.json_records import Record

NAME = ""

NAMED_IN = {"id": "id_column", "text": "text_column"}  # in a model's table, what was given as --id-column and so on


class PlacedRecord(NamedTuple):
    file: str
    line: int | None
    record: Record


class RecordStream:
    """Records that can be read once. `sample` has the first ones, by which a tool's export is recognised."""

    def __init__(self, records: Iterable[PlacedRecord]) -> None:
        self._rest = iter(records)
        self._first = list(islice(self._rest, 500))
        self.sample = [placed.record for placed in self._first]

    def __iter__(self) -> Iterator[PlacedRecord]:
        return chain(self._first, self._rest)


class _Plan(NamedTuple):
    """The headers of the id and the text, and the key of each other column."""

    id: str | None
    text: str | None
    keys: list[tuple[str, str]]


def recognises(records: RecordStream) -> bool:
    return True


def read(records: RecordStream, intake: Intake) -> Iterator[SourceDocument]:
    layout = own_layout(records.sample[0], intake.layout) if records.sample else intake.layout
    for placed in records:
        if document := document_of(placed, intake, layout):
            yield document


def own_layout(record: Mapping[str, object], layout: Layout) -> Layout:
    """With the columns of ids and texts that a table names itself, where the user has named none."""
    named = {role: str(record[key]) for role, key in NAMED_IN.items() if str(record.get(key)) in record}
    id_column = layout.id_column or named.get("id")
    return replace(layout, id_column=id_column, text_column=layout.text_column or named.get("text"))


def document_of(placed: PlacedRecord, intake: Intake, layout: Layout | None = None) -> SourceDocument | None:
    """The record's document, or None and a fault. It counts the record as seen."""
    file, line, record = placed
    record = _flat(record)
    plan = _plan(tuple(record), layout or intake.layout)
    number = intake.count()
    if intake.layout.id_column and plan.id is None and intake.layout.labels is None:
        raise FileError.at(file, line, no_column("id", intake.layout, record))
    if plan.text is None or isinstance(record[plan.text], list | dict):
        intake.fault(file, line, 'the record has no "text"; name its key with --text-column')
        return None
    columns = {header: value if type(value) is str else shown(value) for header, value in record.items()}
    key = number if plan.id is None else columns[plan.id].strip()
    if not key or (plan.id is not None and isinstance(record[plan.id], list | dict)):
        intake.fault(file, line, "the id is empty; give every document one, or remove the column")
        return None
    if "text" not in intake.roles:
        intake.roles |= {"text": plan.text} if plan.id is None else {"id": plan.id, "text": plan.text}
    fields = {name: record[header] for header, name in plan.keys}
    return SourceDocument(file, line, key, columns[plan.text], fields, columns)


def no_column(role: str, layout: Layout, headers: Iterable[str]) -> str:
    return f"there is no column {quoted(layout.chosen(role))} (--{role}-column), only {some(list(headers), 8)}"


def shown(value: object) -> str:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if isinstance(value, float) and value != value else cell_text(value)  # pandas writes a gap as NaN


def without(placed: PlacedRecord, keys: Iterable[str]) -> PlacedRecord:
    """The record without a tool's own keys."""
    dropped = set(keys)
    return placed._replace(record={key: value for key, value in placed.record.items() if key not in dropped})


def _flat(record: Record) -> Record:
    """What stands under `meta` or `metadata` is columns too."""
    for name in ("meta", "metadata"):
        if isinstance(record.get(name), dict):
            outer = {key: value for key, value in record.items() if key != name}
            inner = {f"{name}_{key}" if key in outer else str(key): value for key, value in record[name].items()}
            record = outer | {key: value for key, value in inner.items() if key not in outer}
    return record


@lru_cache(maxsize=64)
def _plan(headers: tuple[str, ...], layout: Layout) -> _Plan:
    by_key = {key_of(header): header for header in headers}
    id_names = layout.names("id") + (COLUMNS["id"] if layout.labels is not None else ())
    id_header = next((by_key[name] for name in id_names if name in by_key), None)
    text_header = next((by_key[name] for name in layout.names("text") if name in by_key), None)
    others = [
        (header, key)
        for key, header in by_key.items()
        if header not in (id_header, text_header) and key not in ("", "id", "text") and not key.startswith("unnamed_")
    ]
    return _Plan(id_header, text_header, others)
