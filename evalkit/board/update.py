"""Bringing a board up to its tasks' current versions, or to a later stage of their release."""

from dataclasses import replace as replace_fields
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalkit.authoring.stages import STAGES, Stage
from evalkit.board.board import COPIES, Board, open_board
from evalkit.board.cache import cache_folder
from evalkit.board.copies import write_copies
from evalkit.board.entries import opened_path, stored_runs
from evalkit.board.history import HISTORY, Correction, History, Move
from evalkit.board.names import shown
from evalkit.board.scores import Referee
from evalkit.board.standings import Standings
from evalkit.board.tables import compute_standings
from evalkit.board.times import moment_of
from evalkit.corpora.store import load_split
from evalkit.corpora.views import with_gold_of
from evalkit.errors import DataError, FileError, UsageError
from evalkit.files.source import PathLike
from evalkit.files.stored import format_of, write_stored
from evalkit.files.swap import change_folder, locked
from evalkit.files.write import write_file
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir, get_task


class Updated(NamedTuple):
    """`corrections` are those that this update made."""

    history: History
    corrections: list[Correction]
    notices: list[str]


def update_board(
    board: PathLike, *, stage: Stage | None = None, reason: str = "", tasks_dir: TasksDir = None
) -> Updated:
    """Follow each task's current version, take in tasks that the rules have gained, and renew the board's copies.

    The gold stage publishes the gold and opens the sealed runs. Everything changes in one step.
    """
    with locked(Path(board)):
        old = open_board(board, tasks_dir)
        stage = stage or old.stage
        _check_stage(old, stage)
        tasks = [get_task(reference, old.places) for reference in old.rules.tasks]
        history = History(
            format=format_of(History),
            versions={task.name: task.definition.version for task in tasks},
            stage=old.stage,
            corrections=old.history.corrections if old.history else [],
        )
        new = replace_fields(old, history=history)
        superseded: list[str] = []
        with change_folder(old.folder, superseded) as draft:
            superseded += write_copies(old, tasks, stage, draft)
            corrections, notices = _corrections(old, new, shown(reason))
            history = replace(history, stage=stage, corrections=[*history.corrections, *corrections])
            write_stored(draft / HISTORY, history)
            if stage == "gold":
                _open_runs(new, draft)
    return Updated(history, corrections, notices)


def _as_copied(board: Board) -> Board:
    """The board at the versions that its participants have, whatever the rules now ask for."""
    versions = {name: task.definition.version for name, task in (board.tasks | board.copies).items()}
    versions |= board.history.versions if board.history else {}
    held = [f"{name}@{versions[name]}" for name in board.tasks]
    return replace_fields(board, rules=replace(board.rules, tasks=held))


def _check_stage(board: Board, stage: Stage) -> None:
    if stage in STAGES and STAGES.index(stage) < STAGES.index(board.stage):
        raise UsageError(f"The board is at the stage {board.stage}, and what is in {COPIES}/ may have been published.")
    last = board.rules.schedule[-1]
    if stage == "gold" and last.end and not last.is_over(moment_of(None)):
        raise UsageError(f"The gold cannot be released while runs are taken: {last.name} lasts until {last.deadline}.")


def _corrections(old: Board, new: Board, reason: str) -> tuple[list[Correction], list[str]]:
    old = _as_copied(old)
    changed = [
        name for name, task in new.tasks.items() if task.definition.version != old.tasks[name].definition.version
    ]
    if not changed:
        return [], []
    phases_over = new.rules.phases_over(moment_of(None))
    cache = cache_folder(new.folder, "site", [new.folder])
    before, _ = compute_standings(old, phases_over, cache=cache)
    after, _ = compute_standings(new, phases_over, cache=cache)
    corrections = []
    for name in changed:
        correction = _correction(old.tasks[name], new.tasks[name], reason)
        corrections.append(replace(correction, moves=_moves(before, after, name)))
    return corrections, _newly_invalid(before, after)


def _correction(old: Task, new: Task, reason: str) -> Correction:
    counts: dict[str, dict[str, int]] = {"labels": {}, "texts": {}, "added": {}, "removed": {}}
    for split in dict.fromkeys([*new.definition.splits, *old.definition.splits]):
        then = _documents(old, split)
        now = _documents(new, split)
        kept = [(then[key], now[key]) for key in then if key in now]
        counts["labels"][split] = sum(_changed_labels(*pair) for pair in kept)
        counts["texts"][split] = sum(first.text != second.text for first, second in kept)
        counts["added"][split] = len(now) - len(kept)
        counts["removed"][split] = len(then) - len(kept)
    counts = {what: {split: n for split, n in by_split.items() if n} for what, by_split in counts.items()}
    return Correction(
        task=new.name,
        day=moment_of(None).date(),
        before=old.definition.version,
        after=new.definition.version,
        changed_labels=counts["labels"],
        changed_texts=counts["texts"],
        added=counts["added"],
        removed=counts["removed"],
        reason=reason,
    )


def _documents(task: Task, split: str) -> dict[str, Document]:
    """With only the gold that this task asks for: its corpus may hold other tasks' too."""
    if split not in task.definition.splits:
        return {}
    try:
        return {document.id: document for document in with_gold_of([task], load_split(task, split))}
    except DataError:
        if task.corpus.parts[task.part(split)].sha256:
            raise
        return {}  # a part that users bring, and that nobody has brought


def _changed_labels(then: Document, now: Document) -> int:
    changed = int(then.years != now.years or then.label != now.label)
    old_answers = _answers(then)
    new_answers = _answers(now)
    return changed + sum(old_answers.get(name) != new_answers.get(name) for name in old_answers | new_answers)


def _answers(document: Document) -> dict[str, list[str]]:
    """Without their offsets, which a mended text moves."""
    return {name: [span.text for span in spans] for name, spans in (document.answers or {}).items()}


def _moves(before: Standings, after: Standings, task: str) -> list[Move]:
    ranks = {(t.phase, row.key): row.rank for t in before.tasks if t.task == task for row in t.rows}
    moves = []
    for table in after.tasks:
        for row in table.rows if table.task == task else ():
            if (rank := ranks.get((table.phase, row.key))) != row.rank:
                moves.append(Move(table.phase, row.key, row.label, rank, row.rank))
    return moves


def _newly_invalid(before: Standings, after: Standings) -> list[str]:
    def invalid(standings: Standings) -> dict[str, str]:
        rows = [row for table in standings.tasks for row in table.rows] + standings.unplaced
        return {row.key: row.note for row in rows if row.status == "invalid"}

    already = invalid(before)
    return [f"{key} is no longer valid: {note}" for key, note in invalid(after).items() if key not in already]


def _open_runs(board: Board, draft: Path) -> None:
    referee = Referee(board, None)
    for run in stored_runs(board.folder):
        if run.entry.sealed:
            try:
                data = referee.opened(run)
            except FileError:  # the site lists it as invalid
                continue
            write_file(opened_path(draft, run), data)
