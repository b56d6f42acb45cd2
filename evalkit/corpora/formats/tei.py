"""TEI: the reading text of the body, and the date of writing from the header."""

import re
from collections.abc import Collection, Iterator

from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.plain_text import whole_file
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.files.safe_xml import Element, tag_of

NAME = "TEI"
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
_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_BREAKS = re.compile(rf" ?{_BREAK}[ {_BREAK}]*")


_WRITTEN = (
    ".//{*}creation//{*}date", ".//{*}correspAction[@type='sent']//{*}date", ".//{*}origin//{*}origDate",
    ".//{*}origin//{*}date", ".//{*}origDate",
)  # fmt: skip


def recognises(file: InputFile) -> bool:
    return file.root_tag in ("TEI", "TEI.2", "teiCorpus")


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    """A document for each TEI element that has a text of its own."""
    roots = [root for root in file.xml.iter("{*}TEI", "{*}TEI.2") if root.find("{*}text") is not None] or [file.xml]
    for number, root in enumerate(roots, 1):
        text = "\n".join(body_text(part) for part in root.iterfind("{*}text"))
        header = root.find("{*}teiHeader")
        document = whole_file(file, intake, text, {} if header is None else _columns(header))
        if len(roots) > 1:
            key = f"{file.path}#{number}"
            document = document._replace(line=root.sourceline, id=key, columns=document.columns | {"id": key})
        yield document


def _columns(header: Element) -> dict[str, str]:
    """The date in `sourceDesc` is often that of a later print, so it gets a name that does not make it gold."""
    written = (_date(element) for path in _WRITTEN for element in header.iterfind(path))
    return {
        "title": _words(header.find(".//{*}titleStmt/{*}title")),
        "author": _words(header.find(".//{*}titleStmt/{*}author")),
        "date": next(filter(None, written), ""),
        "source_date": next(filter(None, map(_date, header.iterfind(".//{*}sourceDesc//{*}date"))), ""),
    }


def _date(element: Element) -> str:
    def first(*names: str) -> str:
        values = (element.get(name + ending) for name in names for ending in ("", "-iso"))
        return next(filter(None, values), "")

    if when := first("when", "value"):
        return when
    earliest, latest = first("notBefore", "from"), first("notAfter", "to")
    if earliest and latest:
        return f"{earliest} to {latest}"
    if earliest or latest:
        return f"after {earliest}" if earliest else f"before {latest}"
    return _words(element)


def _words(element: Element | None) -> str:
    return "" if element is None else " ".join(" ".join(element.itertext()).split())


def body_text(root: Element, leave_out: Collection[str] = NOT_TEXT) -> str:
    """The text of every `body`, without the elements that `leave_out` names, with a line for each block and `lb`.

    A `choice` gives its expansion, correction or regular form, and an `app` its lemma. `break="no"` joins a word.
    """
    parts: list[str] = []
    for body in root.iter("{*}body"):
        if next(body.iterancestors("{*}body"), None) is None:
            _collect(body, leave_out, parts)
            parts.append(_BREAK)
    text = _WHITE_SPACE.sub(" ", "".join(parts))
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
