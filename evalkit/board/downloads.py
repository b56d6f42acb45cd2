"""The standings as CSV, as booktabs LaTeX, and as a table for a terminal."""

from collections.abc import Sequence

from evalkit.board.standings import Placing, TaskStandings
from evalkit.files.render import Cell, latex_text, render
from evalkit.scoring.report import interval_text, range_text
from evalkit.scoring.result import figure

_COLUMNS = (
    "task", "rank", "best_rank", "worst_rank", "team", "run", "status", "marks", "primary", "value", "low", "high",
)  # fmt: skip


def row_marks(row: Placing) -> list[str]:
    return ([] if row.status == "ranked" else [row.status]) + row.marks


def _interval(task: TaskStandings, row: Placing) -> tuple[float, float] | None:
    return row.result.intervals.get(task.primary) if row.result else None


def as_csv(tasks: Sequence[TaskStandings]) -> str:
    results = [row.result for task in tasks for row in task.rows if row.result]
    metrics = list(dict.fromkeys(name for result in results for name in result.metrics))
    rows: list[list[Cell]] = []
    for task in tasks:
        for row in task.rows:
            scores, signature = (row.result.metrics, row.result.signature) if row.result else ({}, None)
            place: list[Cell] = [task.task, row.rank, *(row.rank_range or (None, None))]
            who = [row.team, row.name, row.status, "; ".join(row.marks)]
            score: list[Cell] = [task.primary, row.value, *(_interval(task, row) or (None, None))]
            rows.append([*place, *who, *score, *map(scores.get, metrics), row.note, signature])
    return render([*_COLUMNS, *metrics, "note", "signature"], rows, "csv")


def as_table(task: TaskStandings, style: str = "table") -> str:
    rows: list[list[Cell]] = [
        [
            row.rank,
            range_text(row.rank_range) if row.rank_range else "",
            row.label,
            figure(task.primary, row.value),
            interval_text(task.primary, _interval(task, row)),
            ", ".join(mark for mark in row_marks(row) if style != "table" or not mark.startswith("trained")),
        ]
        for row in task.rows
    ]
    return render(["rank", "range", "system", task.primary, "95% interval", "notes"], rows, style)


def as_latex(tasks: Sequence[TaskStandings]) -> str:
    tables = [
        f"\\begin{{table}}\n\\centering\\small\n{as_table(task, 'latex')}"
        f"\\caption{{Results on {latex_text(task.task)}, version {latex_text(task.version)}.}}\n\\end{{table}}\n"
        for task in tasks
    ]
    return "\n".join(["% Needs \\usepackage{booktabs}; names outside Latin-1 may need XeLaTeX or LuaLaTeX.", *tables])
