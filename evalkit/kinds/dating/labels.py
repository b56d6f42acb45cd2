"""From a user's columns to the years of each document."""

import re

from msgspec.structs import replace

from evalkit.corpora.dates import NoDate, YearSpan
from evalkit.corpora.user_files import Collection, SourceDocument
from evalkit.errors import Fault, FileError, quoted
from evalkit.kinds.checks import unclear
from evalkit.kinds.dating.date_columns import CHECKED, DateColumns, overlap
from evalkit.kinds.dating.implausible import DatedCell, defaults, slips
from evalkit.kinds.labels import NoLabels, field_text, group_of, with_text
from evalkit.tasks.document import Document
from evalkit.tasks.scale import Scale


class _NotADate(Exception):
    pass


def dated_documents(collection: Collection, periods: Scale | None = None) -> list[Document]:
    """A document for each that has a text. A date is as a catalogue writes it, or one of the `periods`.

    An undated document is kept, without gold. A cell that is no date, or no plausible one, refuses the collection.
    """
    entries = with_text(collection)
    columns = DateColumns(collection)
    collection.label_columns |= columns.label_headers()
    named = periods if periods and not periods.is_years else None
    found, faults = [], []
    for position, entry in enumerate(entries):
        try:
            cell, date = _date_of(entry, columns, named)
        except _NotADate as error:
            faults.append(Fault(entry.file, entry.line, str(error)))
            continue
        if isinstance(date, NoDate):
            collection.account.problems.add(date.value, entry.place(quoted(cell) if cell else ""))
        else:
            found.append(DatedCell(position, cell, date))
    years = {one.position: one.years for one in found}
    for one in defaults(found):
        collection.account.problems.add(NoDate.PLACEHOLDER.value, entries[one.position].place(quoted(one.cell)))
        del years[one.position]
    written = [one for one in found if one.position in years and not (named and named.code(one.cell) is not None)]
    for one, cause in slips(written, from_workbook="workbook" in collection.account.formats):
        faults.append(Fault(entries[one.position].file, entries[one.position].line, cause))
    if faults:
        raise FileError(faults)
    if not years:
        fix = "fill some in, name another column with --year-column, or give a table with --labels"
        if columns.checked and columns.models_year:
            fix = 'fill some in, or write "yes" under checked where the model is right'
        raise NoLabels.at(
            collection.name,
            None,
            f"no document has a date in {' or '.join(map(columns.title, columns.keys)) or CHECKED}; {fix}",
        )
    documents = (Document(entry.id, entry.text, group=group_of(entry)) for entry in entries)
    return [dated(document, years.get(position)) for position, document in enumerate(documents)]


def _date_of(entry: SourceDocument, columns: DateColumns, periods: Scale | None) -> tuple[str, YearSpan | NoDate]:
    """The cell that decides, and its date. Where several columns are filled, the years that all of them allow."""
    if fault := unclear(*columns.checks_of(entry)):
        raise _NotADate(fault)
    checked = columns.overruling(entry)
    keys = [checked] if checked else columns.keys
    best: tuple[str, YearSpan | NoDate] = ("", NoDate.UNKNOWN)
    best_key = ""
    for key in keys:
        cell = columns.cell(entry, key)
        date = _period(cell, periods) or columns.date(entry, key)
        if date is NoDate.UNREADABLE:
            if isinstance(best[1], tuple):
                continue  # a clean `year` beside the date as the document words it
            raise _NotADate(_not_a_date(cell))
        if isinstance(date, tuple) and isinstance(best[1], tuple):
            if (shared := overlap(date, best[1])) is None:
                both = f"{columns.title(best_key)} ({quoted(best[0])}) and {columns.title(key)} ({quoted(cell)})"
                raise _NotADate(f"the dates in {both} disagree; mend one, or choose a column with --year-column")
            best = best[0], shared
        elif isinstance(date, tuple) or not best[0]:
            best, best_key = (cell, date), key
    if periods and isinstance(best[1], NoDate) and not checked:
        cell = field_text(entry, "period") or field_text(entry, "label")
        if years := _period(cell, periods):
            return cell, years
    return best


def _period(cell: str, periods: Scale | None) -> YearSpan | None:
    code = periods.code(cell) if periods else None
    return periods.span(code) if periods and code is not None else None


def _not_a_date(cell: str) -> str:
    if re.fullmatch(r"-?\d{5,6}([.,]\d+)?", cell):
        return f"{quoted(cell)} is not a year; if it is a spreadsheet's day number, format the column as dates"
    if re.fullmatch(r"\d\d?[-/. ](\d\d?|\w{3,})[-/. ]\d\d", cell):
        return f"{quoted(cell)} lacks its century; write the year in full"
    forms = "a year (1901), a date (17 May 1901) or a range (1901-1905), or leave it empty"
    return f"{quoted(cell)} is not a date; give {forms}"


def dated(document: Document, years: YearSpan | None) -> Document:
    if years is None:
        return document
    if years[0] == years[1]:
        return replace(document, year=years[0])
    return replace(document, earliest=years[0], latest=years[1])
