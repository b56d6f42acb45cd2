"""From a board's runs to its standings: a table for each task and phase."""

import re
from collections import defaultdict
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from evalkit.board.board import Board
from evalkit.board.disclosure import Guard, public_reason
from evalkit.board.entries import Stored, stored_runs
from evalkit.board.ranking import Listed, ranked
from evalkit.board.reported import Reported, read_reported
from evalkit.board.rules import Phase
from evalkit.board.scores import Checked, Referee, Score
from evalkit.board.standings import PhaseStatus, Placing, Standings, TaskStandings
from evalkit.board.statuses import Ruling, phases_of, rulings
from evalkit.errors import Fault
from evalkit.files.stored import format_of
from evalkit.kinds.registry import task_metrics
from evalkit.notices import progress
from evalkit.scoring.result import Result, marks
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import get_task
from evalkit.tasks.submission import RunInfo

_UNPLACED = ("", "")  # in place of a phase and a task


def compute_standings(
    board: Board, phases_over: int, *, preview: bool = False, cache: Path | None = None
) -> tuple[Standings, dict[str, Task]]:
    """The standings once so many phases have ended, and their tasks. A preview seals nothing and hides nothing."""
    judging = _Judging(board, phases_over, preview, cache)
    if judging.is_mixed:
        held = [f"{task.name}@{task.definition.version}" for task in judging.tasks.values()]
        judging = _Judging(replace_fields(board, rules=replace(board.rules, tasks=held)), phases_over, preview, cache)
    judging.referee.cache.drop_unused()
    return judging.standings(), judging.tasks


class _Judging:
    """Every run is checked and scored at once. `is_mixed` says that a plain folder's runs are on several versions."""

    def __init__(self, board: Board, phases_over: int, preview: bool, cache: Path | None) -> None:
        self.board = board
        self.preview = preview
        self.phases = board.rules.schedule
        self.phases_over = phases_over
        self.referee = Referee(board, cache, shows_all=preview)
        self.runs = stored_runs(board.folder)
        self.checked = {run.key: self._check(run) for run in progress(self.runs, "Scoring", unit="run")}
        self.tasks = board.tasks
        self.is_mixed = False
        if not board.tasks:
            self._find_tasks()
        self._admitted: dict[Guard, list[tuple[Placing, Score, Result]]] = defaultdict(list)

    def standings(self) -> Standings:
        listed = self._listed()
        tables = []
        for phase in reversed(self.phases):
            for task in self.tasks.values():
                if phase.split in task.definition.splits:
                    tables.append(self._table(task, phase, listed[phase.name, task.name]))
        return Standings(
            format=format_of(Standings),
            title=self.board.rules.title,
            deadline=self.phases[-1].deadline,
            is_sealed=self._is_sealed(self.phases[-1]),
            is_preview=self.preview,
            stage=self.board.stage,
            phases=[self._status(phase) for phase in self.phases],
            tasks=tables,
            unplaced=[one.row for one in listed[_UNPLACED]],
            corrections=self.board.history.corrections if self.board.history else [],
        )

    def _is_sealed(self, phase: Phase) -> bool:
        return phase.scores == "sealed" and self.phases.index(phase) >= self.phases_over and not self.preview

    def _status(self, phase: Phase) -> PhaseStatus:
        ahead = self.phases.index(phase) - self.phases_over
        state: Literal["over", "open", "to come"] = "over" if ahead < 0 else "to come" if ahead else "open"
        return PhaseStatus(
            name=phase.name,
            split=phase.split,
            until=phase.deadline,
            runs_per_team=phase.runs_per_team or 0,
            scores=phase.scores,
            state=state,
        )

    def _check(self, run: Stored) -> Checked:
        phases = phases_of(self.board.rules, run.entry)
        if not phases and not run.faults:
            return Checked([], [Fault(run.entry.file, None, f"no phase of the board is on {run.entry.split}")])
        return self.referee.check(run, is_scored=not all(map(self._is_sealed, phases)))

    def _find_tasks(self) -> None:
        """Those that a plain folder's runs are for. Runs made on several versions of one are held to the current."""
        versions = defaultdict(set)
        for checked in self.checked.values():
            for outcome in checked.outcomes:
                versions[outcome.task].add(outcome.version)
        self.is_mixed = any(len(found) > 1 for found in versions.values())
        self.tasks = {}
        for name, found in sorted(versions.items()):
            self.tasks[name] = get_task(name if len(found) > 1 else f"{name}@{min(found)}", self.board.places)

    def _listed(self) -> dict[tuple[str, str], list[Listed]]:
        """The rows of each phase and task, in the order in which the runs came."""
        valid_for = {}
        for key, checked in self.checked.items():
            if not checked.faults:
                valid_for[key] = [outcome.task for outcome in checked.outcomes]
        by_run = defaultdict(list)
        # A figure that has been published must stay, so guards see the runs in the order in which they were added.
        for ruling in sorted(rulings(self.board, self.runs, valid_for), key=lambda ruling: ruling.run.entry.number):
            by_run[ruling.run.key].append((ruling, self._valid(ruling)))
        listed: dict[tuple[str, str], list[Listed]] = defaultdict(list)
        for run in self.runs:
            for ruling, one in by_run[run.key]:
                listed[ruling.phase.name, ruling.task].append(one)
            if self.checked[run.key].faults:
                for place in self._places_of_invalid(run):
                    listed[place].append(Listed(self._invalid(run)))
        last = self.phases[-1]
        if not self._is_sealed(last):
            for number, figure in enumerate(read_reported(self.board.folder, self.tasks), 1):
                listed[last.name, figure.task].append(Listed(_reported_row(number, figure)))
        return listed

    def _places_of_invalid(self, run: Stored) -> list[tuple[str, str]]:
        entry = run.entry
        names = [outcome.task for outcome in self.checked[run.key].outcomes] or [*entry.tasks, entry.task or ""]
        places = []
        for name in dict.fromkeys(names):
            if name in self.tasks and entry.split in self.tasks[name].definition.splits:
                places += [(phase.name, name) for phase in phases_of(self.board.rules, entry)]
        return places or [_UNPLACED]

    def _invalid(self, run: Stored) -> Placing:
        row = _row(run)
        if run.withdrawal:
            return replace(row, status="withdrawn", note=run.withdrawal.reason)
        is_hidden = any(self.board.is_gold_hidden(task, run.entry.split) for task in self.tasks.values())
        quotes_words = self.preview or not (is_hidden or run.entry.sealed)
        return replace(row, note=public_reason(self.checked[run.key].faults, quotes_words=quotes_words))

    def _valid(self, ruling: Ruling) -> Listed:
        entry = ruling.run.entry
        info = (entry.info or {}).get(ruling.task)
        shown = dict.fromkeys(["baseline"] * entry.baseline + ["transductive"] * entry.transductive + marks(info))
        row = replace(
            _row(ruling.run), status=ruling.status, note=ruling.note, marks=list(shown), replaced_by=ruling.replaced_by
        )
        outcome = next(one for one in self.checked[row.key].outcomes if one.task == ruling.task)
        if outcome.score is None or self._is_sealed(ruling.phase) or ruling.status in ("duplicate", "excluded"):
            return Listed(row)
        score = outcome.score
        result = score.result
        guard = self.referee.guard(self.referee.items(outcome.task, outcome.version, entry.split))
        if guard and ruling.is_past_limit:  # or else the limit would not bound what a team can learn of the gold
            return Listed(replace(row, note=f"{row.note} Runs past the limit are scored once the gold is released."))
        if guard and (ruling.status != "withdrawn" or _was_shown(ruling)):
            row, score, result = self._guarded(guard, row, score)
        if ruling.status == "withdrawn":
            return Listed(replace(row, note=ruling.note, marks=list(shown)))
        result = replace(result, run=entry.file, info=_without_paths(info))
        status = "ranked" if ruling.status == "valid" else ruling.status
        return Listed(replace(row, status=status, value=result.value, result=result), score)

    def _guarded(self, guard: Guard, row: Placing, score: Score) -> tuple[Placing, Score, Result]:
        """The row, the score that it is ranked by, and the result that it may show."""
        admitted = self._admitted[guard]
        like = "a constant guess"
        items = score.off_constant
        copied, differing, withheld = guard.admit(score.predictions)
        if copied is None:
            digits = task_metrics(self.tasks[score.result.task])[score.result.primary].digits
            result = guard.public(score.result, digits, withheld)
            admitted.append((row, score, result))
        else:
            original, score, result = admitted[copied]
            if differing:
                like = f"the run {original.key}"
                items = differing
        if items:
            note = (
                f"It differs from {like} on only {items} of the items, so its own figures would give their gold away."
            )
            note = f"{row.note} {note} It shares those figures until the gold is released.".strip()
            row = replace(row, marks=[*row.marks, "near copy"], note=note)
        return row, score, result

    def _table(self, task: Task, phase: Phase, listed: list[Listed]) -> TaskStandings:
        definition = task.definition
        is_hidden = self.board.is_gold_hidden(task, phase.split) and not self.preview
        evaluator = None  # for the order under other metrics, which would tell of them
        if not is_hidden and any(one.score for one in listed):
            evaluator = self.referee.evaluator(self.referee.items(task.name, definition.version, phase.split))
        rows, orders = ranked(listed, task_metrics(task)[definition.primary].better, evaluator)
        return TaskStandings(
            task=task.name,
            version=definition.version,
            phase=phase.name,
            split=phase.split,
            is_sealed=self._is_sealed(phase),
            is_gold_hidden=is_hidden,
            primary=definition.primary,
            signature=next((row.result.signature for row in rows if row.result), None),
            rows=rows,
            orders=orders,
        )


def _row(run: Stored) -> Placing:
    submitted = run.entry.submitted and run.entry.submitted.replace(microsecond=0)
    return Placing(key=run.key, team=run.entry.team, name=run.entry.name, status="invalid", submitted=submitted)


def _reported_row(number: int, figure: Reported) -> Placing:
    return Placing(
        key=f"reported-{number}",
        team=figure.system,
        name=figure.name,
        status="reported",
        marks=["late"] if figure.is_late else [],
        value=figure.value,
        note=figure.source,
    )


def _was_shown(ruling: Ruling) -> bool:
    """Whether a withdrawn run's score may have been on the site."""
    return ruling.phase.scores == "live" or ruling.withdrawn_at is None or ruling.phase.is_over(ruling.withdrawn_at)


def _without_paths(info: RunInfo | None) -> RunInfo | None:
    """A model is named by its place on the hub, or by its folder's name alone."""
    if info is None or info.model is None or re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", info.model):
        return info
    return replace(info, model=re.split(r"[/\\]", info.model.rstrip("/\\"))[-1])
