"""Holding a run to a board's tasks. No gold is needed."""

from contextlib import suppress
from dataclasses import replace

from evalkit.board.board import Board
from evalkit.board.entries import Entry
from evalkit.board.sealing import addressed
from evalkit.errors import DataError, Fault, FileError, UsageError, quoted
from evalkit.files.source import Source
from evalkit.kinds.items import AnyItems, Refused
from evalkit.submissions.read import official_name, parse_submission, run_digest
from evalkit.submissions.validate import Validation, Validator
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import get_task, split_version
from evalkit.tasks.submission import Prediction, RunInfo, Submission


def check_run(board: Board, entry: Entry, data: bytes) -> Validation:
    """`data` is the file that was sent, unsealed. Faults name that file alone, never a path."""
    try:
        submission = _submission(entry, data)
        _check_tasks(board, entry, submission)
    except FileError as error:
        return Validation([], error.faults)
    except UsageError as error:
        return Validation([], [Fault(entry.file, None, str(error))])
    # A run that names no task stays with the one that it was accepted for, whatever tasks the board gains.
    task = entry.task or (entry.tasks[0] if len(entry.tasks) == 1 else None)
    validator = board.validator(entry.split)
    for name in board.tasks:
        if earlier := _earlier_items(board, entry, submission, name):
            submission = _carried_over(submission, earlier, validator.items(name))
    return validator.check(submission, task)


def saw_gold(info: RunInfo | None, task: Task, split: str) -> bool:
    """Whether a baseline was trained on the very documents that it predicts."""
    if info is None:
        return False
    source = task.corpus.tasks.get(split_version(info.train_task or "")[0])
    return info.saw_gold or (source is not None and source.splits.get(info.train_split or "") == task.part(split))


def _submission(entry: Entry, data: bytes) -> Submission:
    if run_digest(addressed(entry.team, data) if entry.sealed else data) != entry.sha256:
        raise FileError.at(entry.file, None, "the file has changed since it was added")
    submission = parse_submission(Source(entry.file, data).unpacked(), entry.encoding, entry.info)
    if official_name(entry.file) and not official_name(submission.name):  # a zip may bear the official name
        return replace(submission, name=entry.file)
    return submission


def _check_tasks(board: Board, entry: Entry, submission: Submission) -> None:
    """Refuse other tasks before any of them is loaded, and perhaps fetched."""
    if not board.tasks:
        return
    names = [task.name for task in board.validator(entry.split).offered]
    if entry.task:
        named: dict[str | None, int | None] = {entry.task: None}
    else:
        named = dict.fromkeys(entry.tasks) | {p.task: p.line for p in reversed(submission.predictions)}
    for reference, line in named.items():
        if reference is None or (name := split_version(reference)[0]) in names:
            continue
        if name in board.tasks:
            raise FileError.at(entry.file, line, f"{name} has no split {quoted(entry.split)}")
        raise FileError.at(entry.file, line, f"{quoted(name)} is not a task of this board ({', '.join(board.tasks)})")


def _earlier_items(board: Board, entry: Entry, submission: Submission, name: str) -> AnyItems | None:
    """The items that a run was made for, if the board has another version of the task."""
    task = board.tasks[name]
    version = _made_on(entry, submission, task)
    if version in (None, task.definition.version) or entry.split not in task.definition.splits:
        return None
    try:
        return Validator(entry.split, board.places).items(get_task(f"{name}@{version}", board.places))
    except (UsageError, DataError):  # a board's copy has one version
        return None


def _made_on(entry: Entry, submission: Submission, task: Task) -> str | None:
    info = (entry.info or {}).get(task.name)
    if info and info.task_version:
        return info.task_version
    name, version = split_version(submission.predictions[0].task or "") if submission.predictions else ("", None)
    if name == task.name and version:
        return version
    if task.name in entry.versions:
        return entry.versions[task.name]
    return "1" if task.is_built_in and (info or task.name in entry.tasks) else None  # from 0.1.0


def _carried_over(submission: Submission, earlier: AnyItems, items: AnyItems) -> Submission:
    """Items that have since been removed are passed over, and offsets are read in the texts that the run was given."""
    predictions = []
    for prediction in submission.predictions:
        position = earlier.positions.get(prediction.id)
        if position is None or split_version(prediction.task or items.name)[0] != items.name:
            predictions.append(prediction)
        elif prediction.id in items.positions or prediction.id in items.passed_over:
            if prediction.start is not None:
                with suppress(Refused):  # the fault is named when the run is matched
                    prediction = _with_value(prediction, earlier.parse(prediction, position))
            predictions.append(prediction)
    return replace(submission, predictions=predictions)


def _with_value(old: Prediction, value: object) -> Prediction:
    return Prediction(old.id, value, old.task, no_answer_probability=old.no_answer_probability, line=old.line)
