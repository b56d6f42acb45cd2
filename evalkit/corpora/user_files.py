"""A user's own documents, from a table, JSON Lines, SQuAD JSON, or a folder or zip of texts or brat files."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from evalkit.corpora.brat import answers_of, read_entities
from evalkit.corpora.squad import Squad, read_squad
from evalkit.errors import Fault, FileError, quoted, some
from evalkit.files.json_records import Record
from evalkit.files.records import InMemory, Records, file_records, first_key, memory_records
from evalkit.files.source import PathLike, Source, folder_files, read_source
from evalkit.files.tables import HEADER_WITHIN, Row, cell_text, key_of
from evalkit.tasks.document import Document

DocumentsLike = PathLike | InMemory

COLUMNS = {
    "id": ("id", "doc_id", "document_id", "file", "filename", "file_name"),
    "text": ("text", "transcript", "transcription", "ad_text", "full_text", "content", "context", "body"),
    "year": ("year", "date"),
    "group": ("group",),
}
TABLES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json")


class SourceDocument(NamedTuple):
    """A document as the user gave it. `fields` has its other columns; `year` and `group` are under those names."""

    file: str
    line: int | None
    id: str
    text: str
    fields: Record


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a user's files. `labels` is a table of ids and their labels, for texts that come without."""

    id_column: str | None = None
    text_column: str | None = None
    year_column: str | None = None
    group_column: str | None = None
    labels: PathLike | None = None
    encoding: str = "utf-8"

    def names(self, role: str) -> tuple[str, ...]:
        chosen = getattr(self, f"{role}_column")
        return (key_of(chosen),) if chosen else COLUMNS[role]


@dataclass
class Collection:
    """`questions` has those that a SQuAD file asks, by attribute."""

    name: str
    entries: list[SourceDocument]
    questions: dict[str, str] = field(default_factory=dict)


def read_documents(source: DocumentsLike, **layout: Any) -> list[Document]:
    """Ids and texts. `layout` takes the fields of `Layout`."""
    return [Document(entry.id, entry.text) for entry in read_collection(source, Layout(**layout)).entries]


def read_collection(source: DocumentsLike, layout: Layout, *, find_labels: bool = False) -> Collection:
    """With `find_labels`, the one table that lies among a folder's texts is taken for their labels."""
    labels = None if layout.labels is None else read_source(layout.labels).unpacked()
    if not isinstance(source, str | os.PathLike):
        collection = Collection("<records>", _entries("<records>", memory_records(source, "text"), layout, []))
    else:
        name, files = os.fspath(source), _files(Path(source))
        tables = [file for path, file in files.items() if path.lower().endswith(TABLES)]
        if any(path.lower().endswith(".txt") for path in files):
            collection = Collection(name, _texts(files, layout.encoding))
            labels = labels or (tables[0] if find_labels and len(tables) == 1 else None)
        elif len(files) == 1:
            collection = _one_file(next(iter(files.values())), layout)
        else:
            raise FileError.at(name, None, "it holds no .txt files; give a folder of texts, or one table")
    if labels:
        collection.entries = _with_labels(collection.entries, labels, layout)
    _check(collection)
    return collection


def _files(path: Path) -> dict[str, Source]:
    if path.is_dir():
        chosen = [file for file in folder_files(path) if file.suffix.lower() in (".txt", ".ann", *TABLES)]
        return {file.relative_to(path).as_posix(): read_source(file) for file in chosen}
    source = read_source(path).gunzipped()
    if not source.is_zip or source.is_workbook:
        is_table = path.suffix.lower() == ".txt" and re.match(rb"(?i)\W*(\w+\t)*(text\t|\w+\ttext\s)", source.data)
        return {"table" if is_table else path.name: source}  # Excel saves tab-separated tables as .txt
    members = dict(sorted(source.members().items()))
    top = posixpath.commonpath([posixpath.dirname(name).lstrip("/") for name in members] or [""])
    return {name.removeprefix(f"{top}/"): member for name, member in members.items()}


def _texts(files: dict[str, Source], encoding: str) -> list[SourceDocument]:
    """A document for each .txt; a brat .ann beside it gives its answers."""
    texts = {path: file.text(encoding) for path, file in files.items() if path.lower().endswith(".txt")}
    marked = {
        path: read_entities(annotations.name, annotations.text(encoding), text)
        for path, text in texts.items()
        if (annotations := files.get(f"{path[:-4]}.ann"))
    }
    attributes = sorted({key_of(entity.type) for entities in marked.values() for entity in entities})
    entries = []
    for path, text in texts.items():
        spans = {
            name: [e.span for e in marked[path] if key_of(e.type) == name] for name in attributes if path in marked
        }
        entries.append(
            SourceDocument(
                files[path].name,
                None,
                path[:-4] if marked else path,
                text,
                {"answers": answers_of(spans)} if marked else {},
            )
        )
    return entries


def _one_file(source: Source, layout: Layout) -> Collection:
    if squad := read_squad(source, layout.encoding):
        return _from_squad(source.name, squad)

    def without_header(rows: list[Row]) -> Records:
        first = max(rows[:HEADER_WITHIN], key=lambda row: sum(map(bool, row.cells)))
        wanted = (
            f"no column is called {quoted(layout.text_column or 'text')} (the first row has {some(first.cells, 8)})"
        )
        raise FileError.at(source.name, first.line, f"{wanted}; add a header, or name the column with --text-column")

    faults: list[Fault] = []
    records = file_records(
        source, faults, encoding=layout.encoding, value_key="text", without_header=without_header,
        is_header=lambda keys: not set(keys).isdisjoint(layout.names("text")),
    )  # fmt: skip
    return Collection(source.name, _entries(source.name, records, layout, faults))


def _entries(name: str, records: Records, layout: Layout, faults: list[Fault]) -> list[SourceDocument]:
    entries = []
    for number, (line, record) in enumerate(records, 1):
        record = _standard(name, line, record, layout)
        key, text = record.pop("id", number), record.pop("text", ...)
        if text is ... or isinstance(text, list | dict):
            faults.append(Fault(name, line, 'the record has no "text"; name its key with --text-column'))
        elif isinstance(key, list | dict) or not cell_text(key).strip():
            faults.append(Fault(name, line, "the id is empty; give every document one, or remove the column"))
        else:
            entries.append(SourceDocument(name, line, cell_text(key).strip(), cell_text(text), record))
    if faults:
        raise FileError(faults)
    return entries


def _standard(name: str, line: int, record: Mapping[str, Any], layout: Layout) -> Record:
    """The record with each role under its own name."""
    keyed = {key_of(key): value for key, value in record.items()}
    keys = {role: first_key(keyed, layout.names(role)) for role in COLUMNS}
    for role in ("id", "year", "group"):
        if getattr(layout, f"{role}_column") and not keys[role] and (keys["text"] is None or layout.labels is None):
            raise FileError.at(
                name,
                line,
                f"there is no column {quoted(layout.names(role)[0])} (--{role}-column), only {some(list(keyed), 8)}",
            )
    others = {
        key: value
        for key, value in keyed.items()
        if key not in COLUMNS and key not in keys.values() and not key.startswith("unnamed_")
    }
    return others | {role: keyed[key] for role, key in keys.items() if key}


def _with_labels(entries: list[SourceDocument], labels: Source, layout: Layout) -> list[SourceDocument]:
    """Join by id. A table may leave out the files' folder and their .txt."""

    def without_header(rows: list[Row]) -> Records:
        return (
            (line, {layout.names("id")[0]: cells[0], layout.names("year")[0]: cells[1]})
            for line, cells in rows
            if any(cells[1:])
        )

    faults: list[Fault] = []
    records = file_records(
        labels, faults, encoding=layout.encoding, value_key="year", without_header=without_header,
        is_header=lambda keys: not set(keys).isdisjoint(layout.names("id")),
    )  # fmt: skip
    rows: dict[str, tuple[int, Record]] = {}
    for line, record in records:
        record = _standard(labels.name, line, record, layout)
        key = cell_text(record.pop("id", "")).strip().removesuffix(".txt")
        if key in rows:
            faults.append(
                Fault(labels.name, line, f"{quoted(key)} stands twice, on lines {rows[key][0]} and {line}; keep one")
            )
        rows[key] = line, record
    joined = []
    for entry in entries:
        stem = entry.id.removesuffix(".txt")
        if row := rows.pop(stem, None) or rows.pop(PurePosixPath(stem).name, None):
            joined.append(SourceDocument(labels.name, row[0], entry.id, entry.text, entry.fields | row[1]))
        else:
            faults.append(Fault(labels.name, None, f"it has no row for {quoted(entry.id)}"))
    faults += [Fault(labels.name, line, f"there is no text for {quoted(key)}") for key, (line, _) in rows.items()]
    if faults:
        raise FileError(faults)
    return joined


def _from_squad(name: str, squad: Squad) -> Collection:
    """A question's attribute is the end of an id such as `d1:place`, or else its wording."""
    collection, documents = Collection(name, []), dict[str, SourceDocument]()
    for article in squad.data:
        for paragraph in article.paragraphs:
            owners = {str(question.id).rpartition(":")[0] for question in paragraph.qas}
            key = (owners.pop() if len(owners) == 1 else "") or str(len(documents) + 1)
            group = {"group": article.title} if len(article.paragraphs) > 1 and len(squad.data) > 9 else {}
            entry = documents.setdefault(
                paragraph.context, SourceDocument(name, None, key, paragraph.context, {"answers": {}, **group})
            )
            for question in paragraph.qas:
                attribute = key_of(
                    str(question.id).rpartition(":")[2] if ":" in str(question.id) else question.question
                )
                collection.questions.setdefault(attribute, question.question)
                if question.answers is not None:
                    spans = [{"text": answer.text, "start": answer.answer_start} for answer in question.answers]
                    entry.fields["answers"].setdefault(attribute, []).extend(spans)
    collection.entries = list(documents.values())
    return collection


def _check(collection: Collection) -> None:
    if not collection.entries:
        raise FileError.at(collection.name, None, "it holds no documents")
    if faults := list(_faults(collection.entries)):
        raise FileError(faults)


def _faults(entries: list[SourceDocument]) -> Iterator[Fault]:
    seen: dict[str, SourceDocument] = {}
    for entry in entries:
        if (earlier := seen.setdefault(entry.id, entry)) is not entry:
            where = f", on lines {earlier.line} and {entry.line}" if entry.line else ""
            yield Fault(
                entry.file, entry.line, f"the id {quoted(entry.id)} stands twice{where}; give each document its own"
            )
        if re.search("[\ud800-\udfff]", entry.id + entry.text):
            yield Fault(
                entry.file,
                entry.line,
                "the id or text holds half of a character (a lone surrogate); save it again as UTF-8",
            )
