"""The errors that the library raises. Each message says what is wrong, where, and what to do."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class EvalkitError(Exception):
    """Base of every error that a user can mend."""


class UsageError(EvalkitError):
    """A wrong call: an unknown name, or options that do not go together."""


class DataError(EvalkitError):
    """A corpus cannot be had, or is not what its definition says."""


class ModelError(EvalkitError):
    """A model is missing, does not fit in memory, or needs an extra that is not installed."""


class Fault(NamedTuple):
    """One thing wrong in a file. `line` is None for a fault of the whole file."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return printable(f"{place}: {self.message}")


class FileError(EvalkitError):
    """A bad file. `faults` lists everything found in it; the message shows the first few."""

    SHOWN = 20

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = list(faults)

    @classmethod
    def at(cls, file: object, line: int | None, message: str) -> "FileError":
        return cls([Fault(str(file), line, message)])

    def __str__(self) -> str:
        lines = [str(fault) for fault in self.faults[: self.SHOWN]]
        if len(self.faults) > self.SHOWN:
            lines.append(f"... and {len(self.faults) - self.SHOWN:,} more")
        return "\n".join(lines)


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a mistyped name, with the nearest known one."""
    from difflib import get_close_matches

    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    guess = f' Did you mean "{close[0]}"?' if close else ""
    return UsageError(f"There is no {kind} {quoted(name)}.{guess} Choose from: {', '.join(names) or 'none'}.")


def printable(text: str) -> str:
    """Text with each control character that a terminal would obey spelt out, as JSON spells it."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def quoted(value: object) -> str:
    """A user's value as it would stand in JSON, cut short and free of control characters."""
    import json

    text = printable(json.dumps(value, ensure_ascii=False, default=str))
    text = text.encode(errors="backslashreplace").decode()  # a lone surrogate cannot be printed
    return text if len(text) <= 70 else f"{text[:66]}...{text[-1]}"


def some(values: Sequence[object], shown: int = 3) -> str:
    """The first few of a list of values, for a message."""
    return ", ".join(map(quoted, values[:shown])) + (", ..." if len(values) > shown else "")
