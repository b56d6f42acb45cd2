"""A board as a platform sees it: a round for each task in each phase, with its times, its limit and its gold."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from evalkit.authoring.folder import write_folder
from evalkit.board.board import Board
from evalkit.board.rules import Phase
from evalkit.bundles.archive import files_in, zipped
from evalkit.bundles.programs.worker import SCORING, Scoring
from evalkit.corpora.store import load_split
from evalkit.errors import UsageError
from evalkit.files.stored import write_stored
from evalkit.kinds.items import AnyItems
from evalkit.kinds.registry import kind_of, task_metrics
from evalkit.metrics.base import AnyMetric
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, hashed

NO_LIMIT = 100_000  # runs; a platform's own defaults are low


@dataclass(frozen=True)
class Round:
    task: Task
    phase: Phase
    start: datetime
    is_gold_hidden: bool
    is_sealed: bool  # until its end, which is still to come

    @property
    def end(self) -> datetime | None:
        return self.phase.end and self.phase.end.replace(microsecond=0)

    @property
    def limit(self) -> int:
        return self.phase.runs_per_team or NO_LIMIT

    @cached_property
    def documents(self) -> list[Document]:
        """Without private columns, and in an order that tells nothing, since messages name the first missing ids."""
        documents = [replace(document, metadata=None) for document in load_split(self.task, self.phase.split)]
        return sorted(documents, key=lambda document: hashed(document.id))

    @cached_property
    def items(self) -> AnyItems:
        return kind_of(self.task).items(self.task, self.phase.split, self.documents)

    @cached_property
    def metrics(self) -> dict[str, AnyMetric]:
        """The primary one first. It stands alone while the gold is hidden, as it does on the board's site."""
        known = task_metrics(self.task)
        others = [] if self.is_gold_hidden else kind_of(self.task).summary
        return {name: known[name] for name in [self.task.definition.primary, *others]}

    @property
    def scoring(self) -> Scoring:
        """Where many runs can probe hidden gold, each further digit would tell more of it."""
        can_probe = self.is_gold_hidden and (self.phase.scores == "live" or not self.phase.runs_per_team)
        digits = self.metrics[self.task.definition.primary].digits if can_probe else None
        return Scoring(self.phase.split, list(self.metrics), digits, self.is_sealed)

    def reference(self) -> bytes:
        """A zip of a task's folder that has this one task and split, with the gold."""
        split = self.phase.split
        definition = replace(self.task.definition, splits={split: split})
        corpus = replace(self.task.corpus, reader=None, sources={}, public=(), tasks={})
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_folder(
                folder, corpus, {split: self.documents}, "Gold. Not for participants.\n", {self.task.name: definition}
            )
            write_stored(folder / SCORING, self.scoring)
            return zipped(files_in(folder))


def rounds_of(board: Board, task: Task, now: datetime) -> list[Round]:
    """The first starts today, or a day before its end. Each other one starts a second after the one before."""
    schedule = board.rules.schedule
    start = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if first_end := schedule[0].end:
        start = min(start, first_end.replace(microsecond=0) - timedelta(days=1))
    rounds = []
    for phase in schedule:
        if phase.split in task.definition.splits:
            is_sealed = phase.scores == "sealed" and not phase.is_over(now)
            rounds.append(Round(task, phase, start, board.is_gold_hidden(task, phase.split), is_sealed))
        if phase.end:
            start = phase.end.replace(microsecond=0) + timedelta(seconds=1)
    if not rounds:
        raise UsageError(f"{task.name} has none of the splits that the board's phases use.")
    for one in rounds:
        if not one.items.has_gold:
            fix = "give its private folder with --tasks-dir or EVALKIT_TASKS"
            raise UsageError(f"This copy of {task.name} has no gold for {one.phase.split}; {fix}.")
    return rounds


def timestamp(moment: datetime) -> str:
    """In UTC and without an offset, which Codabench would drop."""
    return moment.strftime("%Y-%m-%d %H:%M:%S")
