"""The rules applied to the runs: which phase each is in, and whether it may take a rank. No score is needed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from evalkit.board.board import Board
from evalkit.board.entries import Entry, Stored
from evalkit.board.rules import Phase, Rules
from evalkit.board.standings import Status
from evalkit.board.validity import saw_gold


class Ruling(NamedTuple):
    """A valid run on one task in one phase. `valid` is the status of one that may take a rank."""

    run: Stored
    task: str
    phase: Phase
    status: Status
    note: str = ""
    replaced_by: str | None = None
    withdrawn_at: datetime | None = None
    is_past_limit: bool = False  # late runs have a limit of their own


def phases_of(rules: Rules, entry: Entry) -> list[Phase]:
    """A baseline stands in every phase on its split, and any other run in the first that was not over, or the last."""
    phases = [phase for phase in rules.schedule if phase.split == entry.split]
    if entry.baseline:
        return phases
    in_time = [phase for phase in phases if entry.submitted and not phase.is_over(entry.submitted)]
    return in_time[:1] or phases[-1:]


def is_late(entry: Entry, phase: Phase) -> bool:
    return not entry.baseline and entry.submitted is not None and phase.is_over(entry.submitted)


def may_replace(rules: Rules, new: Entry, old: Entry) -> str | None:
    """Why one run cannot take another's place, if it cannot."""
    if new.team_key != old.team_key or new.baseline != old.baseline:
        return "it is another team's"
    phases = phases_of(rules, new)
    if phases != phases_of(rules, old):
        return "it is a run of another phase"
    if any(is_late(new, phase) and not is_late(old, phase) for phase in phases):
        return "it came in time, and this run is late"
    return None


def rulings(board: Board, runs: Sequence[Stored], valid_for: Mapping[str, Sequence[str]]) -> Iterator[Ruling]:
    """`runs` are in the order of their arrival. `valid_for` has the tasks of each valid one, by its key."""
    successors = _successors(board.rules, runs, valid_for)
    counted: Counter[tuple[str, str, str, bool]] = Counter()
    sent: dict[tuple[str, str, str, str], str] = {}
    authors: dict[str, Stored] = {}
    for run in runs:
        entry = run.entry
        for phase in phases_of(board.rules, entry):
            for task in valid_for.get(run.key, ()):
                if ruling := _set_aside(board, run, task, phase, successors.get(run.key)):
                    yield ruling
                    continue
                first = sent.setdefault((phase.name, task, entry.team_key, entry.sha256), run.key)
                if first != run.key:
                    yield Ruling(run, task, phase, "duplicate", f"The team had sent the same file before, as {first}.")
                    continue
                tally = (phase.name, task, entry.team_key, is_late(entry, phase))
                counted[tally] += not entry.baseline
                ruling = _by_time_and_count(run, task, phase, counted[tally])
                author = authors.setdefault(entry.sha256, run)
                if author.entry.team_key != entry.team_key:
                    note = f"{ruling.note} {author.entry.team} had sent the same file before, as {author.key}."
                    ruling = ruling._replace(note=note.strip())
                yield ruling


def as_entered(board: Board, runs: Sequence[Stored]) -> list[Ruling]:
    """The rulings if each run is valid for the tasks that its entry lists. No run is opened."""
    return list(rulings(board, runs, {run.key: run.entry.tasks for run in runs}))


def _successors(rules: Rules, runs: Sequence[Stored], valid_for: Mapping[str, Sequence[str]]) -> dict[str, Stored]:
    """The run that replaces each replaced one. An invalid run replaces none."""
    by_key = {run.key: run for run in runs}
    successors: dict[str, Stored] = {}
    for run in runs:
        old = by_key.get(run.entry.replaces or "")
        if old and old is not run and valid_for.get(run.key) and not may_replace(rules, run.entry, old.entry):
            successors.setdefault(old.key, run)
    return successors


def _set_aside(board: Board, run: Stored, task: str, phase: Phase, successor: Stored | None) -> Ruling | None:
    if successor:
        note = f"Replaced by {successor.entry.name or successor.key}."
        return Ruling(run, task, phase, "withdrawn", note, successor.key, successor.entry.submitted)
    if run.withdrawal:
        return Ruling(run, task, phase, "withdrawn", run.withdrawal.reason, None, run.withdrawal.time)
    info = (run.entry.info or {}).get(task)
    if info and saw_gold(info, board.task(task), phase.split):
        return Ruling(run, task, phase, "excluded", f"It was trained on the gold of {phase.split}, which it predicts.")
    return None


def _by_time_and_count(run: Stored, task: str, phase: Phase, count: int) -> Ruling:
    is_past_limit = not run.entry.baseline and 0 < (phase.runs_per_team or 0) < count
    if is_late(run.entry, phase):
        note = f"It arrived after the deadline, {phase.deadline}."
        return Ruling(run, task, phase, "late", note, is_past_limit=is_past_limit)
    if is_past_limit:
        note = f"The team had already sent as many runs as are allowed ({phase.runs_per_team})."
        return Ruling(run, task, phase, "over the limit", note, is_past_limit=True)
    return Ruling(run, task, phase, "valid")
