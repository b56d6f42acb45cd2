"""From tokens and their tags to a text and its spans, in any of IOB1, IOB2, BIOES and BILOU."""

import re
from typing import NamedTuple

from evalkit.corpora.formats.marks import trimmed
from evalkit.errors import quoted
from evalkit.files.cells import key_of
from evalkit.tasks.document import Span

TAG = re.compile(r"O|[BIESLU][-_][^\W\d][^,|]*")


class Token(NamedTuple):
    text: str
    tag: str
    after: str = " "


def tagged_text(tokens: list[Token]) -> tuple[str, dict[str, list[Span]]]:
    entities: list[tuple[str, int, int]] = []
    open_label = None
    start = 0
    for token in tokens:
        end = start + len(token.text)
        prefix, label = token.tag[0], token.tag[2:]
        if prefix in "IEL" and label == open_label:
            entities[-1] = (label, entities[-1][1], end)
        elif label:
            entities.append((label, start, end))
        open_label = label if prefix in "BI" else None
        start = end + len(token.after)
    text = "".join(token.text + token.after for token in tokens).rstrip()
    spans: dict[str, list[Span]] = {}
    for label, start, end in entities:
        if span := trimmed(text, start, min(end, len(text))):
            spans.setdefault(key_of(label) or "label", []).append(span)
    return text, spans


def not_a_tag(cell: str) -> str:
    return f"{quoted(cell)} is not a tag such as O, B-PER or I-PER; give each token one line, with all its columns"
