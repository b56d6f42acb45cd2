"""ALTO, as libraries, Transkribus and eScriptorium write it: a page's lines, with hyphenated words made whole."""

from collections.abc import Iterator

from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.plain_text import whole_file
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.files.safe_xml import Element, tag_of

NAME = "ALTO"


def recognises(file: InputFile) -> bool:
    return file.root_tag == "alto"


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    lines = list(file.xml.iter("{*}TextLine"))
    ordered = [key for one in file.xml.iterfind("{*}ReadingOrder//{*}ElementRef") for key in one.get("REF", "").split()]
    if ranks := {key: rank for rank, key in enumerate(ordered)}:
        lines.sort(key=lambda line: _rank(line, ranks))
    yield whole_file(file, intake, "\n".join(filter(None, _line_texts(lines))))


def _rank(line: Element, ranks: dict[str, int]) -> int:
    keys = (one.get("ID") for one in (line, *line.iterancestors()))
    return next((ranks[key] for key in keys if key in ranks), len(ranks))


def _line_texts(lines: list[Element]) -> Iterator[str]:
    is_given_whole = False  # whether the last word was a first half, and has been written with its second
    for line in lines:
        # Some programs write no SP at all. Where there are any, strings without one between them are one word.
        gap = "" if line.find("{*}SP") is not None else " "
        parts = []
        for child in line:
            tag, half = tag_of(child), child.get("SUBS_TYPE")
            if tag == "SP":
                parts.append(" ")
            elif tag == "HYP" and not is_given_whole:
                parts.append("-")
            elif tag == "String":
                whole = child.get("SUBS_CONTENT") if half == "HypPart1" else None
                if not (half == "HypPart2" and is_given_whole):
                    parts += [gap, whole or child.get("CONTENT", "")]
                is_given_whole = bool(whole)
        yield "".join(parts).strip()
