"""Opening, checking and scoring one run. What comes out depends on no other run, and so can be kept."""

from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from evalkit.board.board import Board
from evalkit.board.cache import Cache, digest
from evalkit.board.disclosure import Guard
from evalkit.board.entries import Stored, opened_path
from evalkit.board.sealing import find_key, unseal
from evalkit.board.validity import check_run
from evalkit.errors import DataError, Fault, FileError, UsageError
from evalkit.files.source import read_source
from evalkit.kinds.items import AnyItems
from evalkit.metrics.resample import fingerprint, wobble
from evalkit.scoring.evaluator import Evaluator
from evalkit.scoring.result import Result
from evalkit.submissions.match import Matched
from evalkit.tasks.registry import list_tasks

if TYPE_CHECKING:
    from nacl.public import PrivateKey


class Score(msgspec.Struct, frozen=True):
    """A run's figures on one task, in full. The bytes are arrays, for the tests between runs and for the `Guard`."""

    result: Result
    gaps: bytes
    blocks: bytes
    predictions: bytes = b""
    off_constant: int = 0  # on how many items it left a constant guess, if it is scored as that guess


class Outcome(msgspec.Struct, frozen=True):
    """A run on one task. `basis` is the digest of the items that it was held to."""

    task: str
    version: str
    basis: str
    score: Score | None


class Checked(msgspec.Struct, frozen=True):
    outcomes: list[Outcome]
    faults: list[Fault]


class Referee:
    """`shows_all` scores hidden gold as if it were public, for a preview. `cache` is a folder, or None."""

    def __init__(self, board: Board, cache: Path | None, *, shows_all: bool = False) -> None:
        self.board = board
        self.cache = Cache(cache, Checked)
        self._shows_all = shows_all
        self._evaluators: dict[AnyItems, Evaluator] = {}
        self._guards: dict[AnyItems, Guard] = {}
        self._bases: dict[AnyItems, str] = {}

    def check(self, run: Stored, *, is_scored: bool) -> Checked:
        if run.faults:
            return Checked([], list(run.faults))
        try:
            data = self.opened(run)
        except FileError as error:
            return Checked([], [fault._replace(file=run.entry.file) for fault in error.faults])
        key = digest(self._versions, msgspec.json.encode(run.entry), sha256(data).digest(), is_scored)
        kept = self.cache.get(key)
        if kept and all(self._holds(outcome, run.entry.split) for outcome in kept.outcomes):
            return kept
        validation = check_run(self.board, run.entry, data)
        outcomes = []
        for matched in validation.matches:
            score = self._score(matched) if is_scored and validation.is_valid else None
            items = matched.items
            outcomes.append(Outcome(items.name, items.origin.version, self._basis(items), score))
        checked = Checked(outcomes, validation.faults)
        return self.cache.put(key, checked) if validation.is_valid else checked

    def opened(self, run: Stored) -> bytes:
        """The file that was sent."""
        released = opened_path(self.board.folder, run)
        if run.entry.sealed and self.board.stage == "gold" and released.is_file():
            return read_source(released).data
        data = read_source(run.path).data
        return unseal(run.entry, data, self._key) if run.entry.sealed else data

    def items(self, task: str, version: str, split: str) -> AnyItems:
        return self.board.validator(split).items(f"{task}@{version}")

    def evaluator(self, items: AnyItems) -> Evaluator:
        if not items.has_gold:
            fix = "give the private folder with --tasks-dir or EVALKIT_TASKS"
            raise DataError(f"Scoring {items.name} needs its gold: {fix}.")
        if items not in self._evaluators:
            self._evaluators[items] = Evaluator(items)
        return self._evaluators[items]

    def guard(self, items: AnyItems) -> Guard | None:
        """None where everything may be shown."""
        if self._shows_all or not (items.task and self.board.is_gold_hidden(items.task, items.split)):
            return None
        if items not in self._guards:
            self._guards[items] = Guard(items)
        return self._guards[items]

    @cached_property
    def _key(self) -> "PrivateKey":
        return find_key(self.board.rules.public_key, self.board.private)

    @cached_property
    def _versions(self) -> dict[str, str]:
        """Of the tasks that a run may be for."""
        tasks = self.board.tasks.values() or list_tasks(self.board.places)
        return {task.name: task.definition.version for task in tasks}

    def _basis(self, items: AnyItems) -> str:
        if items not in self._bases:
            task = items.task and (items.task.definition, items.task.questions)
            texts = list(dict.fromkeys(document.text for document in items.documents))
            is_guarded = self.guard(items) is not None
            self._bases[items] = digest(task, items.digest, sorted(items.passed_over), texts, is_guarded)
        return self._bases[items]

    def _holds(self, outcome: Outcome, split: str) -> bool:
        try:
            return outcome.basis == self._basis(self.items(outcome.task, outcome.version, split))
        except UsageError:
            return False

    def _score(self, matched: Matched) -> Score:
        items = matched.items
        evaluator = self.evaluator(items)
        guard = self.guard(items)
        off_constant = 0
        if guard:
            values, off_constant = guard.steadied(matched.values)
            matched = replace(matched, values=values)
        outcomes = evaluator.outcomes(matched)
        result = evaluator.result(matched, outcomes, by=[] if guard else ["length"], only_primary_interval=bool(guard))
        breakdowns = guard.breakdowns(evaluator, outcomes) if guard else result.breakdowns
        breakdowns |= items.site_breakdowns(outcomes, guard is not None)
        confusion = None if guard else result.confusion
        result = msgspec.structs.replace(result, breakdowns=breakdowns, confusion=confusion, notices=[], info=None)
        sums = evaluator.block_sums(items.primary, outcomes)
        gaps = wobble(evaluator.metrics[items.primary].value, sums).gaps
        predictions = guard.hashed(matched.values).tobytes() if guard else b""
        return Score(result, gaps.astype("<f8").tobytes(), fingerprint(sums).tobytes(), predictions, off_constant)
