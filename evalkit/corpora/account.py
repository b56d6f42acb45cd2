"""The account of an import: what was seen, what was read, and what was left out and why."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from evalkit.notices import notify


class Place(NamedTuple):
    """`detail` is the value or the id in question."""

    file: str
    line: int | None = None
    detail: str = ""

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return f"{where} {self.detail}".rstrip()


@dataclass
class Causes:
    """Places by their cause. Beyond the first `KEPT` of a cause, they are only counted."""

    KEPT = 1000

    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[Place]] = field(default_factory=dict)

    def add(self, cause: str, place: Place) -> None:
        self.counts[cause] += 1
        if self.counts[cause] <= self.KEPT:
            self.places.setdefault(cause, []).append(place)

    def lines(self, heading: str, shown: int = 3) -> list[str]:
        lines = []
        for cause, count in self.counts.items():
            places = [str(place) for place in self.places[cause][:shown]] + (["..."] if count > shown else [])
            lines.append(f"{heading}{cause} ({count:,}): {', '.join(places)}")
        return lines

    def listed(self, heading: str = "") -> list[str]:
        """Each cause, and under it each place."""
        lines = []
        for cause, count in self.counts.items():
            lines.append(f"{heading}{cause} ({count:,})")
            lines += [f"  {place}" for place in self.places[cause]]
            lines += [f"  ... and {count - self.KEPT:,} more"] * (count > self.KEPT)
        return lines


@dataclass
class Account:
    """`seen` counts rows, records and texts. Each of them is either `read` or `left_out`.

    `unread` has whole files and sheets, and `problems` what was read, but not in full or not as it stood.
    """

    files: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    seen: int = 0
    read: int = 0
    left_out: Causes = field(default_factory=Causes)
    unread: Causes = field(default_factory=Causes)
    problems: Causes = field(default_factory=Causes)
    remarks: list[str] = field(default_factory=list)

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    def summary(self, name: str) -> str:
        files = f"{_counted(self.files, 'file')} and " if self.files else ""
        formats = f" ({', '.join(self.formats)})" if self.formats else ""
        return (
            f"{name}: {files}{_counted(self.seen, 'record')} seen; {_counted(self.read, 'document')} read{formats}, "
            f"{self.left_out.counts.total():,} left out."
        )

    def report(self, name: str) -> None:
        """Give the account as a notice, with the first places of each cause."""
        details = [
            *self.left_out.lines("Left out: "),
            *self.unread.lines("Not read: "),
            *self.problems.lines(""),
            *self.remarks,
        ]
        notify("\n  ".join([self.summary(name), *details]))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
