"""Finding tasks: the built-in ones, and an organiser's own."""

import os
from collections.abc import Sequence
from pathlib import Path

from evalkit.errors import FileError, UsageError, unknown
from evalkit.files.source import PathLike
from evalkit.files.stored import read_stored
from evalkit.places import bundled
from evalkit.tasks.definition import DEFINITION, Corpus, Task

TasksDir = PathLike | Sequence[PathLike] | None


def read_tasks(folder: PathLike) -> list[Task]:
    """The tasks that one folder defines."""
    path = Path(folder) / DEFINITION
    if not path.is_file():
        raise FileError.at(folder, None, f"this is not a task's folder: it has no {DEFINITION}")
    corpus = read_stored(path, Corpus)
    return [Task(name, definition, corpus, path.parent) for name, definition in corpus.tasks.items()]


def search_path(tasks_dir: TasksDir = None) -> list[Path]:
    """The user's folders of tasks: `tasks_dir`, then those in `EVALKIT_TASKS`."""
    given = [tasks_dir] if isinstance(tasks_dir, str | os.PathLike) else list(tasks_dir or [])
    listed = filter(None, os.environ.get("EVALKIT_TASKS", "").split(os.pathsep))
    return [Path(place).expanduser() for place in [*given, *listed]]


def _tasks_in(place: Path) -> list[Task]:
    """The tasks of a task's folder, or of a folder of them."""
    if not place.is_dir():
        raise UsageError(f"{place} is not a folder; check --tasks-dir and EVALKIT_TASKS.")
    found = [path for path in [place / DEFINITION, *sorted(place.glob(f"[!.]*/{DEFINITION}"))] if path.is_file()]
    tasks: dict[str, Task] = {}
    for task in (task for path in found for task in read_tasks(path.parent)):
        if task.name not in tasks or task.folder.name == task.name:  # a task wins over its release beside it
            tasks[task.name] = task
    return list(tasks.values())


def built_in_tasks() -> list[Task]:
    return _tasks_in(bundled("data_cards"))


def list_tasks(tasks_dir: TasksDir = None) -> list[Task]:
    """Every task. The first place that has a name wins, and the built-in tasks come last."""
    tasks: dict[str, Task] = {}
    for task in [*(task for place in search_path(tasks_dir) for task in _tasks_in(place)), *built_in_tasks()]:
        tasks.setdefault(task.name, task)
    return list(tasks.values())


def embedded_tasks() -> list[Task]:
    """The tasks whose data comes with the installation."""
    return [task for task in list_tasks() if task.corpus.reader and not task.corpus.sources]


def get_task(task: str | Task, tasks_dir: TasksDir = None) -> Task:
    if isinstance(task, Task):
        return task
    tasks = {found.name: found for found in list_tasks(tasks_dir)}
    if task not in tasks:
        raise UsageError(f"{unknown('task', task, tasks)} For a task of your own, give --tasks-dir.")
    return tasks[task]
