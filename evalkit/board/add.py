"""Adding runs to a board, and withdrawing them. Neither changes or deletes a file that is there."""

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalkit.board.board import Board, open_board
from evalkit.board.entries import (
    ENTRY,
    RUNS,
    Entry,
    Stored,
    Withdrawal,
    entry_of,
    find_run,
    stored_runs,
    withdrawal_path,
)
from evalkit.board.names import checked_name, shown, team_key
from evalkit.board.rules import read_rules
from evalkit.board.sealing import addressed, seal
from evalkit.board.statuses import as_entered, is_late, may_replace, phases_of
from evalkit.board.times import moment_of
from evalkit.board.validity import check_run, saw_gold
from evalkit.errors import Fault, FileError, UsageError, quoted
from evalkit.files.source import PathLike, Source, read_source
from evalkit.files.stored import format_of, write_stored
from evalkit.files.swap import change_folder, locked
from evalkit.submissions.read import run_digest, run_files
from evalkit.submissions.validate import Validation
from evalkit.tasks.registry import TasksDir, split_version

_UNNAMED = "its name does not say whose run it is"


class Added(NamedTuple):
    added: list[Stored]
    refused: list[Fault]
    notices: list[str]


def add_runs(
    board: PathLike,
    run: PathLike,
    team: str | None = None,
    *,
    name: str | None = None,
    task: str | None = None,
    phase: str | None = None,
    submitted: str | datetime | None = None,
    replaces: str | None = None,
    baseline: bool = False,
    transductive: bool = False,
    keep_invalid: bool = False,
    encoding: str = "utf-8",
    tasks_dir: TasksDir = None,
) -> Added:
    """Add a run, or each file in a folder of runs. Without `team`, the file's official name or its record gives one.

    The time of arrival decides the phase, unless `phase` names one. `replaces` is the key of a run to withdraw.
    """
    opened = open_board(board, tasks_dir)
    is_folder = Path(run).is_dir()
    if is_folder and replaces:
        raise UsageError("--replace takes one run, not a folder of them.")
    moment = moment_of(submitted)
    outcome = Added([], [], [])
    with locked(opened.folder):  # the count and the write are one step
        runs = stored_runs(opened.folder)
        for path in run_files(Path(run)) if is_folder else [Path(run)]:
            try:
                source = read_source(path)
                entry = entry_of(source, team and checked_name(team, "team's name"))
                if not entry.team and is_folder:
                    outcome.notices.append(f"{path} is passed over: {_UNNAMED}, as 1_team_1 does.")
                    continue
                if not entry.team:
                    raise FileError.at(path, None, f"{_UNNAMED}; give --team")
                entry = replace(
                    entry,
                    name=checked_name(name or entry.name, "run's name"),
                    task=task and split_version(task)[0],
                    encoding=encoding,
                    baseline=baseline or entry.baseline,
                    transductive=transductive,
                    replaces=replaces,
                )
                _add(opened, runs, timed(opened, entry, moment, phase), source, keep_invalid, outcome)
            except FileError as error:
                if not is_folder:
                    raise
                outcome.refused.extend(error.faults)
    return outcome


def withdraw_run(board: PathLike, key: str, reason: str) -> Stored:
    """Take a run out of the ranking. It stays on the board, and the site lists it with the reason."""
    board = Path(board)
    read_rules(board)
    if not shown(reason):
        raise UsageError("Give a reason: the site shows it beside the run.")
    with locked(board):
        run = find_run(stored_runs(board), key)
        if run.withdrawal:
            raise UsageError(f"{run.key} has been withdrawn already: {run.withdrawal.reason}")
        withdrawal = Withdrawal(format_of(Withdrawal), shown(reason), moment_of(None))
        write_stored(withdrawal_path(board, run.key), withdrawal)
    return run._replace(withdrawal=withdrawal)


def timed(board: Board, entry: Entry, moment: datetime, phase_name: str | None = None) -> Entry:
    """The entry with its time, and with the split of its phase."""
    rules = board.rules
    phase = rules.phase_named(phase_name) if phase_name else rules.current_phase(moment)
    if entry.baseline:
        splits = {info.split for info in (entry.info or {}).values()} & {one.split for one in rules.schedule}
        split = phase.split if phase_name else min(splits, default=rules.schedule[-1].split)
        return replace(entry, split=split)
    if rules.schedule.index(phase) > rules.phases_over(moment):
        raise UsageError(f"The phase {phase.name} has not begun: {rules.current_phase(moment).name} is still open.")
    return replace(entry, submitted=moment, split=phase.split)


def accepted(board: Board, entry: Entry, validation: Validation) -> Entry:
    """The entry with the tasks that its run is valid for."""
    names = [matched.items.name for matched in validation.matches] if validation.is_valid else []
    return replace(entry, tasks=names, versions={name: board.task(name).definition.version for name in names})


def store_run(board: Board, runs: list[Stored], entry: Entry, content: bytes, called: str) -> Stored:
    """Write a run's folder if the rules let it in, and append it to `runs`. `called` names it in messages."""
    team = entry.team_key
    own = [run for run in runs if run.entry.team_key == team]
    spellings = [name for name in board.rules.teams if team_key(name) == team] + [run.entry.team for run in own]
    entry = replace(entry, team=next(iter(spellings), entry.team), number=len(runs))
    if entry.replaces:
        entry = replace(entry, replaces=_replaced(board, runs, entry).key)
    key = _free_key(entry.key, {run.key for run in runs})
    folder = board.folder / RUNS / key
    new = Stored(key, entry, folder / entry.stored_file)
    if refusal := _refusal(board, own, new):
        raise FileError.at(called, None, refusal)
    with change_folder(folder) as draft:
        (draft / entry.stored_file).write_bytes(content)
        write_stored(draft / ENTRY, entry)
    runs.append(new)
    return new


def _free_key(key: str, taken: set[str]) -> str:
    """A file that was withdrawn may be sent again."""
    if key not in taken:
        return key
    return next(f"{key}-{number}" for number in count(2) if f"{key}-{number}" not in taken)


def _add(board: Board, runs: list[Stored], entry: Entry, source: Source, keep_invalid: bool, outcome: Added) -> None:
    validation = check_run(board, entry, source.data)
    check_honest(board, entry, source.name)
    if validation.faults and (entry.replaces or not keep_invalid):
        faults = [f._replace(file=source.name + f.file.removeprefix(entry.file)) for f in validation.faults]
        raise FileError([*phase_hint(board, entry, source.name), *faults])
    entry = accepted(board, entry, validation)
    content = source.data
    if board.rules.public_key and board.stage != "gold":
        content = addressed(entry.team, content)
        entry = replace(entry, sealed=True, sha256=run_digest(content))
        content = seal(content, board.rules.public_key)
    outcome.added.append(store_run(board, runs, entry, content, source.name))
    if any(is_late(entry, phase) for phase in phases_of(board.rules, entry)):
        outcome.notices.append(f"{source.name} is late: it is listed apart, and takes no rank.")
    if validation.faults:
        outcome.notices.append(f"{source.name} is invalid: it is listed, and takes no rank. {validation.faults[0]}")


def phase_hint(board: Board, entry: Entry, called: str) -> list[Fault]:
    """Which split a refused run was held to, where the board has several."""
    if len({phase.split for phase in board.rules.schedule}) < 2:
        return []
    phase = phases_of(board.rules, entry)[-1]
    return [Fault(called, None, f"it is not a valid run on {phase.split}, the split of the phase {phase.name}")]


def check_honest(board: Board, entry: Entry, called: str) -> None:
    """Such a run is not even listed, since its predictions are the gold, and a board is public."""
    for name, info in (entry.info or {}).items():
        task = board.tasks.get(name)
        if task and entry.split in task.definition.splits and saw_gold(info, task, entry.split):
            cause = f"it was trained on the gold of {name}'s {entry.split}, which it predicts and would give away"
            raise FileError.at(called, None, f"{cause}; train it on train")


def _replaced(board: Board, runs: list[Stored], entry: Entry) -> Stored:
    key = entry.replaces or ""
    possible = [run for run in runs if not may_replace(board.rules, entry, run.entry) and run.key.startswith(key)]
    old = find_run(possible or runs, key)
    refusal = may_replace(board.rules, entry, old.entry)
    if old.withdrawal or any(run.entry.replaces == old.key and run.entry.tasks for run in runs):
        refusal = "it has been withdrawn or replaced already"
    if refusal:
        raise UsageError(f"{old.key} cannot be replaced: {refusal}.")
    return old


def _refusal(board: Board, runs: list[Stored], new: Stored) -> str | None:
    entry = new.entry
    if not entry.tasks and any(run.entry.key == entry.key for run in runs):
        return f"this run is already on the board, as {entry.key}"
    rulings = as_entered(board, [*runs, new])
    for ruling in rulings:
        if ruling.run is not new:
            continue
        if ruling.status == "duplicate":
            first = next(run for run in reversed(runs) if _is_same_file(run.entry, entry))
            return f"this run is already on the board, as {first.key}"
        if ruling.status == "over the limit":
            sent = (
                f"{quoted(entry.team)} has already sent the {ruling.phase.runs_per_team} runs that {ruling.task} allows"
            )
            return f"{sent}; --replace KEY puts this one in the place of another"
    return None


def _is_same_file(first: Entry, second: Entry) -> bool:
    return (first.team_key, first.sha256) == (second.team_key, second.sha256)
