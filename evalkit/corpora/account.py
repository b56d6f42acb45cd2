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

    def lines(self, heading: str, shown: int) -> list[str]:
        lines = []
        for cause, count in self.counts.items():
            places = [str(place) for place in self.places[cause][:shown]] + (["..."] if count > shown else [])
            lines.append(f"{heading}{cause} ({count:,}): {', '.join(places)}")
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

    def lines(self, name: str, shown: int = 3) -> list[str]:
        """The account in words, with the first `shown` places of each cause."""
        files = f"{_counted(self.files, 'file')}, " if self.files else ""
        summary = (
            f"{name}: {files}{_counted(self.seen, 'record')} seen; {_counted(self.read, 'document')} read "
            f"({', '.join(self.formats)}), {self.left_out.counts.total():,} left out."
        )
        details = [
            *self.left_out.lines("Left out: ", shown),
            *self.unread.lines("Not read: ", shown),
            *self.problems.lines("", shown),
            *self.remarks,
        ]
        return [summary, *(f"  {line}" for line in details)]

    def report(self, name: str) -> None:
        notify("\n".join(self.lines(name)))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
