"""From a user's columns to gold: years for dating, spans for QA."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec

from evalkit.corpora.align import Aligner
from evalkit.corpora.user_files import Collection, SourceDocument
from evalkit.errors import Fault, FileError, quoted, some
from evalkit.files.tables import cell_text, key_of
from evalkit.notices import notify
from evalkit.tasks.document import Document, Span
from evalkit.tasks.scale import Scale, parse_range, parse_year

_NOT_ATTRIBUTES = ("group", "year", "earliest", "latest")


def dated_documents(collection: Collection, periods: Scale | None = None) -> list[Document]:
    """A date is a year, a whole date, a range such as 1901-1905, `earliest` and `latest`, or one of the `periods`."""
    entries, documents, faults = _with_text(collection), [], []
    if not any({"year", "earliest", "label", "period"} & entry.fields.keys() for entry in entries):
        raise FileError.at(
            collection.name,
            None,
            'there is no "year" column; name it with --year-column, or give a table with --labels',
        )
    for entry in entries:
        fields = entry.fields
        value = next((fields[key] for key in ("year", "period", "label") if fields.get(key) not in (None, "")), "")
        first, last = parse_year(fields.get("earliest")), parse_year(fields.get("latest"))
        if periods and not periods.is_years and (code := periods.code(value)) is not None:
            first, last = periods.span(code)
        elif value != "":
            first, last = parse_range(value) or (parse_year(value),) * 2
        if first is None or last is None or not first <= last <= 2999:
            shown = "an empty cell" if value == "" else quoted(value)
            faults.append(
                Fault(
                    entry.file,
                    entry.line,
                    f"{shown} is not a date; give a year (1901), a date (1901-05-17) or a range (1901-1905)",
                )
            )
        elif first == last:
            documents.append(Document(entry.id, entry.text, first, group=_group(entry)))
        else:
            documents.append(Document(entry.id, entry.text, earliest=first, latest=last, group=_group(entry)))
    if faults:
        raise FileError(faults)
    return documents


def answered_documents(
    collection: Collection, attributes: Mapping[str, str] | None = None, *, keep_unanswered: bool = False
) -> list[Document]:
    """`attributes` maps each accepted name to its attribute. Without it, every column with a value in the text is one.

    An empty cell is "no answer". A value that is not in the text leaves its question without gold.
    """
    documents, lost, unused, found = [], Counter[str](), set[str](), set[str]()
    for entry in _with_text(collection):
        given = entry.fields.get("answers")
        given = (
            given if isinstance(given, dict) else {k: v for k, v in entry.fields.items() if k not in _NOT_ATTRIBUTES}
        )
        aligner, answers = Aligner(entry.text), {}
        for name, value in given.items():
            attribute = key_of(name) if attributes is None else attributes.get(key_of(name))
            if not attribute:
                unused.add(name)
            elif (spans := _spans(entry, aligner, value)) is None:
                lost[attribute] += 1
            else:
                answers[attribute] = spans
                found |= {attribute} if spans else set()
        documents.append(Document(entry.id, entry.text, group=_group(entry), answers=answers))
    if not found:
        hint = f"; its columns {some(sorted(unused))} are not attributes of the task" if unused else ""
        raise FileError.at(collection.name, None, f"no attribute has a value that stands in its text{hint}")
    if attributes is None and not keep_unanswered:  # such as the shelf mark or the newspaper
        unused |= {name for document in documents for name in document.answers or ()}.union(lost) - found
        documents = [
            msgspec.structs.replace(d, answers={k: v for k, v in (d.answers or {}).items() if k in found})
            for d in documents
        ]
    if unused:
        notify(f"Not used as attributes: {some(sorted(unused), 20)}.")
    if counts := ", ".join(f"{name} {count:,}" for name, count in lost.items() if name not in unused):
        notify(f"Questions left without gold, because no value of theirs is in the text: {counts}.")
    return documents


def _spans(entry: SourceDocument, aligner: Aligner, value: Any) -> tuple[Span, ...] | None:
    if not isinstance(value, list | tuple):
        cell = cell_text(value)
        return aligner.find_all([cell]) or aligner.find_all(re.split(r"[;|\n]", cell))
    try:
        given = [
            Span(one) if isinstance(one, str) else msgspec.convert(one, Span, from_attributes=True) for one in value
        ]
    except msgspec.ValidationError as error:
        raise FileError.at(
            entry.file, entry.line, f'an answer is text, or {{"text": ..., "start": ...}}: {error}'
        ) from None
    spans = [span if is_in_place(span, entry.text) else aligner.find(span.text) for span in given if span.text.strip()]
    return tuple(dict.fromkeys(filter(None, spans))) if any(spans) or not spans else None


def is_in_place(span: Span, text: str) -> bool:
    return span.start is not None and 0 <= span.start <= len(text) and text.startswith(span.text, span.start)


def _group(entry: SourceDocument) -> str | None:
    return cell_text(entry.fields.get("group")).strip() or None


def _with_text(collection: Collection) -> list[SourceDocument]:
    if empty := [entry.id for entry in collection.entries if not entry.text.strip()]:
        notify(f"{collection.name}: {len(empty):,} documents have no text, and are left out ({some(empty)}).")
    return [entry for entry in collection.entries if entry.text.strip()]
