"""Finding tasks: the built-in ones, an organiser's own, and the older versions of both."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from evalkit.errors import FileError, UsageError, quoted, unknown
from evalkit.files.source import PathLike
from evalkit.files.stored import read_stored
from evalkit.places import bundled
from evalkit.tasks.definition import DEFINITION, Corpus, Task

TasksDir = PathLike | Sequence[PathLike] | None

VERSIONS = "versions"  # in a task's folder: a whole folder for each older version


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
    """The tasks of a task's folder, or of a folder of them. A task comes before its release beside it."""
    if not place.is_dir():
        raise UsageError(f"{place} is not a folder; check --tasks-dir and EVALKIT_TASKS.")
    tasks = []
    for path in [place / DEFINITION, *sorted(place.glob(f"[!.]*/{DEFINITION}"))]:
        if path.is_file():
            tasks += read_tasks(path.parent)
    return sorted(tasks, key=lambda task: task.folder.name not in task.corpus.tasks)


def built_in_tasks() -> list[Task]:
    return list(_built_in_tasks())


@cache
def _built_in_tasks() -> list[Task]:
    return _tasks_in(bundled("data_cards"))


def _current_tasks(tasks_dir: TasksDir) -> list[Task]:
    """The tasks of every place, in the order in which they are sought. A name may repeat."""
    tasks = []
    for place in search_path(tasks_dir):
        tasks += _tasks_in(place)
    return tasks + built_in_tasks()


def list_tasks(tasks_dir: TasksDir = None) -> list[Task]:
    """Every task, at its current version. The first place that has a name wins, and the built-in tasks come last."""
    tasks: dict[str, Task] = {}
    for task in _current_tasks(tasks_dir):
        tasks.setdefault(task.name, task)
    return list(tasks.values())


def embedded_tasks() -> list[Task]:
    """The tasks whose data comes with the installation."""
    return [task for task in list_tasks() if task.corpus.reader and not task.corpus.sources]


def get_task(task: str | Task, tasks_dir: TasksDir = None) -> Task:
    """A task by its name, at its current version, or as `NAME@VERSION` at that one."""
    if isinstance(task, Task):
        return task
    name, version = split_version(task)
    current = _current_tasks(tasks_dir)
    named = [found for found in current if found.name == name]
    if not named:
        known = dict.fromkeys(found.name for found in current)
        raise UsageError(f"{unknown('task', name, known)} For a task of your own, give --tasks-dir.")
    if version is None:
        return named[0]
    seen = set()
    for copy in named:
        for found in task_versions(copy):
            if found.definition.version == version:
                return found
            seen.add(found.definition.version)
    choices = ", ".join(f"{name}@{one}" for one in sorted(seen))
    raise UsageError(f"{name} has no version {quoted(version)} here; there is {choices}.")


def split_version(reference: str) -> tuple[str, str | None]:
    """The name and the version in `NAME@VERSION`. A bare name has no version."""
    name, at, version = reference.partition("@")
    return name, version if at else None


def task_versions(task: Task) -> Iterator[Task]:
    """The task, and then each older version of it that its folder keeps."""
    yield task
    for path in sorted(task.folder.glob(f"{VERSIONS}/[!.]*/{DEFINITION}")):
        yield from (older for older in read_tasks(path.parent) if older.name == task.name)


def current_folder(task: Task) -> Path:
    """The folder of the task's current version, which holds the older ones."""
    above = task.folder.parent
    if above.name == VERSIONS and (above.parent / DEFINITION).is_file():
        return above.parent
    return task.folder


def task_reference(task: Task) -> str:
    """What to give `get_task` for this very task: its name, with the version if that is not the current one."""
    if current_folder(task) == task.folder:
        return task.name
    return f"{task.name}@{task.definition.version}"
