"""Dates that can be read one by one, and that their column shows to be none."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from evalkit.corpora.dates import ERA, YearSpan
from evalkit.errors import quoted

_DAY_ZERO = date(1899, 12, 30)  # of a spreadsheet's day numbers
_DEFAULTS = ("1900-01-01", "1970-01-01", "1753-01-01", "01/01/1900", "1/1/1900", "01/01/1970", "1/1/1970")
_GAP = 300  # years without a document, beyond which a year of under four digits is taken for a slip
_AS_DATES = "if they are a spreadsheet's day numbers, format the column as dates and save it again"


class DatedCell(NamedTuple):
    position: int  # of the document
    cell: str
    years: YearSpan


def defaults(dated: list[DatedCell]) -> list[DatedCell]:
    """Those that hold the day which programs put for no date, where the other dates make that day unlikely."""
    found = [one for one in dated if one.cell.startswith(_DEFAULTS)]
    others = [one for one in dated if not one.cell.startswith(_DEFAULTS)]
    if not found or not others:
        return []
    new_years = sum(bool(re.search(r"-01-01|^0?1/0?1/", one.cell)) for one in others)
    is_heaped = len(found) > 2 + 3 * new_years + len(others) / 200
    ends = {end for one in others for end in one.years}
    near = {year for end in ends for year in range(end - 10, end + 11)}
    return [one for one in found if is_heaped or one.years[0] not in near]


def slips(dated: list[DatedCell], *, from_workbook: bool) -> Iterator[tuple[DatedCell, str]]:
    """Each date that cannot be meant as it stands, with the cause and the fix."""
    bare = [one for one in dated if not ERA.search(one.cell)]
    if not bare:
        return
    this_year = date.today().year
    years = sorted(one.years[0] for one in dated)
    first, last = _cluster(years)
    are_numbers = years[0] < 0 and (years[-1] - years[0] > 1500 or years[0] < -3200)
    are_short = all(0 < one.years[0] < 100 for one in dated)
    for one in bare:
        shown = quoted(one.cell)
        if one.years[0] > this_year:
            yield one, f"{shown} is in the future; mend it or, {_AS_DATES}"
        elif are_numbers and one.years[0] < 1000 and (one.years[0] < 0 or first < 1000):
            yield one, f"{shown} is not a plausible year; {_AS_DATES}, or else write years such as 44 BC"
        elif are_short:
            yield one, f"{shown} lacks its century; write the whole year, or AD {one.years[0]} if that is meant"
        elif one.years[0] < 1000 and not first <= one.years[0] <= last:
            fix = f"has it lost a digit? Mend it, or write AD {abs(one.years[0])} or BC if that is meant"
            yield one, f"{shown} lies far outside the other years, {first} to {last}; {fix}"
    yield from _years_as_days(bare, from_workbook)


def _cluster(years: list[int]) -> YearSpan:
    """The run of years, with no long gap, that holds the median."""
    median = years[len(years) // 2]
    gaps = [(before, after) for before, after in pairwise(years) if after - before > _GAP]
    first = max((after for _, after in gaps if after <= median), default=years[0])
    last = min((before for before, _ in gaps if before >= median), default=years[-1])
    return first, last


def _years_as_days(dated: list[DatedCell], from_workbook: bool) -> Iterator[tuple[DatedCell, str]]:
    """1824, typed into a cell that has a date's format, is day 1824, which is in December 1904."""
    days = {one: day for one in dated if 1902 <= one.years[0] <= 1905 and (day := _day_number(one.cell))}
    others = [one.years[0] for one in dated if one not in days]
    if others:
        is_apart = not any(1897 <= year <= 1910 for year in others)
        first, last = min(others) - 30, max(others) + 30
        suspects = [one for one, day in days.items() if is_apart and first <= day <= last]
        if len(suspects) < len(days) or not (from_workbook or len(days) > 1):
            return
    else:
        suspects = (
            list(days) if from_workbook and all(1000 <= day <= date.today().year for day in days.values()) else []
        )
    for one in suspects:
        cause = f"{quoted(one.cell)} looks like the year {days[one]}, typed into a cell with a date's format"
        yield one, f"{cause}; format the column as numbers or, if the day is meant, write it as 3 May 1904"


def _day_number(cell: str) -> int | None:
    try:
        return (date.fromisoformat(cell) - _DAY_ZERO).days if "-" in cell else None
    except ValueError:
        return None
