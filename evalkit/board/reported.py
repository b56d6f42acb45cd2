"""Figures reported in papers: the board's file `reported.csv`."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from evalkit.errors import Fault, FileError, quoted
from evalkit.files.records import Records, file_records
from evalkit.files.source import read_source
from evalkit.files.tables import Row, cell_text, key_of
from evalkit.tasks.definition import Task
from evalkit.tasks.submission import as_number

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
        cells = defaultdict(str, {key: cell_text(value).strip() for key, value in record.items()})
        try:
            rows.append(_reported(cells, tasks))
        except ValueError as error:
            faults.append(Fault(str(path), line, str(error)))
    if faults:
        raise FileError(faults)
    return rows


def _reported(cells: dict[str, str], tasks: dict[str, Task]) -> Reported:
    task = cells["task"]
    if task not in tasks:
        raise ValueError(f"{quoted(task)} is not a task of this board")
    value = as_number(cells["value"] or cells[key_of(tasks[task].definition.primary)])
    if not (math.isfinite(value) and cells["system"]):
        raise ValueError("the row needs a system, and a number as its value")
    name = f"run {cells['run']}" if cells["run"].isdecimal() else cells["run"]
    is_late = cells["late"].lower() in ("yes", "true", "1")
    return Reported(task, cells["system"], name, value, is_late, cells["source"])
