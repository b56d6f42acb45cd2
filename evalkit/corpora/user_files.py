"""A user's own documents, from a file, a folder, a zip or memory, in any format of `evalkit.corpora.formats`."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from evalkit.corpora.account import Account, Place
from evalkit.corpora.formats.protocol import Intake
from evalkit.corpora.formats.protocol import SourceDocument as SourceDocument
from evalkit.corpora.layout import Layout as Layout
from evalkit.corpora.layout import LayoutOptions as LayoutOptions
from evalkit.corpora.seen_ids import IdsOnDisk
from evalkit.errors import Fault, FileError, quoted
from evalkit.files.cells import key_of
from evalkit.files.records import InMemory
from evalkit.files.source import PathLike
from evalkit.notices import progress
from evalkit.tasks.document import Document

DocumentsLike = PathLike | InMemory
SeenIds = dict[str, Place] | IdsOnDisk

_SURROGATE = re.compile("[\ud800-\udfff]")
_ERROR_VALUE = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NULL!|NUM!)")


@dataclass
class Collection:
    """`roles` has the header of the column that plays each role, and `questions` those that a SQuAD file asks.

    Labelling adds to the `account`, and lists in `label_columns` the headers of the columns that hold gold.
    """

    name: str
    entries: list[SourceDocument]
    layout: Layout = field(default_factory=Layout)
    account: Account = field(default_factory=Account)
    roles: dict[str, str] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    label_columns: set[str] = field(default_factory=set)

    @property
    def headers(self) -> list[str]:
        """Of every column, in order."""
        return list({header: None for entry in self.entries for header in entry.columns})

    def report(self) -> None:
        """Give the account as a notice. Call it once, after labelling."""
        self.account.report(self.name)

    def leave_out_empty(self) -> None:
        """For labelling. A model's table keeps a row for a document without text."""
        kept = []
        for entry in self.entries:
            if entry.text.strip() and not _ERROR_VALUE.fullmatch(entry.text):
                kept.append(entry)
            else:
                self.account.read -= 1
                self.account.left_out.add("no text", entry.place(quoted(entry.id)))
        self.entries = kept
        if not kept:
            raise FileError.at(self.name, None, "none of its documents has any text")


def read_documents(source: DocumentsLike, **layout: Unpack[LayoutOptions]) -> list[Document]:
    """Ids and texts."""
    collection = read_collection(source, Layout(**layout))
    collection.report()
    return [Document(entry.id, entry.text) for entry in collection.entries]


def read_collection(source: DocumentsLike, layout: Layout, *, find_labels: bool = False) -> Collection:
    """With `find_labels`, the one table that lies among a folder's texts is taken for their labels."""
    intake = Intake(layout)
    return _collected(source, intake, _checked(source, intake, {}, find_labels))


def read_partly(source: DocumentsLike, layout: Layout) -> tuple[Collection, list[Fault]]:
    """For a preview: the documents that can be read, and the faults for which `read_collection` refuses them."""
    intake = Intake(layout)
    faults: list[Fault] = []

    def documents() -> Iterator[SourceDocument]:
        try:
            yield from _checked(source, intake, {}, find_labels=True, past_faults=True)
        except FileError as error:
            faults.extend(error.faults)

    return _collected(source, intake, documents()), faults


def _collected(source: DocumentsLike, intake: Intake, documents: Iterator[SourceDocument]) -> Collection:
    is_folder = Path(name_of(source)).is_dir()  # which has a bar of its files
    entries = list(documents if is_folder else progress(documents, "Reading", unit=" documents", delay=0.5))
    return Collection(name_of(source), entries, intake.layout, intake.account, intake.roles, intake.questions)


def iter_documents(source: DocumentsLike, layout: Layout, account: Account | None = None) -> Iterator[SourceDocument]:
    """The documents of `read_collection`, one at a time: CSV, TSV and JSON Lines take no more memory as they grow.

    A fault is raised when reading reaches it, so go through a file once before long work. `account` is filled in.
    """
    with closing(IdsOnDisk()) as ids:
        yield from _checked(source, Intake(layout, account or Account()), ids, find_labels=False)


def name_of(source: DocumentsLike) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "<records>"


def _checked(
    source: DocumentsLike, intake: Intake, ids: SeenIds, find_labels: bool, past_faults: bool = False
) -> Iterator[SourceDocument]:
    """After a fault, reading goes on only to find the others."""
    from evalkit.corpora.formats.records import no_column
    from evalkit.corpora.formats.sources import source_documents

    roles = {role: intake.layout.names(role) for role in ("year", "group", "split")}
    last = None
    try:
        for last in source_documents(source, intake, find_labels):
            _give_roles(last, roles, intake)
            if fault := _fault(last, ids):
                intake.fault(last.file, last.line, fault)
            elif past_faults or not intake.faults:
                intake.account.read += 1
                yield last
    except FileError as error:
        intake.faults += error.faults
    if intake.faults:
        raise FileError(intake.faults)
    if last is None:
        causes = [*intake.account.left_out.lines("left out: "), *intake.account.unread.lines("not read: ")]
        raise FileError.at(name_of(source), None, "; ".join(["it holds no documents", *causes]))
    for role in roles:
        if intake.layout.chosen(role) and role not in intake.roles:
            raise FileError.at(last.file, None, no_column(role, intake.layout, last.columns))


def _give_roles(document: SourceDocument, roles: dict[str, tuple[str, ...]], intake: Intake) -> None:
    fields = document.fields
    given = {role: name for role, names in roles.items() for name in reversed(names) if name in fields}
    values = {role: fields[name] for role, name in given.items()}
    for role in roles:
        if role not in given:
            fields.pop(role, None)  # the user has named another column, which this record lacks
        elif role not in intake.roles:
            intake.roles[role] = next((name for name in document.columns if key_of(name) == given[role]), given[role])
    fields.update(values)


def _fault(document: SourceDocument, ids: SeenIds) -> str | None:
    if any(not cell.isascii() and _SURROGATE.search(cell) for cell in document.columns.values()):
        return "the record holds half of a character (a lone surrogate); save it again as UTF-8"
    here = document.place()
    earlier = ids.setdefault(document.id, here)
    if earlier is here:
        return None
    if earlier.file == here.file:
        where = f", on lines {earlier.line} and {here.line}" if here.line else ""
    else:
        where = f", here and at {earlier}"
    way_out = ", or read one sheet with --sheet" if earlier.file != here.file and here.file.endswith("]") else ""
    return f"the id {quoted(document.id)} stands twice{where}; give each document its own{way_out}"
