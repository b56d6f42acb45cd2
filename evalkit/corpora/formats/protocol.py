"""What a reader is given, and what it gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from evalkit.corpora.account import Account, Place
from evalkit.corpora.layout import Layout
from evalkit.errors import Fault
from evalkit.files.json_records import Record
from evalkit.tasks.document import Span

Given = TypeVar("Given", contravariant=True)


class SourceDocument(NamedTuple):
    """A document as the user gave it.

    `columns` has every column under its own header, in order, as the text that the user saw; a text file has `id` and
    `text`. `fields` has the values of all but those two by key, and those of `year`, `group` and `split` by role too.
    `spans` has all that was marked in an annotation tool, by label; it is None where nobody has marked the text.
    """

    file: str
    line: int | None
    id: str
    text: str
    fields: Record
    columns: dict[str, str]
    spans: dict[str, list[Span]] | None = None

    def place(self, detail: str = "") -> Place:
        return Place(self.file, self.line, detail)


@dataclass
class Intake:
    """One import, as its readers share it. Any of its `faults` refuses the import, once all are found."""

    layout: Layout
    account: Account = field(default_factory=Account)
    faults: list[Fault] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    id_prefix: str = ""  # keeps apart the numbered documents of several files
    number: int = 0

    def count(self) -> str:
        """Count one more row, record or text as seen. Returns the id that it gets if it has none."""
        self.account.seen += 1
        self.number += 1
        return f"{self.id_prefix}{self.number}"

    def fault(self, file: str, line: int | None, message: str) -> None:
        self.faults.append(Fault(file, line, message))


class Reader(Protocol[Given]):
    """A module that reads one format. Its input is a file or, for what a tool writes as records, a file's records."""

    NAME: str

    def recognises(self, given: Given, /) -> bool: ...

    def read(self, given: Given, intake: Intake, /) -> Iterator[SourceDocument]: ...
