"""A folder or a zip, in which every file is either read or accounted for."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from evalkit.corpora.account import Place
from evalkit.corpora.formats import brat, plain_text
from evalkit.corpora.formats.choose import ForeignFormat, read_with, reader_for
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.errors import FileError
from evalkit.notices import progress

FolderFiles = dict[str, Callable[[], InputFile]]  # by their paths; each is opened in its turn, and then let go

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".json")
_ABOUT = re.compile(r"(?i)(read[-_ ]?me([-_ ].*)?|licen[cs]e|copying|lisez[-_]?moi|leesmij|liesmich)(\.\w+)?")


def read_folder(files: FolderFiles, intake: Intake, find_labels: bool) -> tuple[list[SourceDocument], InputFile | None]:
    """The documents and, with `find_labels`, the one table among their files. Without texts, the tables are read."""
    paths = list(_wanted(files, intake))
    tables = [path for path in paths if path.lower().removesuffix(".gz").endswith(_TABLES)]
    documents = _read_all(sorted(set(paths) - set(tables)), files, intake)
    if not documents:
        return _read_all(tables, files, intake), None
    if find_labels and len(tables) == 1:
        return documents, files[tables[0]]()
    for path in tables:
        cause = "a table beside the texts; if it holds their labels, name it with --labels"
        intake.account.unread.add(cause, Place(files[path]().name))
    return documents, None


def _wanted(files: FolderFiles, intake: Intake) -> Iterator[str]:
    texts = {path[:-4] for path in files if path.lower().endswith(".txt")}
    for path in files:
        place = PurePosixPath(path)
        if path.endswith(".ann") and path[:-4] in texts:
            continue
        if _ABOUT.fullmatch(place.name) and f"{path[:-4]}.ann" not in files:
            intake.account.unread.add("about the folder, and no document", Place(files[path]().name))
        elif place.parent.name in ("alto", "txt") and str(place.parent.parent / "page" / f"{place.stem}.xml") in files:
            intake.account.unread.add("the same page is read from PAGE XML", Place(files[path]().name))
        else:
            yield path


def _read_all(paths: list[str], files: FolderFiles, intake: Intake) -> list[SourceDocument]:
    is_brat = any(path.endswith(".ann") for path in files)
    documents: list[SourceDocument] = []
    for path in progress(paths, "Reading", unit=" files", delay=0.5):
        file = files[path]()
        intake.number = 0
        intake.id_prefix = f"{path.removesuffix(file.suffix)}-" if len(paths) > 1 else ""
        try:
            if is_brat and file.suffix == ".txt":
                documents.append(_brat_document(file, files, intake))
            else:
                documents += _file_documents(file, intake, is_one_of_several=len(paths) > 1)
        except ForeignFormat as error:
            intake.account.unread.add(error.cause, Place(file.name))
        except FileError as error:
            intake.faults += error.faults
    return documents


def _brat_document(file: InputFile, files: FolderFiles, intake: Intake) -> SourceDocument:
    key = file.path[:-4]
    intake.account.formats[brat.NAME] += 1
    document = next(plain_text.read(file, intake))
    document = document._replace(id=key, columns=document.columns | {"id": key})
    return brat.with_annotations(document, files[f"{key}.ann"](), intake) if f"{key}.ann" in files else document


def _file_documents(file: InputFile, intake: Intake, is_one_of_several: bool) -> Iterator[SourceDocument]:
    """Where each file holds many documents, as train.csv and test.csv do, a column says which file one came from."""
    reader = reader_for(file, intake.layout)
    if reader is None:
        intake.account.unread.add("no format that is read", Place(file.name))
        return
    for document in read_with(reader, file, intake):
        if is_one_of_several and not document.id.startswith(file.path) and "source_file" not in document.fields:
            document.fields["source_file"] = document.columns["source_file"] = PurePosixPath(file.path).stem
        yield document
