"""Sentences and names by rule, in any language that has capitals."""

import re

_BREAK = re.compile(r"""(?<=[.!?…])["»”’)]*\s+(?=["«“‘(]*[^\Wa-zà-ÿ])|\s*\n\s*\n\s*""")
_ABBREVIATION = re.compile(
    r"\b(?:[^\W\d]|[Oo]n|[Dd]ott|[Ss]igg?|[Pp]rof|[Aa]vv|[Aa]rt|[Mm]ons|[Dd]r|Mrs?|MM|Mme|St|Esq|Capt|Col|Wm|inst)\.$"
)
_CAPITALISED = r"[A-ZÀ-ÖØ-Þ][^\W\d_]+"
_NAME = re.compile(rf"\b{_CAPITALISED}(?: (?:(?:d[aeiu]|del|della|van|von|der|of) )?{_CAPITALISED})*")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """A sentence ends at a blank line, or at a stop before a capital unless the stop closes a common abbreviation."""
    spans, start = [], len(text) - len(text.lstrip())
    for gap in _BREAK.finditer(text):
        end = gap.start() + len(gap[0].rstrip())
        if end > start and not _ABBREVIATION.search(text, max(start, end - 6), end):
            spans.append((start, end))
            start = gap.end()
    return [*spans, (start, len(text.rstrip()))] if text[start:].strip() else spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def names(sentence: str) -> list[str]:
    """Runs of capitalised words. One word that opens the sentence is not counted."""
    return [
        match[0] for match in _NAME.finditer(sentence) if " " in match[0] or re.search(r"\w", sentence[: match.start()])
    ]
