"""PAGE XML, as Transkribus, eScriptorium and OCR-D write it: a page's lines in reading order."""

import re
from collections.abc import Iterator

from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.plain_text import whole_file
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.files.safe_xml import Element

NAME = "PAGE XML"

_LAST = 10**9


def recognises(file: InputFile) -> bool:
    return file.root_tag == "PcGts"


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    """Regions that the reading order lacks come after the others, in the file's order."""
    ordered = [key for order in file.xml.iterfind("{*}Page/{*}ReadingOrder") for key in _ordered_ids(order)]
    ranks = {key: rank for rank, key in enumerate(ordered)}

    def rank(region: Element) -> int:
        keys = (one.get("id") for one in (region, *region.iterancestors()))
        return next((ranks[key] for key in keys if key in ranks), _LAST)

    regions = sorted(file.xml.iter("{*}TextRegion", "{*}TableCell"), key=rank)
    yield whole_file(file, intake, "\n".join(filter(None, map(_region_text, regions))))


def _ordered_ids(group: Element) -> Iterator[str]:
    for member in sorted(group, key=_index):
        if key := member.get("regionRef"):
            yield key
        yield from _ordered_ids(member)


def _index(element: Element) -> int:
    """Transkribus keeps a line's place in `custom`."""
    stated = re.search(r"readingOrder\s*\{\s*index:\s*(\d{1,9})", element.get("custom", ""))
    index = element.get("index", stated[1] if stated else "")
    return int(index) if re.fullmatch(r"\d{1,9}", index) else _LAST


def _region_text(region: Element) -> str:
    """A region's own text repeats that of its lines, or of the regions in it, where those have any."""
    lines = filter(None, map(_line_text, sorted(region.iterfind("{*}TextLine"), key=_index)))
    if text := "\n".join(lines):
        return text
    is_repeated = any(inner.text for inner in region.iterfind("{*}TextRegion//{*}Unicode"))
    return "" if is_repeated else _own_text(region)


def _line_text(line: Element) -> str:
    return _own_text(line) or " ".join(filter(None, map(_own_text, line.iterfind("{*}Word"))))


def _own_text(element: Element) -> str:
    """Of several readings, the one with the lowest index counts."""
    readings = element.findall("{*}TextEquiv")
    if not readings:
        return ""
    best = min(readings, key=_index) if len(readings) > 1 else readings[0]
    return str(best.findtext("{*}Unicode") or best.findtext("{*}PlainText") or "").strip()
