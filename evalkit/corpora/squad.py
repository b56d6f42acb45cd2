"""The SQuAD JSON format."""

import codecs
import re
from collections.abc import Iterator

import msgspec

from evalkit.errors import FileError
from evalkit.files.source import Source
from evalkit.tasks.document import Document, question_id


class Answer(msgspec.Struct, gc=False, omit_defaults=True):
    text: str
    answer_start: int | None = None


class Question(msgspec.Struct, gc=False, omit_defaults=True):
    id: str | int = ""
    question: str = ""
    answers: tuple[Answer, ...] | None = None
    is_impossible: bool | None = None


class Paragraph(msgspec.Struct, gc=False):
    qas: tuple[Question, ...]
    context: str = ""


class Article(msgspec.Struct, gc=False):
    paragraphs: tuple[Paragraph, ...]
    title: str | int | None = None


class Squad(msgspec.Struct):
    data: list[Article]


class _Undecoded(msgspec.Struct):
    data: list[msgspec.Raw]


def read_squad(source: Source, encoding: str) -> Squad | None:
    """The file's articles, or None where it is some other kind of file."""
    articles = squad_articles(source, encoding)
    return None if articles is None else Squad(list(articles))


def squad_articles(source: Source, encoding: str) -> Iterator[Article] | None:
    """The same one at a time, which takes half the memory."""
    if source.is_zip:
        return None
    # Large files are parsed as the bytes that they are: as a str, one wide character would quadruple their size.
    data = source.data.removeprefix(codecs.BOM_UTF8) if encoding == "utf-8" else source.text(encoding).encode()
    if not (re.match(rb"\s*\{", data) and b'"paragraphs"' in data and b'"qas"' in data):
        return None
    return _articles(source, encoding, data)


def _articles(source: Source, encoding: str, data: bytes) -> Iterator[Article]:
    place = ""
    try:
        for number, article in enumerate(msgspec.json.decode(data, type=_Undecoded).data, 1):
            place = f" in article {number}"
            yield msgspec.json.decode(article, type=Article)
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        source.text(encoding)  # names the cause, if that is the encoding
        raise FileError.at(source.name, None, f"not SQuAD JSON{place}: {error}") from None


def encode_squad(documents: list[Document], questions: dict[str, str]) -> bytes:
    """Documents with gold give their questions that have gold; the others give every question."""

    def asked(document: Document) -> tuple[Question, ...]:
        if document.answers is None:
            return tuple(Question(question_id(document.id, name), text) for name, text in questions.items())
        return tuple(
            Question(
                question_id(document.id, name),
                questions[name],
                tuple(Answer(s.text, s.start) for s in spans),
                not spans,
            )
            for name, spans in document.answers.items()
        )

    articles = [Article((Paragraph(asked(document), document.text),), document.id) for document in documents]
    return msgspec.json.encode({"version": "v2.0", "data": articles}) + b"\n"
