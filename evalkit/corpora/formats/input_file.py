"""A file of a user's corpus, which is read only as far as its reader needs."""

import io
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from evalkit.errors import FileError
from evalkit.files.safe_xml import Element, parse_xml, tag_of
from evalkit.files.source import MAX_LINE, MIB, Source, note_input, read_source

HEAD = 1 << 16  # bytes, from which a format is recognised

_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[A-Za-z][\w.:-]*[\s>/])")


class InputFile:
    """`path` is its place in its folder or archive, and `content` is given where it is no plain file on disk."""

    def __init__(self, name: str, path: str, encoding: str, content: Source | None = None) -> None:
        self.name = name
        self.path = path
        self.encoding = encoding
        self.suffix = PurePosixPath(path.lower().removesuffix(".gz")).suffix
        self._content = content

    @property
    def source(self) -> Source:
        if self._content is None:
            self._content = read_source(self.name)
        return self._content

    @cached_property
    def head(self) -> bytes:
        with self._open() as stream:
            return stream.read(HEAD)

    @cached_property
    def opening(self) -> str:
        """The head as text, however bad: for recognising a format, never for reading it."""
        try:
            return self.head.decode(self.encoding, "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            return self.text()  # names the cause

    @cached_property
    def member_names(self) -> list[str]:
        if not Source(self.name, self.head).is_zip:
            return []
        with self.source.archive() as archive:
            return archive.namelist()

    @cached_property
    def xml(self) -> Element:
        return parse_xml(self.source)

    @property
    def root_tag(self) -> str | None:
        """The name of the root element, if this is XML. A plain text may open with a tag such as <illegible>."""
        is_plain = self.suffix in (".txt", ".csv", ".tsv") and not self.opening.startswith("<?xml")
        return tag_of(self.xml) if self.suffix == ".xml" or (_XML.match(self.opening) and not is_plain) else None

    def text(self) -> str:
        return self.source.text(self.encoding)

    def lines(self) -> Iterator[str]:
        """The lines with their ends, one in memory at a time."""
        with io.TextIOWrapper(self._open(), self.encoding, newline="") as stream:
            number = 0
            try:
                while line := stream.readline(MAX_LINE + 1):
                    number += 1
                    if len(line) > MAX_LINE:
                        raise FileError.at(self.name, number, f"the line is over the limit of {MAX_LINE // MIB} MiB")
                    if "\0" in line:
                        fix = (
                            "remove it or, if the file is not UTF-8, name its encoding (such as utf-16) with --encoding"
                        )
                        raise FileError.at(self.name, number, f"the line holds a NUL character; {fix}")
                    yield line.removeprefix("\ufeff") or "\n"  # files that were joined have a mark each
            except UnicodeError:
                self.text()  # names the line and the fix
                raise FileError.at(self.name, number, f"these bytes are not {self.encoding} text") from None

    def _open(self) -> IO[bytes]:
        if self._content is not None:
            return io.BytesIO(self._content.data)
        note_input(self.name)
        try:
            return Path(self.name).open("rb")
        except OSError:
            return io.BytesIO(self.source.data)  # names the cause
