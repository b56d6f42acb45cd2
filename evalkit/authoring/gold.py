"""A corpus's documents hold the gold of all its tasks, and the other columns as metadata."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from evalkit.corpora.user_files import Collection
from evalkit.errors import UsageError, quoted, unknown
from evalkit.files.cells import key_of
from evalkit.tasks.document import Document


def with_gold_from(documents: Iterable[Document], labelled: Iterable[Document], task: str) -> list[Document]:
    """The documents, with the gold that one more task has for their ids."""
    others = {document.id: document for document in labelled}
    return [_merged(d, others[d.id], task) if d.id in others else d for d in documents]


def _merged(document: Document, other: Document, task: str) -> Document:
    for ours, theirs in ((document.years, other.years), (document.label, other.label)):
        if ours is not None and theirs is not None and ours != theirs:
            raise UsageError(
                f"{task} would give {quoted(document.id)} other gold ({quoted(theirs)}) than it has ({quoted(ours)}). "
                "The tasks of one folder share each document's date and class."
            )
    if other.years and not document.years:
        document = replace(document, year=other.year, earliest=other.earliest, latest=other.latest)
    if other.label is not None:
        document = replace(document, label=other.label)
    if other.answers is not None:
        document = replace(document, answers=other.answers | (document.answers or {}))
    return document


def metadata_headers(collection: Collection, documents: Sequence[Document]) -> list[str]:
    """The columns that are no labels, and play no role. A group's column stays, unless `group` is its very name."""
    taken = {key_of(collection.roles.get(role, role)) for role in ("id", "text", "split")} | {"group"}
    if any(document.label is not None for document in documents):
        taken.add("label")
    others = [header for header in collection.headers if header not in collection.label_columns]
    named = [header for header in others if key_of(header) and not header.startswith("Unnamed: ")]
    return [header for header in named if key_of(header) not in taken]


def with_metadata(documents: Iterable[Document], collection: Collection, headers: Sequence[str]) -> list[Document]:
    columns_of = {entry.id: entry.columns for entry in collection.entries}
    described = []
    for document in documents:
        columns = columns_of[document.id]
        metadata = {header: cell for header in headers if (cell := columns.get(header))}
        described.append(replace(document, metadata=metadata or None))
    return described


def public_headers(names: Iterable[str], collection: Collection, headers: Sequence[str]) -> tuple[str, ...]:
    """The headers of metadata that `--public-column` means."""
    by_key = {key_of(header): header for header in [*headers, "group"]}
    labels = {key_of(header) for header in collection.label_columns}
    chosen = []
    for name in names:
        if key_of(name) in labels:
            raise UsageError(f"{quoted(name)} holds gold, so it cannot be a public column too: that would leak it.")
        if key_of(name) not in by_key:
            raise unknown("column of metadata", name, by_key.values())
        chosen.append(by_key[key_of(name)])
    return tuple(dict.fromkeys(chosen))
