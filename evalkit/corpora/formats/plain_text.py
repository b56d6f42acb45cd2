"""A plain text, which is one document."""

from collections.abc import Iterator, Mapping

from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument

NAME = "text"


def recognises(file: InputFile) -> bool:
    return file.suffix == ".txt"


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    yield whole_file(file, intake, file.text())


def whole_file(file: InputFile, intake: Intake, text: str, others: Mapping[str, str] = {}) -> SourceDocument:
    """A file that is one document. Its path is its id."""
    intake.count()
    return SourceDocument(file.name, None, file.path, text, dict(others), {"id": file.path, "text": text, **others})
