"""A board, opened: its rules, and each of its tasks at the version that the board records."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from evalkit.authoring.stages import Stage
from evalkit.board.entries import stored_runs
from evalkit.board.history import History, read_history
from evalkit.board.rules import RULES, Rules, read_rules
from evalkit.errors import FileError, quoted
from evalkit.files.source import PathLike
from evalkit.files.stored import format_of
from evalkit.submissions.validate import Validator
from evalkit.tasks.definition import DEFINITION, Task
from evalkit.tasks.registry import TasksDir, get_task, read_tasks, search_path, split_version

COPIES = "tasks"  # in a board: the release of each of the organisers' own corpora


@dataclass
class Board:
    """`private` are the folders that may hold the gold, and the key of sealed runs."""

    folder: Path
    rules: Rules
    history: History | None
    private: list[Path]
    _validators: dict[str, Validator] = field(default_factory=dict, init=False, repr=False)

    @property
    def stage(self) -> Stage:
        return self.history.stage if self.history else "test"

    @property
    def places(self) -> list[Path]:
        """Where tasks are sought: the private folders first, and then the board's own copies."""
        copies = self.folder / COPIES
        return [*self.private, copies] if copies.is_dir() else self.private

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """Empty for a plain folder of runs, whose runs name their tasks."""
        tasks = {split_version(reference)[0]: self._task(reference) for reference in self.rules.tasks}
        for phase in self.rules.phases:
            if not any(phase.split in task.definition.splits for task in tasks.values()):
                wrong = f"the phase {phase.name} is on {quoted(phase.split)}, which is a split of none of the tasks"
                raise FileError.at(self.folder / RULES, None, wrong)
        return tasks

    @cached_property
    def copies(self) -> dict[str, Task]:
        """The tasks as the board's copies have them."""
        paths = sorted(self.folder.glob(f"{COPIES}/[!.]*/{DEFINITION}"))
        return {task.name: task for path in paths for task in read_tasks(path.parent)}

    def task(self, name: str) -> Task:
        return self.tasks.get(name) or get_task(name, self.places)

    def validator(self, split: str) -> Validator:
        if split not in self._validators:
            offered = [task for task in self.tasks.values() if split in task.definition.splits]
            self._validators[split] = Validator(split, self.places, offered)
        return self._validators[split]

    def is_gold_hidden(self, task: Task, split: str) -> bool:
        if split not in task.definition.splits or task.is_public(split):
            return False
        return not (self.history and self.history.stage == "gold" and task.name in self.history.versions)

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.folder.resolve())

    def _task(self, reference: str) -> Task:
        name, held = split_version(reference)
        if held:
            return get_task(reference, self.places)
        if self.history and name in self.history.versions:
            return get_task(f"{name}@{self.history.versions[name]}", self.places)
        current = get_task(name, self.places)
        if self.history is None and current.is_built_in:  # the board dates from when they had one version
            return get_task(f"{name}@1", self.places)
        return current


def open_board(folder: PathLike, tasks_dir: TasksDir = None) -> Board:
    folder = Path(folder)
    return Board(folder, read_rules(folder), read_history(folder), search_path(tasks_dir))


def open_board_or_runs(folder: PathLike, tasks_dir: TasksDir = None) -> Board:
    """A board, or a plain folder of runs as a board without rules."""
    folder = Path(folder)
    if not folder.is_dir():
        raise FileError.at(folder, None, "this is not a folder; give a board, or a folder of runs")
    if (folder / RULES).is_file():
        return open_board(folder, tasks_dir)
    if not stored_runs(folder):
        raise FileError.at(
            folder, None, f"the folder has no {RULES} and no runs; start with `evalkit leaderboard init`"
        )
    return Board(folder, Rules(format_of(Rules), "Leaderboard", []), None, search_path(tasks_dir))
