"""From a path to bytes and text: standard input, gzip, zip, and the limits on their sizes."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, NamedTuple

from evalkit.errors import FileError, UsageError, some

if TYPE_CHECKING:
    from zipfile import ZipFile

PathLike = str | os.PathLike[str]

MIB = 1 << 20
MAX_BYTES = 512 * MIB  # a file, and all that an archive unpacks to
MAX_LINE = 32 * MIB  # a line of JSON Lines or of a table
MAX_LINES = 2_000_000  # of a run; each costs up to a kilobyte of memory, however short it is
MAX_VALUES = 16_000_000  # of a run, counted by the separators between them
MAX_MEMBERS = 200_000
RECORD_SUFFIX = ".meta.json"  # of the file beside a run that says how it was made

_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


class Source(NamedTuple):
    """A file's content, with the name that messages call it by."""

    name: str
    data: bytes

    def text(self, encoding: str = "utf-8") -> str:
        try:
            text = self.data.decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise UsageError(f'"{encoding}" is not an encoding; try utf-8, cp1252 or utf-16.') from None
        except UnicodeError as error:
            raise self._not_text(encoding, self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1) from None
        if "\0" in text:
            raise self._not_text(encoding, text.count("\n", 0, text.index("\0")) + 1)
        return text

    def _not_text(self, encoding: str, line: int) -> FileError:
        fix = "save it as UTF-8, or name its encoding with --encoding (cp1252 and utf-16 are usual on Windows)"
        return FileError.at(self.name, line, f"these bytes are not {encoding.upper()} text; {fix}")

    @property
    def is_zip(self) -> bool:
        return self.data.startswith((b"PK\x03\x04", b"PK\x05\x06"))

    @property
    def is_workbook(self) -> bool:
        if not self.is_zip:
            return False
        with self.archive() as archive:
            return "xl/workbook.xml" in archive.namelist()

    @contextmanager
    def archive(self) -> Iterator["ZipFile"]:
        """The content as a zip within the limits. Members are only ever read into memory, never extracted."""
        import lzma
        import zipfile
        import zlib

        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                entries = archive.infolist()
                if len(entries) > MAX_MEMBERS:
                    raise FileError.at(self.name, None, f"the archive is over the limit of {MAX_MEMBERS:,} files")
                if sum(entry.file_size for entry in entries) > MAX_BYTES:
                    raise _too_large(self.name, "what the archive unpacks to")
                yield archive
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
            raise FileError.at(self.name, None, f"the zip is damaged or encrypted ({error}); make it again") from None

    def members(self) -> dict[str, "Source"]:
        """The files of a zip by their paths, without those that operating systems leave behind."""
        members = {}
        with self.archive() as archive:
            for entry in archive.infolist():
                if not entry.is_dir() and not is_litter(entry.filename):
                    with archive.open(entry) as stream:  # a bounded read: the stated size may be a lie
                        members[entry.filename] = Source(f"{self.name}/{entry.filename}", stream.read(entry.file_size))
        return members

    def gunzipped(self) -> "Source":
        if not self.data.startswith(b"\x1f\x8b"):
            return self
        import gzip
        import zlib

        try:
            with gzip.GzipFile(fileobj=io.BytesIO(self.data)) as stream:
                return Source(self.name, _read_within_limit(stream, self.name, "what the archive unpacks to"))
        except (OSError, EOFError, zlib.error) as error:
            raise FileError.at(self.name, None, f"the gzip is damaged or cut off ({error}); make it again") from None

    def unpacked(self) -> "Source":
        """The one file inside a gzip or a zip, or this file itself."""
        source = self.gunzipped()
        if not source.is_zip or source.is_workbook:
            return source
        members = {path: member for path, member in source.members().items() if not path.endswith(RECORD_SUFFIX)}
        if len(members) != 1:
            listed = f" ({some(list(members))})" if members else ""
            raise FileError.at(self.name, None, f"the zip holds {len(members)} files{listed}; it must hold one run")
        return next(iter(members.values())).gunzipped()

    def check_counts(self) -> None:
        """The limits on a run, before it is parsed: a small archive can hold more tiny lines than memory can."""
        if len(self.data) <= MAX_LINES or self.is_zip:
            return
        fix = "split it, or leave out its indentation if it is JSON"
        if max(self.data.count(b"\n"), self.data.count(b"\r")) > MAX_LINES:
            raise FileError.at(self.name, None, f"the file is over the limit of {MAX_LINES:,} lines; {fix}")
        if len(self.data) > MAX_VALUES and sum(map(self.data.count, (b",", b";", b"\t"))) > MAX_VALUES:
            raise FileError.at(self.name, None, f"the file is over the limit of {MAX_VALUES:,} values; split it")


def read_source(path: PathLike) -> Source:
    """A file as it is on disk; `-` is standard input."""
    name = os.fspath(path)
    if name == "-":
        return Source("<stdin>", _read_within_limit(sys.stdin.buffer, "<stdin>", "the input"))
    note_input(name)
    try:
        if Path(name).stat().st_size > MAX_BYTES:
            raise _too_large(name, "the file")
        with Path(name).open("rb") as stream:
            return Source(name, _read_within_limit(stream, name, "the file"))
    except OSError as error:
        raise FileError.at(name, None, f"cannot be read: {(error.strerror or str(error)).lower()}") from None


@contextmanager
def noting_inputs() -> Iterator[None]:
    """Note every file that is read in the block, which is one command, so that none of them is written over."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: PathLike) -> None:
    """`read_source` calls this, and so must a reader that opens a user's file in another way."""
    if (inputs := _inputs.get()) is not None:
        inputs.add(Path(path).absolute())


def noted_inputs() -> set[Path]:
    return _inputs.get() or set()


def folder_files(folder: Path, pattern: str = "**/*") -> list[Path]:
    """The files in a folder, in name order, without those that operating systems leave behind."""
    return sorted(p for p in folder.glob(pattern) if p.is_file() and not is_litter(p.relative_to(folder).as_posix()))


def is_litter(path: str) -> bool:
    parts = [part for part in PurePosixPath(path).parts if part != ".."]
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db", "desktop.ini") for part in parts)


def check_lines(name: str, lines: list[str]) -> None:
    if max(map(len, lines), default=0) > MAX_LINE:
        number = next(number for number, line in enumerate(lines, 1) if len(line) > MAX_LINE)
        raise FileError.at(name, number, f"the line is over the limit of {MAX_LINE // MIB} MiB")


def _read_within_limit(stream: IO[bytes] | io.BufferedIOBase, name: str, what: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(4 * MIB):
        if content.tell() + len(chunk) > MAX_BYTES:
            raise _too_large(name, what)
        content.write(chunk)
    return content.getvalue()


def _too_large(name: str, what: str) -> FileError:
    return FileError.at(name, None, f"{what} is over the limit of {MAX_BYTES // MIB} MiB; split it")
