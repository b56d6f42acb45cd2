"""From what a user names (a file, a folder, an archive, records in memory) to its documents."""

import os
import posixpath
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from evalkit.corpora.formats import table
from evalkit.corpora.formats.choose import read_with, reader_for
from evalkit.corpora.formats.dialects import read_records
from evalkit.corpora.formats.folder import FolderFiles, read_folder
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.label_table import with_labels
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import PlacedRecord
from evalkit.files.records import InMemory, memory_records
from evalkit.files.source import PathLike, Source, folder_files, read_source
from evalkit.tasks.submission import plain_value


def source_documents(source: PathLike | InMemory, intake: Intake, find_labels: bool) -> Iterable[SourceDocument]:
    labels = None if intake.layout.labels is None else _label_file(intake.layout.labels, intake)
    if isinstance(source, str | os.PathLike):
        documents, found = _stored_documents(os.fspath(source), intake, find_labels and labels is None)
        labels = labels or found
    else:
        intake.account.formats["records"] += 1
        records = memory_records(source, "text")
        placed = (PlacedRecord("<records>", n, {str(key): plain_value(one[key]) for key in one}) for n, one in records)
        documents = read_records(placed, intake)
    return with_labels(documents, labels, intake) if labels else documents


def _stored_documents(
    name: str, intake: Intake, find_labels: bool
) -> tuple[Iterable[SourceDocument], InputFile | None]:
    if Path(name).is_dir():
        files = _folder_files(Path(name), intake)
    else:
        file = _file(name, Path(name).name, intake.layout.encoding)
        reader = reader_for(file, intake.layout)
        if reader is not None or not Source(name, file.head).is_zip:
            intake.account.files += 1
            return read_with(reader or table, file, intake), None
        files = _members(file)
        if len(files) == 1:
            intake.account.files += 1
            file = next(iter(files.values()))()
            return read_with(reader_for(file, intake.layout) or table, file, intake), None
    intake.account.files += len(files)
    return read_folder(files, intake, find_labels)


def _file(name: str, path: str, encoding: str) -> InputFile:
    """Standard input and a pipe can be read only once, so they are kept."""
    if name == "-" or name.endswith(".gz") or not Path(name).is_file():
        content = read_source(name).gunzipped()
        return InputFile(content.name, path, encoding, content)
    file = InputFile(name, path, encoding)
    return InputFile(name, path, encoding, file.source.gunzipped()) if file.head.startswith(b"\x1f\x8b") else file


def _label_file(path: PathLike, intake: Intake) -> InputFile:
    intake.account.files += 1
    file = _file(os.fspath(path), Path(path).name, intake.layout.encoding)
    if file.member_names and reader_for(file, intake.layout) is None:
        content = file.source.unpacked()
        return InputFile(content.name, content.name, file.encoding, content)
    return file


def _folder_files(folder: Path, intake: Intake) -> FolderFiles:
    labels = Path(intake.layout.labels or "")
    files: FolderFiles = {}
    for file in folder_files(folder):
        if not (file.name == labels.name and file.samefile(labels)):
            path = file.relative_to(folder).as_posix()
            files[path] = partial(_file, str(file), path, intake.layout.encoding)
    return files


def _members(archive: InputFile) -> FolderFiles:
    """Paths are from the deepest folder that holds them all."""
    members = dict(sorted(archive.source.members().items()))
    top = posixpath.commonpath([posixpath.dirname(name).lstrip("/") for name in members] or [""])
    files: FolderFiles = {}
    for name, member in members.items():
        path = name.removeprefix(f"{top}/")
        files[path] = partial(InputFile, member.name, path, archive.encoding, member)
    return files
