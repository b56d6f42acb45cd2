"""The standings as CSV, and as a table for a terminal."""

from collections.abc import Sequence

from evalkit.board.standings import Placing, TaskStandings
from evalkit.files.render import Cell, render
from evalkit.scoring.report import interval_text, range_text
from evalkit.scoring.result import figure

_FIRST_COLUMNS = (
    "task", "rank", "best_rank", "worst_rank", "team", "run", "status", "marks", "primary", "value", "low", "high",
)  # fmt: skip
_LAST_COLUMNS = ("note", "signature", "phase", "would_rank")


def _interval(table: TaskStandings, row: Placing) -> tuple[float, float] | None:
    return row.result.intervals.get(table.primary) if row.result else None


def as_csv(tables: Sequence[TaskStandings]) -> str:
    results = [row.result for table in tables for row in table.rows if row.result]
    metrics = list(dict.fromkeys(name for result in results for name in result.metrics))
    rows = [_csv_row(table, row, metrics) for table in tables for row in table.rows]
    return render([*_FIRST_COLUMNS, *metrics, *_LAST_COLUMNS], rows, "csv")


def _csv_row(table: TaskStandings, row: Placing, metrics: list[str]) -> list[Cell]:
    cells: list[Cell] = [table.task, row.rank, *(row.rank_range or (None, None))]
    cells += [row.team, row.name, row.status, "; ".join(row.marks)]
    cells += [table.primary, row.value, *(_interval(table, row) or (None, None))]
    cells += [row.result.metrics.get(name) if row.result else None for name in metrics]
    signature = row.result.signature if row.result else None
    return [*cells, row.note, signature, table.phase, row.would_rank]


def as_table(table: TaskStandings) -> str:
    rows: list[list[Cell]] = []
    for row in table.rows:
        notes: list[str] = [] if row.status == "ranked" else [row.status]
        if row.would_rank:
            notes.append(f"would be {row.would_rank}")
        notes += [mark for mark in row.marks if not mark.startswith("trained")]
        ranks = range_text(row.rank_range) if row.rank_range else ""
        interval = interval_text(table.primary, _interval(table, row))
        rows.append([row.rank, ranks, row.label, figure(table.primary, row.value), interval, ", ".join(notes)])
    return render(["rank", "range", "system", table.primary, "95% interval", "notes"], rows)
