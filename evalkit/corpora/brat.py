"""The standoff format of the brat annotation tool."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from evalkit.errors import FileError
from evalkit.tasks.document import Span

_ENTITY = re.compile(r"(T\w+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)\t(.*)")
_ATTRIBUTE = re.compile(r"[AM]\w+\t(\S+) (\S+) ?(\S*)")


@dataclass
class Entity:
    """A marked span. `span` is None where the quoted words are nowhere in the text."""

    type: str
    span: Span | None
    attributes: dict[str, str] = field(default_factory=dict)


class TextBound(NamedTuple):
    """A line `T1<tab>Type start end<tab>words`, as it stands."""

    line: int
    id: str
    type: str
    pieces: list[tuple[int, int]]
    words: str


def annotation_lines(annotations: str) -> list[str]:
    """A bare CR ends a line only in a file without LF: brat quotes the CR of a text's CRLF."""
    return [line.rstrip("\r") for line in annotations.split("\n" if "\n" in annotations else "\r")]


def text_bounds(name: str, lines: list[str]) -> Iterator[TextBound]:
    for number, line in enumerate(lines, 1):
        if match := _ENTITY.match(line):
            offsets = list(map(int, re.split("[ ;]", match[3])))
            yield TextBound(number, match[1], match[2], list(zip(offsets[::2], offsets[1::2], strict=True)), match[4])
        elif re.match(r"\s*T\d", line):
            raise FileError.at(name, number, "not a brat span, which reads: T1<tab>Type start end<tab>words")


def encode_annotations(marks: Iterable[tuple[str, Span]]) -> str:
    """A `.ann` file of (type, span). No span may hold a line break, so one over several lines is in fragments."""
    lines = []
    for number, (label, span) in enumerate(marks, 1):
        start = span.start or 0
        pieces = list(re.finditer(r"\S(?:[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]*\S)?", span.text))
        offsets = ";".join(f"{start + piece.start()} {start + piece.end()}" for piece in pieces)
        lines += [f"T{number}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"] * bool(pieces)
    return "".join(lines)


def read_entities(name: str, annotations: str, text: str) -> list[Entity]:
    """The entities of a built-in corpus, whose offsets are known to be a little off, and whose digests are pinned.

    A span in fragments runs from its first to its last. Users' files are read strictly, by `formats.brat`.
    """
    lines = re.split(r"\r\n?|\n", annotations)
    entities = {
        bound.id: Entity(bound.type, _locate(text, bound.pieces, bound.words.split()))
        for bound in text_bounds(name, lines)
    }
    for match in filter(None, map(_ATTRIBUTE.match, lines)):
        if match[2] in entities:
            entities[match[2]].attributes[match[1]] = match[3]
    return list(entities.values())


def _locate(text: str, pieces: list[tuple[int, int]], words: list[str]) -> Span | None:
    """The span at its offsets or, where other words stand there, the nearest place that has the quoted ones."""
    if not words:
        return None
    start, end = min(map(min, pieces)), max(map(max, pieces))
    if " ".join(text[a:b] for a, b in pieces).split() != words:
        places = [match.span() for match in re.finditer(r"\s+".join(map(re.escape, words)), text)]
        if not places:
            return None
        start, end = min(places, key=lambda place: abs(place[0] - pieces[0][0]))
    return Span(text[start:end].strip(), end - len(text[start:end].lstrip()))


def answers_of(spans: dict[str, list[Span | None]]) -> dict[str, tuple[Span, ...]]:
    """Gold from each attribute's spans, in text order. An attribute whose every span is lost has no gold."""
    return {
        attribute: tuple(sorted({span for span in found if span}, key=lambda span: (span.start, span.text)))
        for attribute, found in spans.items()
        if any(found) or not found
    }
