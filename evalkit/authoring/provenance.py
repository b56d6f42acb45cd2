"""What the private folder keeps of the organiser's source, so that a task can be added and a version made later."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

import msgspec

from evalkit.corpora.account import Account
from evalkit.corpora.splits import SHARES
from evalkit.corpora.user_files import Collection, Layout, SourceDocument
from evalkit.errors import FileError
from evalkit.files.cells import key_of
from evalkit.files.render import render
from evalkit.files.source import read_source
from evalkit.files.stored import FORMAT, read_stored, write_stored
from evalkit.files.write import write_file
from evalkit.tasks.document import Document, Span

SETTINGS = "source.json"
ROWS = "source.jsonl"
SOURCE_IDS = "source-ids.csv"


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    """How the corpus was read and cut. `layout` has the options of `Layout` that were given."""

    format: int = FORMAT
    layout: dict[str, str] = {}
    shares: tuple[float, ...] = tuple(SHARES.values())
    keep_ids: bool = False
    roles: dict[str, str] = {}
    questions: dict[str, str] = {}


class SourceRow(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A document as it was read. `fields` has only the values that its `columns` do not give."""

    id: str
    source_id: str
    columns: dict[str, str] = {}
    fields: dict[str, object] = {}
    spans: dict[str, list[Span]] | None = None


def write_source(draft: Path, provenance: Provenance, collection: Collection, ids: Mapping[str, str]) -> None:
    """`ids` gives each document's id by its id in the source."""
    write_stored(draft / SETTINGS, provenance)
    rows = _rows(collection, ids, provenance.roles.get("text", "text"))
    write_file(draft / ROWS, msgspec.json.Encoder(enc_hook=str).encode_lines(rows))
    if not provenance.keep_ids:
        pairs = [(ids[source_id], source_id) for source_id in sorted(ids)]
        write_file(draft / SOURCE_IDS, render(["id", "source_id"], pairs, "csv"))


def _rows(collection: Collection, ids: Mapping[str, str], text_header: str) -> Iterator[SourceRow]:
    """The text is in the splits, so it is not kept twice."""
    header_of = {key_of(header): header for header in collection.headers}
    for entry in collection.entries:
        if entry.id in ids:
            columns = entry.columns
            fields = {
                key: value
                for key, value in entry.fields.items()
                if type(value) is not str or columns.get(header_of.get(key, "")) != value
            }
            others = {header: cell for header, cell in columns.items() if header != text_header}
            yield SourceRow(ids[entry.id], entry.id, others, fields, entry.spans)


def read_provenance(folder: Path) -> Provenance | None:
    """None for a folder that keeps no source."""
    return read_stored(folder / SETTINGS, Provenance) if (folder / SETTINGS).is_file() else None


def read_rows(folder: Path) -> list[SourceRow]:
    """Of a folder that keeps no source, the ids alone."""
    if (folder / ROWS).is_file():
        try:
            return msgspec.json.Decoder(SourceRow).decode_lines(read_source(folder / ROWS).data)
        except (msgspec.MsgspecError, UnicodeDecodeError) as error:
            raise FileError.at(folder / ROWS, None, f"it is damaged ({error}); restore it") from None
    if not (folder / SOURCE_IDS).is_file():
        return []
    import csv

    pairs = list(csv.reader(read_source(folder / SOURCE_IDS).text().splitlines()))[1:]
    return [SourceRow(pair[0], pair[1]) for pair in pairs if len(pair) == 2]


def stored_collection(
    folder: Path, provenance: Provenance, layout: Layout, documents: Iterable[Document]
) -> Collection:
    """The documents with all their columns again, under the ids that they have in the splits."""
    rows = {row.id: (line, row) for line, row in enumerate(read_rows(folder), 1)}
    id_header = provenance.roles.get("id", "id")
    key = cache(key_of)
    entries = []
    for document in documents:
        line, row = rows.get(document.id, (None, SourceRow(document.id, document.id)))
        if not row.columns and not row.fields and row.spans is None:
            row = _from_gold(document)
        fields = {key(header): cell for header, cell in row.columns.items() if header != id_header} | row.fields
        entries.append(
            SourceDocument(str(folder / ROWS), line, document.id, document.text, fields, row.columns, row.spans)
        )
    account = Account(seen=len(entries), read=len(entries))
    return Collection(str(folder), entries, layout, account, dict(provenance.roles), dict(provenance.questions))


def _from_gold(document: Document) -> SourceRow:
    """In a folder that keeps no source, the gold is all that is known of a document."""
    columns = {}
    if document.years:
        columns = {"earliest": str(document.years[0]), "latest": str(document.years[1])}
    if document.label is not None:
        columns["label"] = document.label
    fields = {} if document.answers is None else {"answers": msgspec.to_builtins(document.answers)}
    return SourceRow(document.id, document.id, columns, fields)
