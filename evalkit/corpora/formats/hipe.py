"""The TSV of the HIPE shared tasks: named columns of tags, with each document's metadata in comments."""

import re
from collections.abc import Iterator
from itertools import groupby

from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.iob import TAG, Token, not_a_tag, tagged_text
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.errors import unknown
from evalkit.files.cells import Row, key_of

NAME = "HIPE"

_COMMENT = re.compile(r"#\s*(?:[\w-]+:)?(\w+)\s*=(.*)")
_NOT_METADATA = re.compile(r"applicable_columns|segment_iiif_link|sent_id|text|id")


def recognises(file: InputFile) -> bool:
    return bool(re.match(r"\s*TOKEN\t(?:\S+\t)*?NE-", file.opening))


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    """The tags are those of the first column, NE-COARSE-LIT. A document whose tags are masked has no gold."""
    rows = (Row(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(file.lines(), 1) if line.strip())
    header = [cell.strip() for cell in next(rows).cells]
    chosen = (intake.layout.tag_column or header[1]).upper()
    if chosen not in header:
        raise unknown("column of tags", chosen, header[1:])
    intake.roles["tags"] = chosen
    for metadata, body in _documents(rows, header):
        tokens = []
        for line, cells in body:
            named = dict(zip(header, cells, strict=False))
            tag = named.get(chosen, "").strip()
            if tag != "_" and not TAG.fullmatch(tag):
                intake.fault(file.name, line, not_a_tag(tag))
            else:
                tokens.append(Token(cells[0], tag, _after(named.get("MISC", ""))))
        number = intake.count()
        key = metadata.pop("document_id", "") or number
        text, spans = tagged_text(tokens)
        is_masked = all(token.tag == "_" for token in tokens)
        fields = {key_of(name): value for name, value in metadata.items()}
        columns = {"id": key, "text": text, **metadata}
        line = body[0].line if body else 1
        yield SourceDocument(file.name, line, key, text, fields, columns, None if is_masked else spans)


def _documents(rows: Iterator[Row], header: list[str]) -> Iterator[tuple[dict[str, str], list[Row]]]:
    """A run of comments that has a `document_id` opens a document."""
    metadata: dict[str, str] = {}
    body: list[Row] = []
    for is_comment, run in groupby(rows, _is_comment):
        if not is_comment:
            body += [row for row in run if row.cells != header]
            continue
        found = filter(None, (_COMMENT.match(row.cells[0]) for row in run))
        stated = {match[1]: match[2].strip() for match in found if not _NOT_METADATA.fullmatch(match[1])}
        if "document_id" in stated:
            if metadata or body:
                yield metadata, body
            metadata, body = stated, []
    if metadata or body:
        yield metadata, body


def _is_comment(row: Row) -> bool:
    """A token may be `#` too, but it has its tags."""
    return row.cells[0].startswith("#") and not any(cell == "_" or TAG.fullmatch(cell) for cell in row.cells[1:2])


def _after(flags: str) -> str:
    if "EndOfLine" in flags:
        return "\n"
    return "" if "NoSpaceAfter" in flags else " "
