"""The standoff format of the brat annotation tool."""

import re
from dataclasses import dataclass, field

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


def read_entities(name: str, annotations: str, text: str) -> list[Entity]:
    """The entities of one `.ann` file. A span in fragments runs from its first to its last."""
    entities: dict[str, Entity] = {}
    lines = re.split(r"\r\n?|\n", annotations)
    for number, line in enumerate(lines, 1):
        if match := _ENTITY.match(line):
            offsets = list(map(int, re.split("[ ;]", match[3])))
            entities[match[1]] = Entity(match[2], _locate(text, offsets, match[4].split()))
        elif re.match(r"T\d", line):
            raise FileError.at(name, number, "not a brat span, which reads: T1<tab>Type start end<tab>words")
    for match in filter(None, map(_ATTRIBUTE.match, lines)):
        if match[2] in entities:
            entities[match[2]].attributes[match[1]] = match[3]
    return list(entities.values())


def _locate(text: str, offsets: list[int], words: list[str]) -> Span | None:
    """The span at its offsets or, where other words stand there, the nearest place that has the quoted ones."""
    if not words:
        return None
    start, end = min(offsets), max(offsets)
    if " ".join(text[a:b] for a, b in zip(offsets[::2], offsets[1::2], strict=True)).split() != words:
        places = [match.span() for match in re.finditer(r"\s+".join(map(re.escape, words)), text)]
        if not places:
            return None
        start, end = min(places, key=lambda place: abs(place[0] - offsets[0]))
    return Span(text[start:end].strip(), end - len(text[start:end].lstrip()))


def answers_of(spans: dict[str, list[Span | None]]) -> dict[str, tuple[Span, ...]]:
    """Gold from each attribute's spans, in text order. An attribute whose every span is lost has no gold."""
    return {
        attribute: tuple(sorted({span for span in found if span}, key=lambda span: (span.start, span.text)))
        for attribute, found in spans.items()
        if any(found) or not found
    }
