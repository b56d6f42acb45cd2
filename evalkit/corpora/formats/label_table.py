"""A table of ids and labels, joined to texts that come without."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from evalkit.corpora.formats import json_lines, parquet, workbook
from evalkit.corpora.formats.choose import reader_for
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import PlacedRecord, no_column, shown
from evalkit.corpora.formats.table import delimited_table, has_column, table_records
from evalkit.errors import FileError, quoted
from evalkit.files.cells import key_of
from evalkit.files.tables import Table

_SUFFIXES = (".txt", ".xml", ".docx", ".jpg", ".jpeg", ".png", ".tif", ".tiff")


def with_labels(documents: Iterable[SourceDocument], file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    """Join by id. The table may leave out the files' folder and their suffix."""
    rows = _by_id(file, intake)
    for document in documents:
        stem = _stem(document.id)
        row = rows.pop(stem, None) or rows.pop(PurePosixPath(stem).name, None)
        if row is None:
            intake.fault(file.name, None, f"it has no row for {quoted(document.id)}")
        else:
            yield _joined(document, row)
    for key, row in rows.items():
        unread = [
            f" ({place.file} is not read: {cause})"
            for cause, places in intake.account.unread.places.items()
            for place in (places if len(intake.faults) < FileError.SHOWN else ())
            if PurePosixPath(place.file).stem == PurePosixPath(key).stem
        ]
        intake.fault(row.file, row.line, f"there is no text for {quoted(key)}{''.join(unread[:1])}")


def _stem(key: str) -> str:
    from unicodedata import normalize

    key = normalize("NFC", key).replace("\\", "/")  # macOS decomposes the accents in files' names
    return key.rpartition(".")[0] if key.lower().endswith(_SUFFIXES) else key


def _joined(document: SourceDocument, row: PlacedRecord) -> SourceDocument:
    fields, columns = dict(document.fields), dict(document.columns)
    own_id = shown(row.record.pop("exported_id", "")) or document.id  # the kit's export for brat renames some
    if "id" in columns:
        columns["id"] = own_id
    if fields.get("date") and "date" in map(key_of, row.record):  # the file has its own, which must agree
        fields["document_date"] = columns["document_date"] = shown(fields["date"])
    for header, value in row.record.items():
        key = key_of(header)
        if key not in ("", "id", "text") and not key.startswith("unnamed_"):
            columns = {name: cell for name, cell in columns.items() if name == header or key_of(name) != key}
            fields[key] = value
            columns[header] = shown(value)
    return document._replace(file=row.file, line=row.line, id=own_id, fields=fields, columns=columns)


def _by_id(file: InputFile, intake: Intake) -> dict[str, PlacedRecord]:
    rows: dict[str, PlacedRecord] = {}
    for row in _records(file, intake):
        headers = {key_of(header): header for header in row.record}
        header = next((headers[name] for name in intake.layout.names("id") if name in headers), None)
        if header is None:
            cause = no_column("id", intake.layout, row.record) if intake.layout.id_column else 'it has no "id"'
            raise FileError.at(row.file, row.line, f"as a table of labels, {cause}")
        key = _stem(shown(row.record.pop(header)).strip())
        if earlier := rows.get(key):
            cause = f"{quoted(key)} stands twice, on lines {earlier.line} and {row.line}; keep one"
            intake.fault(row.file, row.line, cause)
        rows[key] = row
    return rows


def _records(file: InputFile, intake: Intake) -> Iterator[PlacedRecord]:
    reader: object = reader_for(file, intake.layout)
    is_header = has_column("id", intake.layout)
    if reader is json_lines:
        yield from json_lines.file_records(file, intake, "year")
    elif reader is parquet:
        yield from parquet.file_records(file)
    elif reader is workbook:
        for table in workbook.sheet_tables(file, intake, is_header, intake.layout.sheet):
            yield from _table_records(table, intake)
    else:
        yield from _table_records(delimited_table(file, intake, is_header), intake)


def _table_records(table: Table, intake: Intake) -> Iterator[PlacedRecord]:
    """Without a header, the first column has the ids, and the second the dates."""
    if table.header is not None:
        return table_records(table, table.header, intake)
    header = [intake.layout.names("id")[0], intake.layout.names("year")[0]]
    rows = (row for row in table.rows if len(row.cells) > 1)
    return (PlacedRecord(table.name, line, dict(zip(header, cells, strict=False))) for line, cells in rows)
