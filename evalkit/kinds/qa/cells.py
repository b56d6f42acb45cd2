"""From the cell of a user's table, or a list in JSON, to spans of the text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from evalkit.corpora.formats.marks import trimmed
from evalkit.corpora.values import ValueFinder
from evalkit.files.cells import list_in_cell
from evalkit.tasks.document import Span

NO_GOLD = "(no gold)"  # in the kit's own TSV

_OFFSETS = re.compile(r"\[\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)")


class Located(NamedTuple):
    """`lost` has the values that are not in the text, and `moved` those that are, but not at their offsets."""

    spans: tuple[Span, ...] = ()
    lost: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()

    @property
    def gold(self) -> tuple[Span, ...] | None:
        """Empty for "no answer", and None where there are values and none of them is in the text."""
        return self.spans if self.spans or not self.lost else None


def is_changed(located: Located, text: str, offsets: str) -> bool:
    """Whether values are not those that the offsets were written for. A spreadsheet may have changed the line ends."""
    places = [(int(start), int(end)) for start, end in dict.fromkeys(_OFFSETS.findall(offsets))]
    if len(places) != len(located.spans):
        return True
    slack = text.count("\n")
    for span, (start, end) in zip(located.spans, places, strict=True):
        if abs((span.start or 0) - start) > slack or abs(len(span.text) - (end - start)) > span.text.count("\n"):
            return True
    return False


def locate_with_offsets(finder: ValueFinder, values: str, offsets: str) -> Located:
    """The values decide. Offsets give the exact span of each value that they fit, and a hint for the others."""
    if not values.strip():
        return Located()
    places = [(int(start), int(end)) for start, end in _OFFSETS.findall(offsets)]
    stated = [span for start, end in places if end <= len(finder.text) and (span := trimmed(finder.text, start, end))]
    if folded(" | ".join(span.text for span in stated)) == folded(values):
        return Located(tuple(dict.fromkeys(stated)))
    parts = [part for part in values.split("|") if part.strip()]
    found = []
    for number, part in enumerate(parts):
        if span := next((one for one in stated if folded(one.text) == folded(part)), None):
            stated.remove(span)
            found.append(Located((span,)))
        else:
            found.append(locate_cell(finder, part, places[number][0] if len(places) == len(parts) else None))
    return together(found)


def locate_cell(finder: ValueFinder, cell: str, near: int | None = None) -> Located:
    """The cell as one value or else, parted at `;`, `|` and line breaks, as several."""
    if not cell.strip():
        return Located()
    if (listed := list_in_cell(cell)) is not None:
        return locate_list(finder, listed)
    parts = [part.strip() for part in re.split(r"[;|\n]", cell) if part.strip()]
    span = finder.find(cell, near)
    if span and (len(parts) < 2 or "|" not in cell or "|" in span.text):
        return Located((span,))
    if len(parts) < 2:
        return Located(lost=(cell.strip(),))
    return together([locate_cell(finder, part, near) for part in parts])


def locate_list(finder: ValueFinder, values: Sequence[object]) -> Located:
    """Each value is words, or `{"text": ..., "start": ...}`. Raises msgspec.ValidationError."""
    found = []
    for value in values:
        if isinstance(value, dict) and "answer_start" in value:
            value = {"text": value.get("text"), "start": value["answer_start"]}
        is_words = isinstance(value, str | int | float)
        given = Span(str(value)) if is_words else msgspec.convert(value, Span, from_attributes=True)
        if not given.text.strip():
            continue
        if is_in_place(given, finder.text):
            found.append(Located((given,)))
        elif span := finder.find(given.text, given.start):
            found.append(Located((span,), moved=() if given.start is None else (given.text,)))
        else:
            found.append(Located(lost=(given.text,)))
    return together(found)


def is_in_place(span: Span, text: str) -> bool:
    return span.start is not None and 0 <= span.start <= len(text) and text.startswith(span.text, span.start)


def folded(words: str) -> str:
    return " ".join(words.split())


def together(found: list[Located]) -> Located:
    spans = dict.fromkeys(span for one in found for span in one.spans)
    lost = tuple(value for one in found for value in one.lost)
    return Located(tuple(spans), lost, tuple(value for one in found for value in one.moved))
