"""Paris trade directories: entries with nested inline tags, corrected and as raw OCR."""

import csv
import io
import re

from evalkit.corpora.brat import answers_of
from evalkit.corpora.download import download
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
    return splits | {"test-ocr": without_repeats({"seen": splits["train"] + splits["dev"], "test": scanned})["test"]}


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
            inside = text[opened[tag].pop() :].lstrip()
            is_legible = any(map(str.isalnum, inside))  # OCR has left only a dash of some spans
            spans[TAGS[tag]].append(Span(inside.rstrip(), len(text) - len(inside)) if is_legible else None)
    return Document(name, text, group=directory, answers=answers_of(spans))
