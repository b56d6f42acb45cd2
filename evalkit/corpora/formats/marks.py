"""From an annotation tool's offsets to spans. Tools count in code points or UTF-16 units, and CRLF as one or two."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.errors import quoted
from evalkit.files.cells import key_of
from evalkit.tasks.document import Span
from evalkit.tasks.submission import as_number

Pieces = list[tuple[int, int]]

_CHANGED = "was the text changed after it was marked? Restore it, or mark it again"
_UNSPACED = "\u2e80"  # from here on are the scripts of East Asia, which have no spaces between words
_WIDE = re.compile("[\U00010000-\U0010ffff]")


class Mark(NamedTuple):
    """A label on one or more pieces of a text. `quote` is what the tool says stands there, if it says."""

    label: str
    pieces: Pieces
    quote: str | None = None
    line: int | None = None


def marked(document: SourceDocument, marks: list[Mark], intake: Intake, file: str | None = None) -> SourceDocument:
    """The document with its spans, under the way of counting that fits best. `file` is where the marks stand.

    A mark that does not fit is a fault. Pieces with only white space between them are one span.
    """
    text = document.text
    placed = _best_placed(text, marks)
    if shift := _shift(text, [pieces[0] for mark, pieces in zip(marks, placed, strict=True) if mark.quote is None]):
        cause = f"its last spans cut words in two, and would fit {abs(shift)} characters further"
        intake.fault(document.file, document.line, f"{cause} {'on' if shift > 0 else 'back'}; {_CHANGED}")
    spans: dict[str, list[Span]] = {}
    for mark, pieces in zip(marks, placed, strict=True):
        if not _fits(text, mark, pieces):
            intake.fault(file or document.file, mark.line or document.line, _misfit(document, mark))
            continue
        found = [span for start, end in _joined(text, pieces) if (span := trimmed(text, start, end))]
        if not found:
            intake.account.problems.add("A mark holds only white space, and is not read", document.place(mark.label))
        elif any(_cuts_a_word(text, offset) for piece in pieces for offset in piece) and mark.quote is None:
            intake.account.problems.add("A span begins or ends inside a word", document.place(quoted(found[0].text)))
        spans.setdefault(key_of(mark.label) or "label", []).extend(found)
    in_order = {label: sorted(set(found), key=lambda span: (span.start, span.text)) for label, found in spans.items()}
    return document._replace(spans=in_order)


def offset_marks(items: Iterable[object], document: SourceDocument, intake: Intake) -> list[Mark]:
    """Marks from `[start, end, label]`, or from objects with those keys in any tool's spelling."""
    marks = []
    for item in items:
        start, end, label, quote = _parts(item)
        first, last = as_number(start), as_number(end)
        if first.is_integer() and last.is_integer() and isinstance(label, str | int):
            marks.append(Mark(str(label), [(int(first), int(last))], quote if isinstance(quote, str) else None))
        else:
            intake.fault(document.file, document.line, f"{quoted(item)} is not a span with a start, an end and a label")
    return marks


def _parts(item: object) -> tuple[object, object, object, object]:
    if isinstance(item, dict):
        start = item.get("start", item.get("start_offset"))
        end = item.get("end", item.get("end_offset"))
        return start, end, item.get("label", item.get("type")), item.get("text")
    if isinstance(item, list | tuple) and len(item) >= 3:
        return item[0], item[1], item[2], None
    return None, None, None, None


def trimmed(text: str, start: int, end: int) -> Span | None:
    words = text[start:end]
    return Span(words.strip(), end - len(words.lstrip())) if words.strip() else None


def _best_placed(text: str, marks: list[Mark]) -> list[Pieces]:
    """Quoted words decide. Without them, the count under which fewest marks cut a word does."""

    def misfits(placed: list[Pieces]) -> tuple[int, int]:
        wrong = sum(not _fits(text, mark, pieces) for mark, pieces in zip(marks, placed, strict=True))
        edges = [piece for pieces in placed for piece in pieces]
        ragged = sum(_cuts_a_word(text, start) + _cuts_a_word(text, end) for start, end in edges)
        padded = sum(text[start:end] != text[start:end].strip() for start, end in edges)
        return wrong, ragged + padded

    candidates = [[mark.pieces for mark in marks]]
    for convert in _other_counts(text):
        candidates.append([[(convert(start), convert(end)) for start, end in mark.pieces] for mark in marks])
    if marks and all(mark.quote for mark in marks) and misfits(candidates[0])[0]:  # a byte-order mark was counted
        candidates.append([[(start - 1, end - 1) for start, end in mark.pieces] for mark in marks])
    return min(candidates, key=misfits) if len(candidates) > 1 else candidates[0]


def _other_counts(text: str) -> Iterator[Callable[[int], int]]:
    """Functions from an offset, counted in another way, to code points."""
    has_wide = not text.isascii() and bool(_WIDE.search(text))
    has_crlf = "\r\n" in text
    for in_units, crlf_is_one in [(True, False), (False, True), (True, True)]:
        if (has_wide or not in_units) and (has_crlf or not crlf_is_one):
            yield _converter(text, in_units, crlf_is_one)


def _converter(text: str, in_units: bool, crlf_is_one: bool) -> Callable[[int], int]:
    counted = [0]
    for position, character in enumerate(text):
        is_free = crlf_is_one and character == "\r" and text.startswith("\n", position + 1)
        counted.append(counted[-1] + (0 if is_free else 2 if in_units and character > "\uffff" else 1))
    return lambda offset: bisect_left(counted, offset) if offset >= 0 else offset


def _shift(text: str, pieces: Pieces) -> int | None:
    """Without quotes, an edit shows as two or more last spans that all cut words, and that one shift makes whole."""
    ragged = list(takewhile(lambda piece: any(_cuts_a_word(text, edge) for edge in piece), sorted(pieces)[::-1]))
    if len(ragged) < 2:
        return None
    for shift in sorted(range(-80, 81), key=abs):
        if all(_is_whole_words(text, start + shift, end + shift) for start, end in ragged):
            return shift
    return None


def _is_whole_words(text: str, start: int, end: int) -> bool:
    if not 0 <= start < end <= len(text) or _cuts_a_word(text, start) or _cuts_a_word(text, end):
        return False
    return text[start].isalnum() and text[end - 1].isalnum()


def _fits(text: str, mark: Mark, pieces: Pieces) -> bool:
    if not all(0 <= start <= end <= len(text) for start, end in pieces):
        return False
    return mark.quote is None or _squashed(mark.quote) == _squashed("".join(text[start:end] for start, end in pieces))


def _squashed(words: str) -> str:
    return "".join(words.split()).replace("\\n", "").replace("\\r", "")  # Label Studio escapes line ends twice


def _cuts_a_word(text: str, offset: int) -> bool:
    pair = text[max(offset - 1, 0) : offset + 1]
    return 0 < offset < len(text) and pair.isalnum() and max(pair) < _UNSPACED


def _joined(text: str, pieces: Pieces) -> Pieces:
    joined: Pieces = []
    for start, end in sorted(pieces):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _misfit(document: SourceDocument, mark: Mark) -> str:
    start, end = mark.pieces[0][0], mark.pieces[-1][1]
    if mark.quote is None:
        return f"the span from {start} to {end} is not within the text's {len(document.text):,} characters; {_CHANGED}"
    there = quoted(document.text[max(start, 0) : max(end, 0)])
    text = f" in {document.file}" if mark.line else ""
    return f"{quoted(mark.quote)} does not stand at its offsets{text}, {start} to {end}, which hold {there}; {_CHANGED}"
