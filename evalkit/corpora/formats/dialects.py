"""Which tool wrote some records. A table, JSON, Parquet and a DataFrame may each hold any tool's."""

from collections.abc import Iterable, Iterator

from evalkit.corpora.formats import doccano, label_studio, prodigy, records, squad_flat, token_lists
from evalkit.corpora.formats.protocol import Intake, Reader, SourceDocument
from evalkit.corpora.formats.records import PlacedRecord, RecordStream

DIALECTS: tuple[Reader[RecordStream], ...] = (squad_flat, label_studio, prodigy, doccano, token_lists, records)


def read_records(placed: Iterable[PlacedRecord], intake: Intake) -> Iterator[SourceDocument]:
    stream = RecordStream(placed)
    dialect = next(dialect for dialect in DIALECTS if dialect.recognises(stream))
    if dialect.NAME:
        intake.account.formats[dialect.NAME] += 1
    return dialect.read(stream, intake)
