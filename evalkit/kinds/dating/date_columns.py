"""Which of a user's columns hold the dates of writing."""

import re

from evalkit.corpora.dates import NoDate, YearSpan, parse_date
from evalkit.corpora.user_files import Collection, SourceDocument
from evalkit.errors import FileError, quoted
from evalkit.files.cells import key_of
from evalkit.kinds import checks
from evalkit.kinds.labels import NoLabels, headers_by_key

CHECKED = checks.CHECKED_DATE
RANGE = "earliest"  # stands for the pair of `earliest` and `latest`

_ALSO_OF_WRITING = re.compile(
    r"(date_|year_)?(of_)?(written|writing|composed|composition)(_date|_year|_in|_on)?|document_date|"
    r"datum|jaar|jahr|ann[eé]e|anno|datering|datierung|datation"
)
_OF_CLASSES: tuple[str, ...] = ("period", "label")
_FIRST_SCAN = 1990


class DateColumns:
    """`keys` are the columns that give gold; those that are filled must agree. `checked_date` overrules them."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.headers = headers_by_key(collection)
        self.models_year = checks.year_column(self.headers)
        self.predicted = self._predicted()
        self.checked = checks.checked_column(self.headers)
        self.checked_date = checks.checked_date_column(self.headers)
        chosen = collection.layout.year_column
        if chosen and key_of(chosen) in self.predicted:
            cause = f"{quoted(chosen)} holds a model's predictions, which are no gold"
            raise FileError.at(collection.name, None, f"{cause}; copy those that are right to {CHECKED}")
        self.keys = [key_of(chosen)] if chosen else self._found()
        if not self.keys and not self.checked_date and not (self.checked and self.models_year):
            fix = "name it with --year-column, or give a table with --labels"
            raise NoLabels.at(collection.name, None, f'there is no "year" column; {fix}')

    def overruling(self, entry: SourceDocument) -> str | None:
        """The column with a date that a person has checked: her own, or the model's year in a row marked as checked."""
        if self.checked_date and self._cell(entry, self.checked_date):
            return self.checked_date
        if self.models_year and self._cell(entry, self.models_year) and checks.is_part_checked(*self.checks_of(entry)):
            return self.models_year
        return None

    def checks_of(self, entry: SourceDocument) -> tuple[str, str]:
        """The cells that say whether a model's year is checked: its own, and the row's."""
        if not self.models_year or not self.checked:
            return "", ""
        return self._cell(entry, checks.own_check(self.models_year)), self._cell(entry, self.checked)

    def cell(self, entry: SourceDocument, key: str) -> str:
        if self._is_pair(key):
            return " to ".join(
                dict.fromkeys(filter(None, [self._cell(entry, "earliest"), self._cell(entry, "latest")]))
            )
        return self._cell(entry, key)

    def date(self, entry: SourceDocument, key: str) -> YearSpan | NoDate:
        if not self._is_pair(key):
            return parse_date(self._cell(entry, key))
        first, last = parse_date(self._cell(entry, "earliest")), parse_date(self._cell(entry, "latest"))
        if isinstance(first, tuple) and isinstance(last, tuple):
            return (first[0], last[1]) if first[0] <= last[1] else NoDate.UNREADABLE
        if NoDate.UNREADABLE in (first, last):
            return NoDate.UNREADABLE
        return first if isinstance(first, NoDate) and isinstance(last, NoDate) else NoDate.OPEN

    def title(self, key: str) -> str:
        return "earliest and latest" if self._is_pair(key) else self.headers.get(key, key)

    def label_headers(self) -> set[str]:
        keys = {*self.keys, *self.predicted, self.checked_date, self.checked}
        if RANGE in self.keys:
            keys.add("latest")
        return {header for key, header in self.headers.items() if key in keys}

    def _cell(self, entry: SourceDocument, key: str) -> str:
        return entry.columns.get(self.headers.get(key, key), "").strip()

    def _is_pair(self, key: str) -> bool:
        return key == RANGE and not self.collection.layout.year_column

    def _predicted(self) -> set[str]:
        """A model's columns, which have the prefix only where the user's table had such names."""
        keys = {key for key in self.headers if key.startswith(checks.PREFIX)}
        if self.models_year == checks.YEAR:
            keys |= {"year", "earliest", "latest"} & self.headers.keys()
        return keys | set(checks.attribute_columns(self.headers).values())

    def _found(self) -> list[str]:
        own = [key for key in self.headers if key not in self.predicted]
        keys: list[str] = [key for key in ("year", "date", RANGE) if key in own]
        if not keys:
            return [key for key in _OF_CLASSES if key in own][:1]
        if keys[:2] == ["year", "date"] and self._has_days("date"):
            keys.remove("date")
        if "date" in keys and RANGE in keys and self._never_agree("date", RANGE):
            self.collection.account.remark(
                'The column "date" agrees with earliest and latest in no row, and is not used.'
            )
            keys.remove("date")
        return keys + [key for key in own if key not in (*keys, "latest") and self._is_a_rival(key, keys[0])]

    def _has_days(self, key: str) -> bool:
        """Beside a year and a month, `date` may be the day of the month."""
        return all(re.fullmatch(r"[0-3]?[0-9]?", self._cell(entry, key)) for entry in self.collection.entries)

    def _never_agree(self, key: str, other: str) -> bool:
        pairs = self._pairs(key, other)
        return len(pairs) > 1 and not any(overlap(*pair) for pair in pairs)

    def _is_a_rival(self, key: str, first: str) -> bool:
        """Dates that are named as those of writing, or are older than a `date` that looks like the day of a scan."""
        sample = self.collection.entries[:200]
        if key in (CHECKED, "source_date") or not (_ALSO_OF_WRITING.fullmatch(key) or first == "date"):
            return False
        if not _ALSO_OF_WRITING.fullmatch(key):
            dates = [self.date(entry, first) for entry in sample]
            if not all(date[0] >= _FIRST_SCAN for date in dates if isinstance(date, tuple)):
                return False
        found = [parse_date(cell) for entry in sample if (cell := self.cell(entry, key))]
        latest = 9999 if _ALSO_OF_WRITING.fullmatch(key) else _FIRST_SCAN
        return bool(found) and sum(isinstance(d, tuple) and 1000 <= d[0] < latest for d in found) > 0.8 * len(found)

    def _pairs(self, key: str, other: str) -> list[tuple[YearSpan, YearSpan]]:
        entries = self.collection.entries
        dates = ((self.date(entry, key), self.date(entry, other)) for entry in entries)
        return [(first, second) for first, second in dates if isinstance(first, tuple) and isinstance(second, tuple)]


def overlap(first: YearSpan, second: YearSpan) -> YearSpan | None:
    years = max(first[0], second[0]), min(first[1], second[1])
    return years if years[0] <= years[1] else None
