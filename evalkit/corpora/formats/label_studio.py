"""Label Studio's exports: the full JSON, JSON-MIN, and CSV, which holds JSON-MIN's values as text."""

import json
from collections.abc import Iterator
from contextlib import suppress

from evalkit.corpora.account import Place
from evalkit.corpora.formats.marks import marked, offset_marks
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import PlacedRecord, RecordStream, document_of, without
from evalkit.files.cells import cell_text, key_of
from evalkit.files.json_records import Record

NAME = "Label Studio"

# A model's predictions are never gold. The kit's own export of gold, as pre-annotations, has this `model_version`.
GOLD_VERSION = "evalkit gold"

_OWN_KEYS = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")


def recognises(records: RecordStream) -> bool:
    return any(_is_full(record) or _is_minimal(record) for record in records.sample[:50])


def read(records: RecordStream, intake: Intake) -> Iterator[SourceDocument]:
    if any(map(_is_full, records.sample)):
        tasks = (_full(placed, intake) for placed in records)
    else:
        tasks = (_minimal(placed) for placed in _latest(records, intake))
    for placed, regions in tasks:
        document = document_of(_with_text(placed, intake), intake)
        if document and regions is not None:
            spans = [{**region, "label": label} for region in regions for label in _listed(region.get("labels"))]
            yield marked(document, offset_marks(spans, document, intake), intake)
        elif document:
            yield document


def _is_full(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def _is_minimal(record: Record) -> bool:
    return ("annotation_id" in record and "annotator" in record) or any(map(_regions, record.values()))


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _objects(value: object) -> list[Record]:
    return [item for item in _listed(value) if isinstance(item, dict)]


def _regions(value: object) -> list[Record]:
    if isinstance(value, str) and value.startswith('[{"'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return [item for item in _objects(value) if "start" in item and "labels" in item]


def _full(placed: PlacedRecord, intake: Intake) -> tuple[PlacedRecord, list[Record] | None]:
    """The task's data, with its other results (a date typed in a box, a choice) as columns; and its regions."""
    task = placed.record
    columns = dict(task["data"]) if isinstance(task.get("data"), dict) else {}
    if "id" in task and set(intake.layout.names("id")).isdisjoint(map(key_of, columns)):
        columns = {"id": task["id"], **columns}
    annotation = _annotation(placed, intake)
    if annotation is None:
        return placed._replace(record=columns), None
    regions = []
    for result in _objects(annotation.get("result")):
        value = result.get("value")
        if result.get("type") == "labels" and isinstance(value, dict):
            regions.append(value)
        elif isinstance(value, dict) and len(value) == 1:
            (given,) = value.values()
            columns[str(result.get("from_name"))] = " | ".join(map(cell_text, _listed(given) or [given]))
        else:
            place = Place(placed.file, placed.line, cell_text(result.get("type")))
            intake.account.problems.add("A result that is no span of plain text is not read", place)
    return placed._replace(record=columns), regions


def _annotation(placed: PlacedRecord, intake: Intake) -> Record | None:
    task = placed.record
    given = _objects(task.get("annotations") or task.get("completions"))
    done = [one for one in given if not one.get("was_cancelled") and not one.get("skipped")]
    done = [one for one in done if one.get("ground_truth")] or done
    if len(done) > 1:
        cause = "A task has several annotations and no one ground truth, so the last changed is taken"
        intake.account.problems.add(cause, Place(placed.file, placed.line))
    if done:
        return max(reversed(done), key=lambda one: str(one.get("updated_at", "")))
    return next((one for one in _objects(task.get("predictions")) if one.get("model_version") == GOLD_VERSION), None)


def _minimal(placed: PlacedRecord) -> tuple[PlacedRecord, list[Record] | None]:
    found = {key: regions for key, value in placed.record.items() if (regions := _regions(value))}
    is_annotated = found or cell_text(placed.record.get("annotation_id"))
    regions = [region for listed in found.values() for region in listed]
    return without(placed, [*found, *_OWN_KEYS]), regions if is_annotated else None


def _latest(records: RecordStream, intake: Intake) -> list[PlacedRecord]:
    """JSON-MIN has a record for each annotation, and so may have a task several times."""
    latest: dict[str, PlacedRecord] = {}
    for number, placed in enumerate(records):
        is_task = "id" in placed.record and "annotation_id" in placed.record
        key = f"task {placed.record['id']}" if is_task else str(number)
        if other := latest.get(key):
            older, placed = sorted([other, placed], key=lambda one: str(one.record.get("updated_at", "")))
            intake.count()
            intake.account.left_out.add("the task has a later annotation", Place(older.file, older.line))
        latest[key] = placed
    return list(latest.values())


def _with_text(placed: PlacedRecord, intake: Intake) -> PlacedRecord:
    """A project names its own data. Where that is one string, it is the text."""
    strings = [key for key, value in placed.record.items() if isinstance(value, str) and value and key != "id"]
    is_named = not set(intake.layout.names("text")).isdisjoint(map(key_of, placed.record))
    if is_named or len(strings) != 1 or intake.layout.text_column:
        return placed
    return placed._replace(record={"text" if key in strings else key: value for key, value in placed.record.items()})
