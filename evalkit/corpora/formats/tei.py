"""TEI: the reading text of a body."""

import re
from collections.abc import Collection

from evalkit.corpora.formats.safe_xml import Element, tag_of

NOT_TEXT = frozenset({"note", "del", "fw", "figDesc", "desc", "metamark", "surplus"})

_BLOCKS = frozenset({
    "ab", "addrLine", "argument", "byline", "closer", "dateline", "div", "epigraph", "figure", "head", "item", "l",
    "lg", "list", "opener", "p", "postscript", "row", "signed", "sp", "speaker", "table", "trailer", "u",
})  # fmt: skip
_SPACES = frozenset({"space", "gap", "cell"})
_PREFERRED = {"choice": ("expan", "corr", "reg"), "app": ("lem", "rdg")}

# XML cannot hold these two characters, so they can mark places in its text.
_BREAK, _JOIN = "\x01", "\x02"
_JOINED = re.compile(rf"[-¬⸗\xad]?[ {_BREAK}]?{_JOIN}[ {_JOIN}]*")
_BREAKS = re.compile(rf" ?{_BREAK}[ {_BREAK}]*")


def body_text(root: Element, leave_out: Collection[str] = NOT_TEXT) -> str:
    """The text of every `body`, without the elements that `leave_out` names, with a line for each block and `lb`.

    A `choice` gives its expansion, correction or regular form, and an `app` its lemma. `break="no"` joins a word.
    """
    parts: list[str] = []
    for body in root.iter("{*}body"):
        if next(body.iterancestors("{*}body"), None) is None:
            _collect(body, leave_out, parts)
            parts.append(_BREAK)
    text = re.sub(r"[ \t\r\n]+", " ", "".join(parts))
    if _JOIN in text:
        text = _JOINED.sub("", text)
    return _BREAKS.sub("\n", text).strip()


def _collect(element: Element, leave_out: Collection[str], parts: list[str]) -> None:
    tag = tag_of(element)
    edge = _edge(element, tag)
    if tag in leave_out:
        parts.append(edge)
        return
    if tag in ("lb", "pb", "cb"):
        breaks = element.get("break", "yes" if tag == "lb" else "maybe")
        parts.append({"no": _JOIN, "yes": _BREAK}.get(breaks, ""))
        return
    if tag in _PREFERRED:
        if (reading := _reading(element, _PREFERRED[tag])) is not None:
            _collect(reading, leave_out, parts)
        return
    parts.append(edge + (element.text or ""))
    for child in element:
        _collect(child, leave_out, parts)
        parts.append(child.tail or "")
    parts.append(edge)


def _edge(element: Element, tag: str) -> str:
    """What parts an element from its neighbours. The segments of a letterhead stand apart; others may be in a word."""
    if tag in _BLOCKS:
        return _BREAK
    is_letterhead = tag == "seg" and next(element.iterancestors("{*}opener", "{*}closer"), None) is not None
    return " " if tag in _SPACES or is_letterhead else ""


def _reading(alternatives: Element, preferred: tuple[str, ...]) -> Element | None:
    for tag in preferred:
        for child in alternatives:
            if tag_of(child) == tag:
                return child
    return next(iter(alternatives), None)
