"""Finding the tasks that a run is for, and checking it against them. No gold is needed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from evalkit.corpora.store import load_split
from evalkit.errors import Fault, FileError, UsageError, quoted, some
from evalkit.kinds.items import AnyItems
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.submissions.hints import splits_with
from evalkit.submissions.match import Matched, match
from evalkit.submissions.read import RunLike, official_name, read_submission
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import TasksDir, built_in_tasks, get_task, list_tasks, split_version
from evalkit.tasks.submission import Prediction, Submission


@dataclass(frozen=True)
class Validation:
    """A run, matched with each task that it is for. It is valid if it has no faults."""

    matches: list[Matched]
    faults: list[Fault]

    @property
    def is_valid(self) -> bool:
        return not self.faults

    @classmethod
    def of(cls, matches: list[Matched], other_faults: Sequence[Fault]) -> "Validation":
        faults = dict.fromkeys([*other_faults, *(fault for matched in matches for fault in matched.faults)])
        return cls(matches, sorted(faults, key=lambda fault: (fault.line is None, fault.line)))

    def checked(self) -> list[Matched]:
        if self.faults:
            raise FileError(self.faults)
        return self.matches


@dataclass
class Validator:
    """Checks runs, loading each split once. `offered` tasks come before all others of the same name or number."""

    split: str = "test"
    tasks_dir: TasksDir = None
    offered: Sequence[Task] = ()
    _items: dict[str | Task, AnyItems] = field(default_factory=dict)

    def items(self, task: str | Task) -> AnyItems:
        if task not in self._items:
            name = task.name if isinstance(task, Task) else split_version(task)[0]
            found = get_task(next((t for t in self.offered if t.name == name), task), self.tasks_dir)
            if found not in self._items:
                self._items[found] = kind_of(found).items(found, self.split, load_split(found, self.split))
            self._items[task] = self._items[found]
        return self._items[task]

    def check(
        self, submission: Submission, task: str | Task | None = None, *, allow_missing: bool = False
    ) -> Validation:
        faults, matches = list(submission.faults), []
        if not submission.predictions:
            return Validation.of([], faults or [Fault(submission.name, None, "the run has no predictions")])
        by_task: dict[str | None, list[Prediction]] = defaultdict(list)
        for prediction in submission.predictions:
            by_task[prediction.task].append(prediction)
        if task is not None:
            name = self.items(task).name
            own = {named for named in by_task if named is None or split_version(named)[0] == name}
            if not own:
                wrong = f"the run is for {some(list(by_task))}, not for {name}; leave out --task, or send the right run"
                return Validation.of([], [*faults, Fault(submission.name, submission.predictions[0].line, wrong)])
            by_task = {max(filter(None, own), default=name): [p for p in submission.predictions if p.task in own]}
        elif None in by_task:
            named = [name for name in by_task if name]
            if (
                implied := named[0] if len(named) == 1 else None if named else self._by_number(submission.name)
            ) is None:
                return Validation.of([], [*faults, self._unnamed(submission.name, by_task[None])])
            by_task = {implied: submission.predictions}
        for named_task, predictions in by_task.items():
            name, version = split_version(str(named_task))
            version = version or self._recorded_version(submission, name)
            try:
                items = self.items(task or (f"{name}@{version}" if version else name))
            except UsageError as error:
                faults.append(Fault(submission.name, predictions[0].line, str(error)))
            else:
                if version not in (None, items.version):
                    notify(f"{submission.name} was made on {name}@{version}, and is held to {name}@{items.version}.")
                matches.append(match(submission, predictions, items, allow_missing=allow_missing))
        return Validation.of(matches, faults)

    def _recorded_version(self, submission: Submission, name: str) -> str | None:
        """The version on which a baseline ran. Records without one date from when built-in tasks were at version 1."""
        info = (submission.info or {}).get(name)
        if info is None:
            return None
        if info.task_version is None and any(task.name == name for task in built_in_tasks()):
            return "1"
        return info.task_version

    def _by_number(self, file: str) -> str | None:
        if name := official_name(file):
            for task in self.offered or list_tasks(self.tasks_dir):
                if task.definition.number == name.number:
                    return task.name
        return self.offered[0].name if len(self.offered) == 1 else None

    def _unnamed(self, file: str, predictions: list[Prediction]) -> Fault:
        keys = [prediction.id for prediction in predictions[-20:]]
        fitting = [
            task.name
            for task, split in splits_with(keys, self.offered or list_tasks(self.tasks_dir))
            if split == self.split
        ]
        hint = f" (its ids are those of {', '.join(map(quoted, fitting))})" if fitting else ""
        return Fault(
            file,
            predictions[0].line,
            f'the record names no task; give --task or --gold, or add "task" to each line{hint}',
        )


def validate(
    run: RunLike,
    task: str | Task | None = None,
    *,
    split: str = "test",
    encoding: str = "utf-8",
    tasks_dir: TasksDir = None,
) -> Validation:
    """Every fault of a run, each with its line and its fix."""
    try:
        submission = read_submission(run, encoding=encoding)
    except FileError as error:
        return Validation([], error.faults)
    return Validator(split, tasks_dir).check(submission, task)
