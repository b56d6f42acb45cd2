"""The TSV of the HIPE shared tasks: named columns of tags, with each document's metadata in comments."""

import re
from collections.abc import Iterator
from itertools import groupby

from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.iob import TAG, Token, not_a_tag, tagged_text
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.errors import FileError, some
from evalkit.files.cells import Row, key_of
from evalkit.files.tables import HEADER_WITHIN

NAME = "HIPE"

_COMMENT = re.compile(r"#\s*(?:[\w-]+:)?(\w+)\s*=(.*)")
_NOT_METADATA = re.compile(r"applicable_columns|segment_iiif_link|sent_id|text|id")


def recognises(file: InputFile) -> bool:
    lines = file.opening[:4000].splitlines()[:HEADER_WITHIN]
    return any(_is_header(line.split("\t")) and '"' not in line for line in lines)


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    """The tags are those of NE-COARSE-LIT. A document whose tags are masked has no gold."""
    rows = (Row(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(file.lines(), 1) if line.strip())
    titles = next((row.cells for row in rows if _is_header(row.cells)), [])
    header = list(map(key_of, titles))
    chosen = key_of(intake.layout.tag_column or "NE-COARSE-LIT")
    if chosen not in header:
        cause = f"it has no column {intake.layout.tag_column or 'NE-COARSE-LIT'}, only {some(titles, 10)}"
        raise FileError.at(file.name, None, f"{cause}; name one with --tag-column")
    for metadata, body in _documents(row for row in rows if row.cells != titles):
        tokens = []
        for line, cells in body:
            named = dict(zip(header, cells, strict=False))
            tag = named.get(chosen, "").strip()
            if tag != "_" and not TAG.fullmatch(tag):
                intake.fault(file.name, line, not_a_tag(tag))
            else:
                tokens.append(Token(named.get("token", ""), tag, _after(key_of(named.get("misc", "")))))
        number = intake.count()
        key = metadata.pop("document_id", "") or number
        text, spans = tagged_text(tokens)
        is_masked = all(token.tag == "_" for token in tokens)
        fields = {key_of(name): value for name, value in metadata.items()}
        columns = {"id": key, "text": text, **metadata}
        line = body[0].line if body else 1
        yield SourceDocument(file.name, line, key, text, fields, columns, None if is_masked else spans)


def _is_header(cells: list[str]) -> bool:
    keys = [key_of(cell) for cell in cells if len(cell) < 40]
    return "token" in keys and any(key.startswith(("ne_coarse", "ne_fine")) for key in keys)


def _documents(rows: Iterator[Row]) -> Iterator[tuple[dict[str, str], list[Row]]]:
    """A run of comments that has a `document_id` opens a document."""
    metadata: dict[str, str] = {}
    body: list[Row] = []
    for is_comment, run in groupby(rows, _is_comment):
        if not is_comment:
            body += run
            continue
        found = filter(None, (_COMMENT.match("".join(row.cells)) for row in run))
        stated = {match[1]: match[2].strip() for match in found if not _NOT_METADATA.fullmatch(match[1])}
        if "document_id" in stated:
            if metadata or body:
                yield metadata, body
            metadata, body = stated, []
    if metadata or body:
        yield metadata, body


def _is_comment(row: Row) -> bool:
    """A token may be `#` too, but it has its tags."""
    is_tagged = any(cell == "_" or TAG.fullmatch(cell) for cell in row.cells[:2])
    return not is_tagged and "".join(row.cells).startswith("#")


def _after(flags: str) -> str:
    if "endofline" in flags:
        return "\n"
    return "" if "nospaceafter" in flags else " "
