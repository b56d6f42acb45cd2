"""The corrections that make version 2 of the adverts. A model wrote the rules: their changes are model-labelled."""

import re

from msgspec.structs import replace

from evalkit.corpora.align import Aligner
from evalkit.corpora.readers.errata import place_of, span_at, substituted
from evalkit.tasks.document import Document, Span

WITH_ANOTHERS_RECORD = {"RAS_107"}

_LINE_BREAK = r"(?i)\s*(?:</?br ?/?>\s*)+"
_ABBREVIATION = re.compile(r"[A-Za-z][\w'’]*[.:,]? ?$")
_OTHER_PEOPLE = ("owner", "former_owner", "name_of_contact")

# Words by which an advert gives a value. Where the catalogue's field is empty all the same, "no answer" is not safe.
_CUES = {
    "also_known_as": r"\balias\b|calls (?:him|her)self|sometimes (?:called|goes by)",
    "former_owner": r"formerly (?:belonged|the property|owned)|(?:purchased|bought)(?: him| her| them)? (?:of|from)",
    "destination": r"(?:lurking|harbou?red) (?:about|in|near)|(?:aim|make|making) for"
    r"|(?:attempt|endeavou?r|try) to (?:get|go) to",
    "owner_address": r"subscriber,? (?:living|residing) (?:in|near|on)",
}


def corrected(advert: Document) -> Document:
    advert = substituted(advert, _LINE_BREAK, lambda tag: "\n")
    if advert.id in WITH_ANOTHERS_RECORD:
        return replace(advert, answers={})
    answers = {}
    for attribute, spans in (advert.answers or {}).items():
        is_doubtful = not spans and attribute in _CUES and re.search(_CUES[attribute], advert.text, re.IGNORECASE)
        if not is_doubtful:
            answers[attribute] = tuple(_with_abbreviation(advert.text, span) for span in spans)
    if "given_name" in answers:
        others = [place_of(span) for attribute in _OTHER_PEOPLE for span in answers.get(attribute, ())]
        answers["given_name"] = tuple(_first_mention(advert.text, name, others) for name in answers["given_name"])
    return replace(advert, answers=answers)


def _with_abbreviation(text: str, span: Span) -> Span:
    """A span that begins with an editor's expansion takes in the printed word that it expands."""
    start, end = place_of(span)
    abbreviation = _ABBREVIATION.search(text, 0, start) if span.text.startswith("[") else None
    return span_at(text, abbreviation.start(), end) if abbreviation else span


def _first_mention(text: str, name: Span, others: list[tuple[int, int]]) -> Span:
    """The name where it first stands with a capital, and is no part of another person's name."""
    for start, end in Aligner(text).occurrences(name.text):
        is_anothers = any(first <= start < last for first, last in others)
        if text[start].isupper() and not is_anothers:
            return name if start == name.start else span_at(text, start, end)
    return name
