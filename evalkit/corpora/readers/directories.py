"""Paris trade directories: entries with nested inline tags, corrected and as raw OCR."""

import csv
import html
import io
import re

from msgspec.structs import replace

from evalkit.corpora.brat import answers_of
from evalkit.corpora.download import download
from evalkit.corpora.readers.errata import at_version, span_at, substituted
from evalkit.corpora.splits import Splits, split_documents, without_repeats
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span

TAGS = {
    "PER": "name",
    "ACT": "occupation",
    "SPAT": "address",
    "LOC": "street",
    "CARDINAL": "number",
    "DESC": "description",
}


def read(task: Task, part: str) -> Splits:
    splits = split_documents(_entries(task.corpus.sources["corrected"], "entry"))
    tested = {document.group for document in splits["test"]}
    scanned = [document for document in _entries(task.corpus.sources["ocr"], "ocr") if document.group in tested]
    splits["test-ocr"] = without_repeats({"seen": splits["train"] + splits["dev"], "test": scanned})["test"]
    return at_version(task, splits, _corrected)


def _corrected(entry: Document) -> Document:
    """Version 1 leaves markup in the text: the tags of titles, and XML's escapes in the raw OCR."""
    entry = substituted(entry, r"</?TITRE-[HP]>", lambda tag: "")
    entry = substituted(entry, r"&(?:apos|quot|amp|lt|gt);", html.unescape)
    legible = {attribute: list(map(_if_legible, spans)) for attribute, spans in (entry.answers or {}).items()}
    return replace(entry, answers=answers_of(legible))


def _if_legible(span: Span) -> Span | None:
    """OCR has left only a dash of some spans."""
    return span if any(map(str.isalnum, span.text)) else None


def _entries(path: str, prefix: str) -> list[Document]:
    rows = filter(None, csv.reader(io.StringIO(download(path).text(), newline=""), skipinitialspace=True))
    entries = (_entry(f"{prefix}-{number}", tagged, directory) for number, (tagged, directory) in enumerate(rows, 1))
    return [entry for entry in entries if entry.text.strip()]


def _entry(name: str, tagged: str, directory: str) -> Document:
    text = ""
    opened: dict[str, list[int]] = {tag: [] for tag in TAGS}
    spans: dict[str, list[Span | None]] = {attribute: [] for attribute in TAGS.values()}
    for closes, tag, plain in re.findall(r"<(/?)([A-Z]+)>|([^<]+|<)", tagged):
        text += plain
        if tag in TAGS and not closes:
            opened[tag].append(len(text))
        elif tag in TAGS and opened[tag]:
            spans[TAGS[tag]].append(_if_legible(span_at(text, opened[tag].pop(), len(text))))
    return Document(name, text, group=directory, answers=answers_of(spans))
