"""The JSON Lines of Prodigy and spaCy: `spans` or `ents`, each with a start, an end and a label."""

from collections.abc import Iterable, Iterator

from evalkit.corpora.account import Place
from evalkit.corpora.formats.marks import marked, offset_marks
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import PlacedRecord, RecordStream, document_of, without
from evalkit.files.json_records import Record

NAME = "Prodigy or spaCy"

_YES_OR_NO = ("ner", "spans", "classification", "choice", "text")  # interfaces in which nobody marks spans
_OWN_KEYS = ("spans", "ents", "tokens", "sents", "relations", "answer")


def recognises(records: RecordStream) -> bool:
    return any("_input_hash" in record or any(map(_is_span, _spans(record) or ())) for record in records.sample)


def read(records: RecordStream, intake: Intake) -> Iterator[SourceDocument]:
    is_prodigy = any("_input_hash" in record for record in records.sample)
    accepted = _accepted(records, intake)
    for placed in _latest(accepted, intake) if is_prodigy else accepted:
        record = placed.record
        document = document_of(without(placed, [key for key in record if key in _OWN_KEYS or key[:1] == "_"]), intake)
        if document is None:
            continue
        spans = _spans(record)
        if record.get("_view_id") in _YES_OR_NO:
            cause = "A yes or no on one span or class does not mark the whole text, so it has no gold"
            intake.account.problems.add(cause, document.place())
            yield document
        elif spans is None and "answer" not in record:
            yield document
        else:
            kept = [span for span in spans or () if not isinstance(span, dict) or span.get("answer") != "reject"]
            yield marked(document, offset_marks(kept, document, intake), intake)


def _spans(record: Record) -> list[object] | None:
    """spaCy's `Doc.to_json` has `ents`, and `spans` by the name of their group."""
    found = [record.get("ents"), record.get("spans")]
    if isinstance(groups := found[-1], dict):
        found += groups.values()
    lists = [one for one in found if isinstance(one, list)]
    return [span for one in lists for span in one] if lists else None


def _is_span(item: object) -> bool:
    return (isinstance(item, dict) and "label" in item) or (isinstance(item, list | tuple) and len(item) >= 3)


def _accepted(records: RecordStream, intake: Intake) -> Iterator[PlacedRecord]:
    for placed in records:
        if placed.record.get("answer") in ("reject", "ignore"):
            intake.count()
            intake.account.left_out.add("rejected or ignored in Prodigy", Place(placed.file, placed.line))
        else:
            yield placed


def _latest(records: Iterable[PlacedRecord], intake: Intake) -> Iterable[PlacedRecord]:
    latest: dict[str, PlacedRecord] = {}
    for placed in records:
        key = f"{placed.record.get('_input_hash', placed.line)} {placed.record.get('text')}"
        if earlier := latest.get(key):
            intake.count()
            intake.account.left_out.add("a later record labels the same text", Place(earlier.file, earlier.line))
        latest[key] = placed
    return latest.values()
