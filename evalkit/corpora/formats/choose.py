"""Which reader a file needs. Its content decides where it can, and then its name."""

from collections.abc import Iterator

from evalkit.corpora.formats import (
    alto,
    conll,
    foreign,
    hipe,
    json_lines,
    page_xml,
    parquet,
    plain_text,
    squad_json,
    table,
    tei,
    word,
    workbook,
)  # fmt: skip
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, Reader, SourceDocument
from evalkit.corpora.layout import Layout
from evalkit.errors import Fault, FileError

READERS: tuple[Reader[InputFile], ...] = (
    workbook, word, parquet, tei, page_xml, alto, squad_json, hipe, json_lines, conll,
)  # fmt: skip


class ForeignFormat(FileError):
    """A file in a format that is not read. `cause` is for the account of a folder that holds it."""

    cause = ""


def reader_for(file: InputFile, layout: Layout) -> Reader[InputFile] | None:
    """None where nothing tells. Raises ForeignFormat for a format that is known, and not read."""
    known = foreign.binary_format(file)
    if known is None:
        for reader in READERS:
            if reader.recognises(file):
                return reader
        known = foreign.other_format(file)
    if known is not None:
        what, fix = known
        error = ForeignFormat([Fault(file.name, None, f"this is {what}, which is not read; {fix}")])
        error.cause = f"{what}; {fix}"
        raise error
    if plain_text.recognises(file):
        return table if table.is_table_in_disguise(file, layout) else plain_text
    return table if table.recognises(file) else None


def read_with(reader: Reader[InputFile], file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    intake.account.formats[reader.NAME] += 1
    return reader.read(file, intake)
