"""Standard output and error, through which no control character in a user's file can command a terminal."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from evalkit.errors import printable

_PROGRESS = re.compile(r"\r|(\x1b\[A)+\Z")  # how a progress bar opens a write: back to its line, or up to it


class _Wrapped:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream


class _Text(_Wrapped):
    def write(self, text: str) -> int:
        move = _PROGRESS.match(text)
        start = move.end() if move else 0
        self._stream.write(text[:start] + printable(text[start:].replace("\r\n", "\n")))
        return len(text)

    @property
    def buffer(self) -> object:
        """Bytes are data, such as a run or a CSV table, and go to a file or a pipe as they are."""
        return _Bytes(self._stream) if self._stream.isatty() else self._stream.buffer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Bytes(_Wrapped):
    def write(self, data: bytes) -> int:
        self._stream.write(printable(data.decode(errors="backslashreplace")))
        return len(data)

    def flush(self) -> None:
        self._stream.flush()


@contextmanager
def plain_streams() -> Iterator[None]:
    """All that is printed in the block is UTF-8, with its control characters spelt out."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with redirect_stdout(_plain(sys.stdout)), redirect_stderr(_plain(sys.stderr)):
        yield


def _plain(stream: TextIO | None) -> TextIO | None:
    return None if stream is None else cast(TextIO, _Text(stream))  # None where the shell has closed it
