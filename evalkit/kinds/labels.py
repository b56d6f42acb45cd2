"""What every kind does on the way from a user's columns to gold."""

from evalkit.corpora.user_files import Collection, SourceDocument
from evalkit.errors import some
from evalkit.files.tables import cell_text
from evalkit.notices import notify


def group_of(entry: SourceDocument) -> str | None:
    return cell_text(entry.fields.get("group")).strip() or None


def with_text(collection: Collection) -> list[SourceDocument]:
    if empty := [entry.id for entry in collection.entries if not entry.text.strip()]:
        notify(f"{collection.name}: {len(empty):,} documents have no text, and are left out ({some(empty)}).")
    return [entry for entry in collection.entries if entry.text.strip()]
