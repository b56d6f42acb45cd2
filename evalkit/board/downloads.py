"""The standings as CSV, as booktabs LaTeX, and as a table for a terminal."""

from collections.abc import Sequence

from evalkit.board.standings import Row, TaskStandings
from evalkit.files.render import Cell, latex_text, render
from evalkit.scoring.report import interval_text, range_text
from evalkit.scoring.result import figure


def row_marks(row: Row) -> list[str]:
    return ([] if row.status == "ranked" else [row.status]) + row.marks


def as_csv(tasks: Sequence[TaskStandings]) -> str:
    metrics = list(
        dict.fromkeys(name for task in tasks for row in task.rows if row.result for name in row.result.metrics)
    )
    header = [
        "task",
        "rank",
        "best_rank",
        "worst_rank",
        "team",
        "run",
        "status",
        "marks",
        "primary",
        "value",
        "low",
        "high",
        *metrics,
        "note",
        "signature",
    ]
    rows: list[list[Cell]] = []
    for task in tasks:
        for row in task.rows:
            scores, interval = (
                (row.result.metrics, row.result.intervals.get(task.primary)) if row.result else ({}, None)
            )
            rows.append([
                task.task, row.rank, *(row.rank_range or (None, None)), row.team, row.name, row.status, "; ".join(row.marks),
                task.primary, row.value, *(interval or (None, None)), *map(scores.get, metrics), row.note, row.result and row.result.signature,
            ])  # fmt: skip
    return render(header, rows, "csv")


def as_table(task: TaskStandings, style: str = "table") -> str:
    rows = [
        [
            row.rank, range_text(row.rank_range) if row.rank_range else "", row.label, figure(task.primary, row.value),
            interval_text(task.primary, row.result and row.result.intervals.get(task.primary)),
            ", ".join(mark for mark in row_marks(row) if style != "table" or not mark.startswith("trained")),
        ]
        for row in task.rows
    ]  # fmt: skip
    return render(["rank", "range", "system", task.primary, "95% interval", "notes"], rows, style)


def as_latex(tasks: Sequence[TaskStandings]) -> str:
    tables = [
        f"\\begin{{table}}\n\\centering\\small\n{as_table(task, 'latex')}"
        f"\\caption{{Results on {latex_text(task.task)}, version {latex_text(task.version)}.}}\n\\end{{table}}\n"
        for task in tasks
    ]
    return "\n".join(["% Needs \\usepackage{booktabs}; names outside Latin-1 may need XeLaTeX or LuaLaTeX.", *tables])
