"""A board's standings: every run checked, scored and ranked. This is the content of `results.json`."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from evalkit.board.entries import Stored, check_run, stored_runs
from evalkit.board.reported import read_reported
from evalkit.board.rules import Rules
from evalkit.errors import DataError, Fault
from evalkit.files.source import read_source
from evalkit.files.stored import FORMAT
from evalkit.notices import progress
from evalkit.scoring.compare import rank_ranges, ranks_of
from evalkit.scoring.evaluator import Evaluator
from evalkit.scoring.result import ALL_METRICS, Result, marks
from evalkit.submissions.match import Matched
from evalkit.submissions.validate import Validator
from evalkit.tasks.definition import Task

Status = Literal["ranked", "valid", "late", "over the limit", "reported", "invalid"]


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """A run, or a reported figure, on one task. `note` is the reason of an invalid run, or the source of a figure."""

    key: str
    team: str
    name: str
    status: Status
    marks: list[str] = []
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    value: float | None = None
    note: str = ""
    result: Result | None = None

    @property
    def label(self) -> str:
        return f"{self.team} ({self.name})" if self.name else self.team


class Order(msgspec.Struct, frozen=True):
    """How the ranking would change under another metric."""

    metric: str
    reversed_pairs: int
    pairs: int
    first: list[str]


class TaskStandings(msgspec.Struct, frozen=True, kw_only=True):
    task: str
    version: str
    primary: str
    signature: str | None
    rows: list[Row]
    orders: list[Order]


class Standings(msgspec.Struct, frozen=True, kw_only=True):
    """While `is_sealed`, before the deadline, rows say only whether a run is valid. `unplaced` runs fit no task."""

    format: int
    title: str
    deadline: str | None
    is_sealed: bool
    tasks: list[TaskStandings]
    unplaced: list[Row]


@dataclass
class _Table:
    """One task's rows as they come in, with the outcomes of those that will be ranked."""

    rows: list[Row] = field(default_factory=list)
    outcomes: dict[str, Any] = field(default_factory=dict)
    counted: Counter[str] = field(default_factory=Counter)
    evaluator: Evaluator | None = None


def compute_standings(
    board: Path, rules: Rules, validator: Validator, *, is_sealed: bool
) -> tuple[Standings, dict[str, Task]]:
    tasks, unplaced = {task.name: task for task in validator.offered}, list[Row]()
    tables: dict[str, _Table] = defaultdict(_Table)
    for run in progress(stored_runs(board), "Scoring", unit="run"):
        validation = None if run.faults else check_run(run.entry, read_source(run.path), validator)
        matches, faults = (validation.matches, validation.faults) if validation else ([], run.faults)
        tasks |= {matched.items.name: matched.items.task for matched in matches if matched.items.task}
        if faults:
            row = Row(key=run.key, team=run.entry.team, name=run.entry.name, status="invalid", note=_reason(faults))
            names = [m.items.name for m in matches] or [
                name for name in [*run.entry.tasks, run.entry.task] if name and name in tasks
            ]
            for rows in [tables[name].rows for name in dict.fromkeys(names)] or [unplaced]:
                rows.append(row)
        else:
            for matched in matches:
                _enter(tables[matched.items.name], run, matched, rules, is_sealed)
    for number, one in enumerate([] if is_sealed else read_reported(board, tasks)):
        row = Row(
            key=f"reported-{number + 1}",
            team=one.system,
            name=one.name,
            status="reported",
            value=one.value,
            note=one.source,
        )
        tables[one.task].rows.append(replace(row, marks=["late"] * one.is_late))
    ranked = [_ranked(tasks[name], tables[name]) for name in rules.tasks or sorted(tasks)]
    deadline = None if rules.deadline is None else str(rules.deadline)
    return Standings(
        format=FORMAT, title=rules.title, deadline=deadline, is_sealed=is_sealed, tasks=ranked, unplaced=unplaced
    ), tasks


def _enter(table: _Table, run: Stored, matched: Matched, rules: Rules, is_sealed: bool) -> None:
    entry = run.entry
    status: Status = "late" if entry.is_late(rules) else "valid" if is_sealed else "ranked"
    if status != "late" and not entry.baseline:
        table.counted[entry.team_key] += 1
        status = "over the limit" if 0 < rules.runs_per_team < table.counted[entry.team_key] else status
    shown = dict.fromkeys(["baseline"] * entry.baseline + ["transductive"] * entry.transductive + marks(matched.info))
    row = Row(key=run.key, team=entry.team, name=entry.name, status=status, marks=list(shown))
    if not is_sealed:
        if not matched.items.has_gold:
            raise DataError(
                f"Scoring {matched.items.name} needs its gold: "
                "give the private folder with --tasks-dir or EVALKIT_TASKS."
            )
        table.evaluator = table.evaluator or Evaluator(matched.items)
        outcomes = table.evaluator.outcomes(matched)
        result = table.evaluator.result(matched, outcomes, by=["length"])
        info = result.info and replace(result.info, model=result.info.model and _without_path(result.info.model))
        row = replace(row, value=result.value, result=replace(result, run=entry.file, notices=[], info=info))
        if status == "ranked":
            table.outcomes[run.key] = outcomes
    table.rows.append(row)


def _ranked(task: Task, table: _Table) -> TaskStandings:
    primary, rows = task.definition.primary, _numbered(table.rows)
    contenders, orders, better = [row for row in rows if row.status == "ranked"], [], ALL_METRICS[primary].better
    if contenders and table.evaluator:
        values = [float(row.value or 0) for row in contenders]
        ranges, _ = rank_ranges(table.evaluator, primary, [table.outcomes[row.key] for row in contenders], values)
        placed = {
            row.key: replace(row, rank=rank, rank_range=bounds)
            for row, rank, bounds in zip(contenders, ranks_of(values, better), ranges, strict=True)
        }
        rows = [placed.get(row.key, row) for row in rows]
        orders = [
            order
            for metric in table.evaluator.ranking_metrics
            if metric != primary and (order := _order(contenders, primary, metric))
        ]
    rows.sort(
        key=lambda row: (row.status == "invalid", -better * (row.value or 0), row.rank is None, row.label, row.key)
    )
    signature = next((row.result.signature for row in rows if row.result), None)
    return TaskStandings(
        task=task.name, version=task.definition.version, primary=primary, signature=signature, rows=rows, orders=orders
    )


def _numbered(rows: list[Row]) -> list[Row]:
    """A team's unnamed runs are told apart by the order in which they came."""
    totals, seen, numbered = Counter(row.team for row in rows if row.status != "reported"), Counter[str](), []
    for row in rows:
        seen[row.team] += 1
        needs_name = not row.name and row.status != "reported" and totals[row.team] > 1
        numbered.append(replace(row, name=f"run {seen[row.team]}") if needs_name else row)
    return numbered


def _order(rows: list[Row], primary: str, metric: str) -> Order | None:
    scores = [(row.result.metrics[primary], row.result.metrics[metric]) for row in rows if row.result]
    if len(rows) < 2 or any(None in pair for pair in scores):
        return None
    ranks = [
        ranks_of([float(pair[n] or 0) for pair in scores], ALL_METRICS[name].better)
        for n, name in enumerate((primary, metric))
    ]
    pairs = list(combinations(zip(*ranks, strict=True), 2))
    reversed_pairs = sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in pairs)
    return Order(
        metric, reversed_pairs, len(pairs), [row.label for row, rank in zip(rows, ranks[1], strict=True) if rank == 1]
    )


def _reason(faults: list[Fault] | tuple[Fault, ...]) -> str:
    """The first fault. A quoted value of several words may be a document's text, which the site must not hold."""
    reason = re.sub(r'"(?:[^"\\]|\\.)*("|$)', lambda quote: '"…"' if " " in quote[0] else quote[0], str(faults[0]))
    return reason + (f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else "")


def _without_path(model: str) -> str:
    return model if re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", model) else re.split(r"[/\\]", model.rstrip("/\\"))[-1]
