"""Scoring runs against a task or a gold file."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from evalkit.errors import Fault, FileError, UsageError, some
from evalkit.files.source import PathLike
from evalkit.metrics.resample import RESAMPLES
from evalkit.scoring.evaluator import Evaluator
from evalkit.scoring.gold_file import read_gold
from evalkit.scoring.result import Result
from evalkit.submissions.items import Items, task_items
from evalkit.submissions.match import Matched, match
from evalkit.submissions.read import RunLike, read_submission
from evalkit.submissions.validate import Validation, Validator
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir
from evalkit.tasks.submission import Columns, Prediction, Submission


class Scorer:
    """Scores any number of runs, and loads each gold once. `gold` is a SQuAD JSON file or a DaDoEval table."""

    def __init__(
        self,
        task: str | Task | None = None,
        *,
        split: str = "test",
        gold: PathLike | None = None,
        encoding: str = "utf-8",
        resamples: int = RESAMPLES,
        seed: int = 0,
        tasks_dir: TasksDir = None,
    ) -> None:
        if task is not None and gold is not None:
            raise UsageError("Give --task or --gold, not both.")
        self.task, self.encoding, self.resamples, self.seed = task, encoding, resamples, seed
        self.validator = Validator(split, tasks_dir)
        self._gold = None if gold is None else read_gold(gold, encoding)
        self._evaluators: dict[int, Evaluator] = {}

    def evaluator(self, items: Items) -> Evaluator:
        if id(items) not in self._evaluators:
            self._evaluators[id(items)] = Evaluator(items, self.resamples, self.seed)
        return self._evaluators[id(items)]

    def matches(self, run: RunLike, *, allow_missing: bool = False) -> list[Matched]:
        """The run, matched with each task or gold column that it is for. Raises FileError with its every fault."""
        submission = read_submission(run, encoding=self.encoding)
        if self._gold is None or not submission.predictions:
            return self.validator.check(submission, self.task, allow_missing=allow_missing).checked()
        columns = [items for items in self._gold if _has_column(submission, items)] or self._gold[:1]
        matches = [match(submission, submission.predictions, items, allow_missing=allow_missing) for items in columns]
        return Validation.of(matches, submission.faults).checked()

    def score(
        self,
        run: RunLike,
        *,
        by: Collection[str] | str = (),
        allow_missing: bool = False,
        na_probs: RunLike | None = None,
        na_prob_thresh: float | None = None,
    ) -> list[Result]:
        """A result for each task in the run. As in SQuAD, `na_probs` brings a threshold of 1 unless one is given."""
        if na_probs is not None:
            run = _with_probabilities(*(read_submission(file, encoding=self.encoding) for file in (run, na_probs)))
            na_prob_thresh = 1.0 if na_prob_thresh is None else na_prob_thresh
        by = [by] if isinstance(by, str) else by
        matches = self.matches(run, allow_missing=allow_missing)
        return [self.evaluator(matched.items).result(matched, by=by, threshold=na_prob_thresh) for matched in matches]


def score(
    run: RunLike,
    task: str | Task | None = None,
    *,
    by: Collection[str] | str = (),
    allow_missing: bool = False,
    na_probs: RunLike | None = None,
    na_prob_thresh: float | None = None,
    **options: Any,
) -> list[Result]:
    """Score a run: a path, records, a DataFrame or a `Submission`. `options` are those of `Scorer`."""
    return Scorer(task, **options).score(
        run, by=by, allow_missing=allow_missing, na_probs=na_probs, na_prob_thresh=na_prob_thresh
    )


def score_documents(
    predictions: list[Prediction], task: Task, documents: Sequence[Document], split: str = "train"
) -> Result:
    """Score predictions for documents in memory that are no whole split, such as folds."""
    items = task_items(task, split, documents)
    (matched,) = Validation.of([match(Submission("<records>", predictions), predictions, items)], ()).checked()
    return Evaluator(items).result(matched)


def _has_column(submission: Submission, items: Items) -> bool:
    """Whether any of the run's first rows has a label of this gold column."""
    values = (prediction.value for prediction in submission.predictions[:50])
    cells = [cell for value in values for cell in (value if isinstance(value, Columns) else [value])]
    return items.scale is None or any(items.scale.code(cell) is not None for cell in cells)


def _with_probabilities(run: Submission, probabilities: Submission) -> Submission:
    """The run with its no-answer scores, in the order of their file, which breaks the ties of `best_f1`."""
    given = {
        p.id: (place, p.no_answer_probability if p.no_answer_probability is not None else p.value)
        for place, p in enumerate(probabilities.predictions)
    }
    lacking = [p.id for p in run.predictions if p.id not in given and p.line not in run.title_lines]
    faults = list(probabilities.faults)
    if lacking:
        faults.append(Fault(probabilities.name, None, f"{len(lacking):,} ids have no probability ({some(lacking)})"))
    if len(given) < len(probabilities.predictions):
        faults.append(Fault(probabilities.name, None, "an id has two probabilities; keep one"))
    if faults:
        raise FileError(faults)
    ordered = sorted((p for p in run.predictions if p.id in given), key=lambda prediction: given[prediction.id][0])
    return replace(run, predictions=[msgspec.structs.replace(p, no_answer_probability=given[p.id][1]) for p in ordered])
