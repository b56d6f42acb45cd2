"""Parquet, which needs the extra of that name."""

from collections.abc import Iterator

from evalkit.corpora.formats.dialects import read_records
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import PlacedRecord
from evalkit.errors import FileError
from evalkit.files.source import MAX_BYTES, MIB

NAME = "Parquet"


def recognises(file: InputFile) -> bool:
    return file.head.startswith(b"PAR1\x15")


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    return read_records(file_records(file), intake)


def file_records(file: InputFile) -> Iterator[PlacedRecord]:
    """A record's line is its row's number."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        fix = 'install the extra with `pip install ".[parquet]"` in the kit\'s folder, or save the table as CSV'
        raise FileError.at(file.name, None, f"reading Parquet needs pyarrow; {fix}") from None
    number = size = 0
    try:
        table = ParquetFile(pyarrow.BufferReader(file.source.data))
        columns = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        for batch in table.iter_batches(1024, columns=columns, use_threads=False):
            size += batch.nbytes
            if size > MAX_BYTES:
                raise FileError.at(file.name, None, f"it unpacks to over the limit of {MAX_BYTES // MIB} MiB; split it")
            for record in batch.to_pylist():
                number += 1
                decoded = {key: value.decode() for key, value in record.items() if isinstance(value, bytes)}
                yield PlacedRecord(file.name, number, record | decoded)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise FileError.at(file.name, None, f"the Parquet file is damaged, or holds no text ({error})") from None
