"""The labels of a dating task: years, slices of several years, or named periods."""

import re
from dataclasses import dataclass
from functools import cached_property

from evalkit.errors import quoted

YEAR_MARGIN = 1000  # a year may be wrong, but one this far outside the task is not meant as a year

_YEAR = re.compile(r"(-?\d{1,4})(?:[.,]0*)?|(\d{4})[-/.]\d\d?(?:[-/.]\d\d?(?:[T ].*)?)|(\d{4})-(?:0\d|1[0-2])")
_DAY_FIRST = re.compile(r"\d\d?[-/.]\d\d?[-/.](\d{4})(?: .*)?|(?:\d\d?[ -])?[^\W\d]{3,}\.?[ -](?:\d\d?,? )?(\d{4})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RANGE = re.compile(r"(\d{3,4})[-/](\d{3,4})")


def parse_year(value: object) -> int | None:
    """The year in `1902`, `1902.0`, `" 1902 "` or a whole date; None for anything else."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float):
        return int(value) if abs(value) < 10_000 and value % 1 == 0 else None
    text = str(value).strip()
    if re.fullmatch(r"\d[.,]000", text):  # one thousand, or the year 1
        return None
    words = re.findall(r"[^\W\d]{3,}", text.lower())
    match = _YEAR.fullmatch(text) or (all(word[:3] in _MONTHS for word in words) and _DAY_FIRST.fullmatch(text))
    return int(match[match.lastindex or 0]) if match else None


def parse_range(value: object) -> tuple[int, int] | None:
    """The years of `1901-1905`, with any kind of dash."""
    match = _RANGE.fullmatch(spelling(value))
    return (int(match[1]), int(match[2])) if match and int(match[1]) <= int(match[2]) else None


def spelling(label: object) -> str:
    """A label without what people vary: case, spaces and the kind of dash."""
    return re.sub(r"[‐-―−]", "-", "".join(str(label).split()).casefold())


@dataclass(frozen=True)
class Scale:
    """Labels in the order of time, each with its first and last year.

    A label's code is its position. On a scale of years, a code may lie outside: 1899 is a wrong answer, not a fault.
    """

    labels: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]

    @classmethod
    def of_slices(cls, first: int, last: int, step: int = 1) -> "Scale":
        spans = tuple((year, year + step - 1) for year in range(first, last + 1, step))
        return cls(tuple(f"{a}-{b}" if step > 1 else str(a) for a, b in spans), spans)

    @classmethod
    def of_periods(cls, periods: dict[str, tuple[int, int]]) -> "Scale":
        labels = tuple(sorted(periods, key=periods.__getitem__))
        return cls(labels, tuple(periods[label] for label in labels))

    @cached_property
    def is_years(self) -> bool:
        return all(
            label == str(first) == str(last) for label, (first, last) in zip(self.labels, self.spans, strict=True)
        )

    @property
    def first(self) -> int:
        return self.spans[0][0]

    @property
    def last(self) -> int:
        return self.spans[-1][1]

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {spelling(label): code for code, label in enumerate(self.labels)}

    def code(self, value: object) -> int | None:
        """The code of a predicted label, or None where it is not one."""
        if self.is_years:
            year = parse_year(value)
            return (
                year - self.first
                if year is not None and self.first - YEAR_MARGIN <= year <= self.last + YEAR_MARGIN
                else None
            )
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return None if value is None else self._codes.get(spelling(value))

    def code_of_years(self, years: tuple[int, int]) -> int | None:
        """The code of the one label that holds these years."""
        if self.is_years:
            return years[0] - self.first if years[0] == years[1] else None
        return next((code for code, (a, b) in enumerate(self.spans) if a <= years[0] and years[1] <= b), None)

    def label(self, code: int) -> str | int:
        return self.first + code if self.is_years else self.labels[code]

    def span(self, code: int) -> tuple[int, int]:
        return (self.first + code,) * 2 if self.is_years else self.spans[code]

    def refusal(self, value: object, task: str) -> str:
        """Why a value is not a label, and what is allowed."""
        shown = "an empty cell" if value == "" else quoted(value)
        if self.is_years:
            return f"{shown} is not a year; {task} takes whole years such as {self.first}"
        is_slice = parse_range(value) and not parse_range(self.labels[0])
        kind = (
            "is a slice of years, not" if is_slice else "is a year, not" if (parse_year(value) or 0) > 99 else "is not"
        )
        return f"{shown} {kind} a label of {task} ({self.labels[0]} to {self.labels[-1]})"
