"""How to read a user's files: which column plays which role."""

from dataclasses import dataclass
from typing import TypedDict

from evalkit.files.cells import key_of
from evalkit.files.source import PathLike

COLUMNS = {
    "id": ("id", "doc_id", "document_id", "file", "filename", "file_name"),
    "text": ("text", "transcript", "transcription", "ad_text", "full_text", "content", "context", "body"),
    "year": ("year", "date"),
    "group": ("group",),
    "split": ("split",),
}


class LayoutOptions(TypedDict, total=False):
    """The fields of `Layout`, as the keywords of every function that reads a user's documents."""

    id_column: str | None
    text_column: str | None
    year_column: str | None
    group_column: str | None
    split_column: str | None
    tag_column: str | None
    sheet: str | None
    labels: PathLike | None
    encoding: str


@dataclass(frozen=True, kw_only=True)
class Layout:
    """`labels` is a table of ids and their labels, for texts that come without. `sheet` is the one sheet to read.

    `tag_column` is the column of IOB tags: its name in HIPE's files, and its number, from 1, in CoNLL's.
    """

    id_column: str | None = None
    text_column: str | None = None
    year_column: str | None = None
    group_column: str | None = None
    split_column: str | None = None
    tag_column: str | None = None
    sheet: str | None = None
    labels: PathLike | None = None
    encoding: str = "utf-8"

    def chosen(self, role: str) -> str | None:
        """The column that the user has named for a role."""
        column: str | None = getattr(self, f"{role}_column")
        return column

    def names(self, role: str) -> tuple[str, ...]:
        """The keys of the columns that may play a role, the preferred one first."""
        chosen = self.chosen(role)
        return (key_of(chosen),) if chosen else COLUMNS[role]
