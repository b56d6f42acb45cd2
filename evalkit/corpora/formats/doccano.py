"""doccano's JSON Lines: `label` as [start, end, label] or, in a project with relations, `entities`."""

from collections.abc import Iterator

from evalkit.corpora.formats.marks import marked, offset_marks
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import RecordStream, document_of, without
from evalkit.files.json_records import Record

NAME = "doccano"

_KEYS = ("entities", "label", "labels")


def recognises(records: RecordStream) -> bool:
    lists = [record[key] for record in records.sample if (key := _key(record))]
    return any(lists) or (bool(lists) and "Comments" in records.sample[0])


def read(records: RecordStream, intake: Intake) -> Iterator[SourceDocument]:
    for placed in records:
        record, key = placed.record, _key(placed.record)
        if "text" not in record and isinstance(record.get("data"), str):  # as version 1.4 called it
            record["text"] = record.pop("data")
        document = document_of(without(placed, [key, "relations", "Comments"]), intake)
        if document and record.get("relations"):
            intake.account.problems.add("Relations are not read", document.place())
        if document:
            yield marked(document, offset_marks(record[key], document, intake), intake) if key else document


def _key(record: Record) -> str:
    """The key of the spans. A project of classes has plain names under `label`."""
    return next((key for key in _KEYS if isinstance(record.get(key), list) and all(map(_is_span, record[key][:1]))), "")


def _is_span(item: object) -> bool:
    if isinstance(item, dict):
        return ("start_offset" in item or "start" in item) and ("label" in item or "type" in item)
    return isinstance(item, list | tuple) and len(item) >= 3
