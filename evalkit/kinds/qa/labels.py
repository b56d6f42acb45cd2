"""From a user's columns to the spans that answer each question."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec

from evalkit.corpora.align import Aligner
from evalkit.corpora.user_files import Collection, SourceDocument
from evalkit.errors import FileError, some
from evalkit.files.tables import cell_text, key_of
from evalkit.kinds.labels import group_of, with_text
from evalkit.notices import notify
from evalkit.tasks.document import Document, Span

_NOT_ATTRIBUTES = ("group", "year", "earliest", "latest")


def answered_documents(
    collection: Collection, attributes: Mapping[str, str] | None = None, *, keep_unanswered: bool = False
) -> list[Document]:
    """`attributes` maps each accepted name to its attribute. Without it, every column with a value in the text is one.

    An empty cell is "no answer". A value that is not in the text leaves its question without gold.
    """
    documents, lost, unused, found = [], Counter[str](), set[str](), set[str]()
    for entry in with_text(collection):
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
        documents.append(Document(entry.id, entry.text, group=group_of(entry), answers=answers))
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
