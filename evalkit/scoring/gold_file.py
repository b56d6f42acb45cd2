"""Gold from a file, with no task defined: SQuAD JSON, or a DaDoEval table."""

from collections import Counter
from itertools import pairwise
from pathlib import PurePath
from typing import Any

from evalkit.corpora.squad import Squad, read_squad
from evalkit.errors import Fault, FileError, quoted
from evalkit.files.source import PathLike, Source, read_source
from evalkit.submissions.items import Items
from evalkit.submissions.read import parse_submission
from evalkit.tasks.registry import built_in_tasks
from evalkit.tasks.scale import Scale, parse_range, parse_year
from evalkit.tasks.submission import ABSENT, Columns, Prediction


def read_gold(path: PathLike, encoding: str = "utf-8") -> list[Items]:
    """The items of a gold file: one set for SQuAD, and one for each column of labels in a table."""
    source = read_source(path).unpacked()
    squad = read_squad(source, encoding)
    return [_squad_items(source, squad)] if squad else _dating_items(source, encoding)


def _squad_items(source: Source, squad: Squad) -> Items:
    ids, texts, groups, answers = [], [], [], []
    paragraphs = [paragraph for article in squad.data for paragraph in article.paragraphs]
    for number, paragraph in enumerate(paragraphs):
        ids += [str(question.id) for question in paragraph.qas]
        answers += [None if q.answers is None else tuple([answer.text for answer in q.answers]) for q in paragraph.qas]
        texts += [paragraph.context] * len(paragraph.qas)
        groups += [str(number)] * len(paragraph.qas)
    if not ids or None in answers:
        raise FileError.at(source.name, None, 'this is not gold: it has no questions, or some lack their "answers"')
    items = Items(PurePath(source.name).name, "file", "gold", "f1", ids, texts, groups, answers=answers)  # type: ignore[arg-type]
    if len(items.positions) < len(ids):
        raise FileError.at(
            source.name, None, f"the id {quoted(Counter(ids).most_common(1)[0][0])} stands twice; keep one"
        )
    return items


def _dating_items(source: Source, encoding: str) -> list[Items]:
    table = parse_submission(source, encoding)
    rows = [row for row in table.predictions if row.line not in table.title_lines]
    faults, lines = list(table.faults), dict[str, Prediction]()
    for row in rows:
        if (earlier := lines.setdefault(row.id, row)) is not row:
            faults.append(
                Fault(
                    source.name,
                    row.line,
                    f"{quoted(row.id)} stands twice, on lines {earlier.line} and {row.line}; keep one",
                )
            )
    if faults or not rows or any(row.value is ABSENT for row in rows):
        raise FileError(
            faults or [Fault(source.name, None, "this is not gold: give SQuAD JSON, or a table of ids and labels")]
        )
    rows.sort(key=lambda row: row.id)
    cells = [row.value if isinstance(row.value, Columns) else (row.value,) for row in rows]
    columns = [[row[n] if n < len(row) else "" for row in cells] for n in range(max(map(len, cells)))]
    dated = next(([parse_year(value) for value in column] for column in columns if _mostly(column, parse_year)), None)
    ids, found = [row.id for row in rows], []
    for column in columns:
        kind, scale = _scale(source.name, column, dated)
        codes = list(map(scale.code, column))
        faults += [
            Fault(source.name, row.line, scale.refusal(value, "this gold"))
            for row, value, code in zip(rows, column, codes, strict=True)
            if code is None
        ]
        if faults:
            raise FileError(sorted(faults))
        years = [scale.span(code or 0) for code in codes]
        for n, year in enumerate(dated or ()):
            if year is not None and not years[n][0] <= year <= years[n][1]:
                raise FileError.at(
                    source.name, rows[n].line, f"the year {year} is not in {quoted(column[n])}; mend one of the two"
                )
            years[n] = years[n] if year is None else (year, year)
        found.append(
            Items(
                f"{PurePath(source.name).name}:{kind}",
                "file",
                "gold",
                "macro_f1",
                ids,
                [""] * len(ids),
                ids,
                scale,
                years,
            )
        )
    return found


def _mostly(column: list[Any], test: Any) -> bool:
    return 2 * sum(test(value) is not None for value in column) > len(column)


def _scale(name: str, column: list[Any], years: list[int | None] | None) -> tuple[str, Scale]:
    if _mostly(column, parse_year):
        known = [year for value in column if (year := parse_year(value)) is not None]
        return "year", Scale.of_slices(min(known), max(known))
    if _mostly(column, parse_range):
        spans = Counter(span for value in column if (span := parse_range(value)))
        (first, last), _ = spans.most_common(1)[0]
        step = last - first + 1
        if all(
            b - a + 1 == step and (a - first) % step == 0 for a, b in spans
        ):  # slices that the gold lacks are labels too
            return "slice", Scale.of_slices(min(spans)[0], max(spans)[1], step)
        return "slice", Scale.of_periods({f"{a}-{b}": (a, b) for a, b in spans})
    periods: dict[str, tuple[int, int]] = {}
    for label, year in zip(column, years or (), strict=False):
        if year is not None and (label := str(label).strip()):
            first, last = periods.get(label, (year, year))
            periods[label] = min(first, year), max(last, year)
    for scale in (task.dating_scale for task in built_in_tasks() if task.definition.periods):
        agreeing = sum(scale.code(label) == scale.code_of_years(span) for label, span in periods.items())
        if _mostly(column, scale.code) and 2 * agreeing >= len(periods):
            return "period", scale
    ordered = sorted(periods.values())
    if not periods or any(a[1] >= b[0] for a, b in pairwise(ordered)):
        raise FileError.at(
            name,
            None,
            f"{quoted(column[0])} is not a year, a slice or a known period; "
            "add a column of years that agree with the labels",
        )
    return "period", Scale.of_periods(periods)
