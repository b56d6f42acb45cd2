"""Listing and checking a board's runs without gold or key."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalkit.board.board import Board, open_board
from evalkit.board.entries import ENTRY, RUNS, Stored, stored_runs
from evalkit.board.standings import Status
from evalkit.board.statuses import is_late, phases_of, rulings
from evalkit.board.times import moment_of
from evalkit.board.validity import check_run
from evalkit.errors import quoted
from evalkit.files.source import PathLike, read_source
from evalkit.tasks.registry import TasksDir


class Listing(NamedTuple):
    """A run on one task. A sealed run is taken to be valid for the tasks that `add` found it valid for."""

    key: str
    team: str
    name: str
    task: str
    phase: str
    status: Status
    note: str


def list_runs(board: PathLike, *, tasks_dir: TasksDir = None) -> list[Listing]:
    """Every run of a board, oldest first, with its status."""
    opened = open_board(board, tasks_dir)
    return _listings(opened, stored_runs(opened.folder))


def check_board(
    board: PathLike, new: Sequence[PathLike] = (), *, received: str | datetime | None = None, tasks_dir: TasksDir = None
) -> list[str]:
    """Why runs cannot be ranked. `new` names the files or folders of a contribution that arrived at `received`."""
    opened = open_board(board, tasks_dir)
    runs = stored_runs(opened.folder)
    listings = _listings(opened, runs)
    if not new:
        return _problems(listings)
    files = _files_in(new)
    added = [run for run in runs if run.path.parent.resolve() / run.path.name in files and _is_whole(run, files)]
    problems = list(_strays(opened, added, files))
    for run in added:
        problems += _false_claims(opened, run, moment_of(received))
    keys = {run.key for run in added}
    problems += _problems([one for one in listings if one.key in keys])
    problems += _displaced(_listings(opened, [run for run in runs if run.key not in keys]), listings)
    if not added:
        problems.append("the change holds no run; add one with `evalkit leaderboard add`")
    return problems


def _listings(board: Board, runs: list[Stored]) -> list[Listing]:
    by_run: dict[str, list[Listing]] = {}
    valid_for = {}
    for run in runs:
        entry = run.entry
        valid_for[run.key], fault = _validity(board, run)
        by_run[run.key] = []
        if fault:
            status: Status = "withdrawn" if run.withdrawal else "invalid"
            phase = ", ".join(phase.name for phase in phases_of(board.rules, entry))
            by_run[run.key].append(Listing(run.key, entry.team, entry.name, entry.task or "", phase, status, fault))
    for run, task, ruled, status, note, *_ in rulings(board, runs, valid_for):
        by_run[run.key].append(Listing(run.key, run.entry.team, run.entry.name, task, ruled.name, status, note))
    return [listing for listings in by_run.values() for listing in listings]


def _validity(board: Board, run: Stored) -> tuple[list[str], str]:
    """The tasks that a run is valid for, or else its first fault."""
    if run.faults:
        return [], str(run.faults[0])
    if not phases_of(board.rules, run.entry):
        return [], f"no phase of the board is on {quoted(run.entry.split)}"
    if run.entry.sealed:
        tasks = [task for task in run.entry.tasks if task in board.tasks]
        return tasks, "" if tasks else "it was valid for no task of this board when it was sealed"
    validation = check_run(board, run.entry, read_source(run.path).data)
    if validation.faults:
        return [], str(validation.faults[0])
    return [matched.items.name for matched in validation.matches], ""


def _problems(listings: list[Listing]) -> list[str]:
    return [
        f"{one.task or 'no task'}: {one.team} ({one.key}) is {one.status}: {one.note}"
        for one in listings
        if one.status in ("invalid", "over the limit", "duplicate", "excluded")
    ]


def _files_in(places: Sequence[PathLike]) -> set[Path]:
    """Links are named, not followed."""
    files = set()
    for place in map(Path, places):
        is_folder = place.is_dir() and not place.is_symlink()
        for path in place.rglob("*") if is_folder else [place]:
            if path.is_symlink() or not path.is_dir():
                files.add(path.parent.resolve() / path.name)
    return files


def _is_whole(run: Stored, files: set[Path]) -> bool:
    return run.path.parent.resolve() / ENTRY in files


def _strays(board: Board, added: list[Stored], files: set[Path]) -> Iterator[str]:
    own = {run.path.parent.resolve() / name for run in added for name in (ENTRY, run.path.name)}
    for path in sorted(files - own):
        name = path.relative_to(board.folder.resolve()) if path.is_relative_to(board.folder.resolve()) else path
        yield f"{quoted(name.as_posix())} is no part of a new run, as `add` writes one in {RUNS}/"


def _false_claims(board: Board, run: Stored, received: datetime) -> Iterator[str]:
    entry = run.entry
    if run.faults:
        return
    if run.path.parent.parent.resolve() != (board.folder / RUNS).resolve() or not run.key.startswith(entry.key):
        yield f"{run.key} has an entry that was changed after `add` wrote it; add the run again"
    if entry.baseline:
        yield f"{run.key} is marked as a baseline, which only the organisers add; give `leaderboard add` a --team"
        return
    if entry.submitted is None or entry.receipt:
        yield f"{run.key} has an entry that `add` did not write; add the run again"
    if board.rules.public_key and board.stage != "gold" and not entry.sealed:
        yield f"{run.key} is not sealed, as the board's runs must be; add it again"
    arrived = replace(entry, submitted=received)
    claimed = [(phase, is_late(entry, phase)) for phase in phases_of(board.rules, entry)]
    if claimed != [(phase, is_late(arrived, phase)) for phase in phases_of(board.rules, arrived)]:
        yield f"{run.key} arrived after the deadline, but its entry does not say so; add it again"


def _displaced(before: list[Listing], after: list[Listing]) -> Iterator[str]:
    """Accepted runs that the new ones push out, other than by replacing them."""
    statuses = {(one.key, one.task, one.phase): one.status for one in after}
    for one in before:
        status = statuses.get((one.key, one.task, one.phase))
        if status not in (one.status, "withdrawn"):
            yield f"{one.task}: the change would make {one.key}, which is on the board already, {status or 'vanish'}"
