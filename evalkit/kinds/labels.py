"""What every kind does on the way from a user's columns to gold."""

from evalkit.corpora.user_files import Collection, SourceDocument
from evalkit.errors import FileError
from evalkit.files.cells import cell_text, key_of


class NoLabels(FileError):
    """The documents have no gold of this kind at all."""


def group_of(entry: SourceDocument) -> str | None:
    return field_text(entry, "group") or None


def field_text(entry: SourceDocument, key: str) -> str:
    value = entry.fields.get(key)
    return "" if value != value else cell_text(value).strip()  # pandas writes a gap as NaN


def with_text(collection: Collection) -> list[SourceDocument]:
    """The documents that have a text. The others go into the account."""
    collection.leave_out_empty()
    return collection.entries


def headers_by_key(collection: Collection) -> dict[str, str]:
    """Of the columns that are neither the id nor the text."""
    taken = {"id", "text", *(key_of(collection.roles.get(role, "")) for role in ("id", "text"))}
    return {key: header for header in collection.headers if (key := key_of(header)) and key not in taken}
