"""Word (.docx): the body's paragraphs, with tracked changes accepted, and without notes, comments or page headers."""

import re
from collections.abc import Iterator

from evalkit.corpora.account import Place
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.plain_text import whole_file
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.files.safe_xml import Element, parse_xml, tag_of
from evalkit.files.source import Source

NAME = "Word"

_BODY = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_TEXT = {"del", "moveFrom", "pPr", "rPr", "Fallback", "rt"}  # a Fallback repeats a text box for older programs


def recognises(file: InputFile) -> bool:
    return any(map(_BODY.fullmatch, file.member_names))


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    members = file.source.members()
    root = parse_xml(Source(file.name, members[next(filter(_BODY.fullmatch, members))].data))
    if next(root.iter("{*}footnoteReference", "{*}endnoteReference"), None) is not None:
        intake.account.problems.add("Footnotes and endnotes are not part of the text", Place(file.name))
    parts: list[str] = []
    _collect(root, parts)
    yield whole_file(file, intake, "".join(parts).strip())


def _collect(element: Element, parts: list[str]) -> None:
    for child in element:
        tag = tag_of(child)
        if tag == "t":
            parts.append(child.text or "")
        elif tag in _CHARACTERS:
            parts.append(_CHARACTERS[tag])
        elif tag not in _NOT_TEXT:
            if tag == "txbxContent":
                parts.append("\n")
            _collect(child, parts)
            if tag == "p":
                parts.append("\n")
