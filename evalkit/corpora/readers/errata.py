"""Correcting a corpus after it has been split, so that a later version keeps the ids and parts of the first."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from evalkit.corpora.splits import Splits
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span


def at_version(task: Task, first: Splits, correct: Callable[[Document], Document]) -> Splits:
    """The parts of version 1 as they are or, for a later version, with each document corrected."""
    if task.definition.version == "1":
        return first
    return {name: [correct(document) for document in part] for name, part in first.items()}


def substituted(document: Document, pattern: str, replacement: Callable[[str], str]) -> Document:
    """The document with each match in its text replaced, and its spans moved with their words."""
    edits = [(match, replacement(match[0])) for match in re.finditer(pattern, document.text)]
    text = re.sub(pattern, lambda match: replacement(match[0]), document.text)

    def moved(position: int) -> int:
        return position + sum(len(new) - len(match[0]) for match, new in edits if match.end() <= position)

    answers = {}
    for attribute, spans in (document.answers or {}).items():
        places = map(place_of, spans)
        answers[attribute] = tuple(span_at(text, moved(start), moved(end)) for start, end in places)
    return replace(document, text=text, answers=answers)


def place_of(span: Span) -> tuple[int, int]:
    """The start and end of a span. Every span of a built-in corpus has a start."""
    start = span.start or 0
    return start, start + len(span.text)


def span_at(text: str, start: int, end: int) -> Span:
    """The span between two offsets, without the space at its ends."""
    words = text[start:end].lstrip()
    return Span(words.rstrip(), end - len(words))
