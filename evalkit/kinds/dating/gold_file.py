"""Gold from a table of ids and labels, as DaDoEval's scorer takes it, with no task defined."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import PurePath

from evalkit.errors import Fault, FileError, quoted
from evalkit.kinds.base import Kind
from evalkit.kinds.dating.items import DatingItems
from evalkit.kinds.items import Origin
from evalkit.tasks.document import Document
from evalkit.tasks.registry import built_in_tasks
from evalkit.tasks.scale import Scale, parse_range, parse_year
from evalkit.tasks.submission import ABSENT, Columns, Prediction, Submission

Column = Sequence[object]
Years = Sequence[int | None]


def table_items(kind: Kind, name: str, table: Submission) -> Iterator[DatingItems]:
    """A set of items for each column of labels."""
    rows = _rows(name, table)
    columns = _columns(rows)
    years = next(([parse_year(value) for value in column] for column in columns if _mostly(column, parse_year)), [])
    ids = [row.id for row in rows]
    documents = [Document(key, "") for key in ids]
    for column in columns:
        granularity, scale = _scale(name, column, years)
        origin = Origin(kind, f"{PurePath(name).name}:{granularity}", "file", "gold", "macro_f1")
        yield DatingItems(origin, ids, documents, _gold(name, rows, column, scale, years), scale)


def _rows(name: str, table: Submission) -> list[Prediction]:
    rows = [row for row in table.predictions if row.line not in table.title_lines]
    faults = list(table.faults)
    first: dict[str, Prediction] = {}
    for row in rows:
        if (earlier := first.setdefault(row.id, row)) is not row:
            twice = f"{quoted(row.id)} stands twice, on lines {earlier.line} and {row.line}; keep one"
            faults.append(Fault(name, row.line, twice))
    if faults:
        raise FileError(faults)
    if not rows or any(row.value is ABSENT for row in rows):
        raise FileError.at(name, None, "this is not gold: give SQuAD JSON, or a table of ids and labels")
    return sorted(rows, key=lambda row: row.id)


def _columns(rows: list[Prediction]) -> list[Column]:
    cells: list[Column] = [row.value if isinstance(row.value, Columns) else (row.value,) for row in rows]
    return [[row[n] if n < len(row) else "" for row in cells] for n in range(max(map(len, cells)))]


def _gold(name: str, rows: list[Prediction], column: Column, scale: Scale, years: Years) -> list[tuple[int, int]]:
    """Each row's year where the table has one, and else its label's years."""
    gold, faults = [], []
    for row, value in zip(rows, column, strict=True):
        if (code := scale.code(value)) is None:
            faults.append(Fault(name, row.line, scale.refusal(value, "this gold")))
        else:
            gold.append(scale.span(code))
    if faults:
        raise FileError(sorted(faults))
    for n, year in enumerate(years):
        if year is None:
            continue
        if not gold[n][0] <= year <= gold[n][1]:
            raise FileError.at(
                name, rows[n].line, f"the year {year} is not in {quoted(column[n])}; mend one of the two"
            )
        gold[n] = year, year
    return gold


def _mostly(column: Column, parse: Callable[[object], object]) -> bool:
    return 2 * sum(parse(value) is not None for value in column) > len(column)


def _scale(name: str, column: Column, years: Years) -> tuple[str, Scale]:
    if _mostly(column, parse_year):
        known = [year for value in column if (year := parse_year(value)) is not None]
        return "year", Scale.of_slices(min(known), max(known))
    if _mostly(column, parse_range):
        return "slice", _slices(column)
    return "period", _periods(name, column, years)


def _slices(column: Column) -> Scale:
    """Where the slices are of one length, those that the gold lacks are labels too."""
    spans = Counter(span for value in column if (span := parse_range(value)))
    (first, last), _ = spans.most_common(1)[0]
    step = last - first + 1
    if all(b - a + 1 == step and (a - first) % step == 0 for a, b in spans):
        return Scale.of_slices(min(spans)[0], max(spans)[1], step)
    return Scale.of_periods({f"{a}-{b}": (a, b) for a, b in spans})


def _periods(name: str, column: Column, years: Years) -> Scale:
    """A built-in task's periods where the labels are those; else the years that each label has in the table."""
    periods: dict[str, tuple[int, int]] = {}
    for value, year in zip(column, years, strict=False):
        if year is not None and (label := str(value).strip()):
            first, last = periods.get(label, (year, year))
            periods[label] = min(first, year), max(last, year)
    for scale in (task.dating_scale for task in built_in_tasks() if task.definition.periods):
        agreeing = sum(scale.code(label) == scale.code_of_years(span) for label, span in periods.items())
        if _mostly(column, scale.code) and 2 * agreeing >= len(periods):
            return scale
    if not periods or any(a[1] >= b[0] for a, b in pairwise(sorted(periods.values()))):
        fix = "add a column of years that agree with the labels"
        raise FileError.at(name, None, f"{quoted(column[0])} is not a year, a slice or a known period; {fix}")
    return Scale.of_periods(periods)
