"""Figures reported in papers: the board's file `reported.csv`."""

import math
from pathlib import Path
from typing import NamedTuple

from evalkit.errors import Fault, FileError, quoted
from evalkit.files.records import Records, file_records
from evalkit.files.source import read_source
from evalkit.files.tables import Row, cell_text
from evalkit.tasks.definition import Task

REPORTED = "reported.csv"


class Reported(NamedTuple):
    task: str
    system: str
    name: str
    value: float
    is_late: bool
    source: str


def read_reported(board: Path, tasks: dict[str, Task]) -> list[Reported]:
    """Columns: task, system, source, `value` or the name of the task's primary metric, and optionally run and late."""
    path = board / REPORTED
    if not path.is_file():
        return []

    def without_header(rows: list[Row]) -> Records:
        raise FileError.at(path, 1, "it needs a header: task, system, value, source")

    faults: list[Fault] = []
    rows = []
    records = file_records(
        read_source(path),
        faults,
        encoding="utf-8",
        value_key="value",
        is_header=lambda keys: "task" in keys,
        without_header=without_header,
    )
    for line, record in records:
        task, system, run, late, source = (
            cell_text(record.get(key)).strip() for key in ("task", "system", "run", "late", "source")
        )
        if task not in tasks:
            faults.append(Fault(str(path), line, f"{quoted(task)} is not a task of this board"))
            continue
        try:
            value = float(
                cell_text(record.get("value") or record.get(tasks[task].definition.primary)).replace(",", ".")
            )
        except ValueError:
            value = math.nan
        if math.isfinite(value) and system:
            rows.append(
                Reported(
                    task,
                    system,
                    f"run {run}" if run.isdecimal() else run,
                    value,
                    late.lower() in ("yes", "true", "1"),
                    source,
                )
            )
        else:
            faults.append(Fault(str(path), line, "the row needs a system, and a number as its value"))
    if faults:
        raise FileError(faults)
    return rows
