"""A document of a split, with or without its gold."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Literal

import msgspec

GoldField = Literal["years", "answers", "label"]


class Span(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """An answer, and where it starts in the text, in Unicode code points."""

    text: str
    start: int | None = None


class Document(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One line of a split. In `answers`, an empty list is "no answer" and an absent attribute has no gold."""

    id: str
    text: str
    year: int | None = None
    earliest: int | None = None
    latest: int | None = None
    group: str | None = None
    answers: dict[str, tuple[Span, ...]] | None = None
    label: str | None = None  # the gold of a kind that a plug-in adds
    metadata: dict[str, str] | None = None  # the columns of its source that are no labels

    @property
    def years(self) -> tuple[int, int] | None:
        """The first and last year in which it may have been written."""
        if self.year is not None:
            return self.year, self.year
        return None if self.earliest is None or self.latest is None else (self.earliest, self.latest)

    @property
    def group_key(self) -> str:
        return self.group or self.id

    @property
    def has_gold(self) -> bool:
        return self.years is not None or self.answers is not None or self.label is not None


def question_id(document_id: str, attribute: str) -> str:
    return f"{document_id}:{attribute}"


def hashed(key: str) -> str:
    """The hash that orders documents and groups, so that no order depends on files or random numbers."""
    return sha256(key.encode()).hexdigest()


def without_gold(documents: Iterable[Document]) -> list[Document]:
    """Ids and texts alone, in an order that tells nothing."""
    return sorted((Document(document.id, document.text) for document in documents), key=lambda d: hashed(d.id))


def encode_documents(documents: Iterable[Document]) -> bytes:
    return msgspec.json.Encoder().encode_lines(documents)
