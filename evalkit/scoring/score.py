"""Scoring runs against a task or a gold file."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

import msgspec

from evalkit.errors import Fault, FileError, UsageError, some
from evalkit.files.source import PathLike, read_source
from evalkit.kinds.items import AnyItems
from evalkit.kinds.registry import BUILT_IN, kind_of
from evalkit.metrics.resample import RESAMPLES
from evalkit.scoring.evaluator import Evaluator
from evalkit.scoring.mistakes import Mistake, mistakes_of
from evalkit.scoring.result import Result
from evalkit.submissions.match import Matched, match
from evalkit.submissions.read import RunLike, parse_submission, read_submission
from evalkit.submissions.validate import Validation, Validator
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir
from evalkit.tasks.submission import Prediction, Submission


class ScorerOptions(TypedDict, total=False):
    """The options of `Scorer`."""

    split: str
    gold: PathLike | None
    metrics: Collection[str]
    encoding: str
    resamples: int
    seed: int
    tasks_dir: TasksDir


class Reading(TypedDict, total=False):
    """How a run is read. As in SQuAD, `na_probs` brings a threshold of 1 unless `na_prob_thresh` gives one."""

    allow_missing: bool
    na_probs: RunLike | None
    na_prob_thresh: float | None


class Scorer:
    """Scores any number of runs, and loads each gold once.

    `gold` is a SQuAD JSON file or a DaDoEval table, in place of a task. `metrics` adds those of plug-ins.
    """

    def __init__(
        self,
        task: str | Task | None = None,
        *,
        split: str = "test",
        gold: PathLike | None = None,
        metrics: Collection[str] = (),
        encoding: str = "utf-8",
        resamples: int = RESAMPLES,
        seed: int = 0,
        tasks_dir: TasksDir = None,
    ) -> None:
        if task is not None and gold is not None:
            raise UsageError("Give --task or --gold, not both.")
        self.task = task
        self.metrics = metrics
        self.encoding = encoding
        self.resamples = resamples
        self.seed = seed
        self.validator = Validator(split, tasks_dir)
        self._gold = None if gold is None else _read_gold(gold, encoding)
        self._evaluators: dict[AnyItems, Evaluator] = {}

    def evaluator(self, items: AnyItems) -> Evaluator:
        if items not in self._evaluators:
            self._evaluators[items] = Evaluator(items, self.resamples, self.seed, self.metrics)
        return self._evaluators[items]

    def matches(self, run: RunLike, *, allow_missing: bool = False) -> list[Matched]:
        """The run, matched with each task or gold column that it is for. Raises FileError with its every fault."""
        submission = read_submission(run, encoding=self.encoding)
        if self._gold is None or not submission.predictions:
            return self.validator.check(submission, self.task, allow_missing=allow_missing).checked()
        columns = [items for items in self._gold if items.may_answer(submission.predictions)] or self._gold[:1]
        matches = [match(submission, submission.predictions, items, allow_missing=allow_missing) for items in columns]
        return Validation.of(matches, submission.faults).checked()

    def score(self, run: RunLike, *, by: Collection[str] | str = (), **reading: Unpack[Reading]) -> list[Result]:
        """A result for each task in the run. `by` adds breakdowns: by `length`, `group` or a metadata column."""
        matches, threshold = self._read(run, **reading)
        by = [by] if isinstance(by, str) else by
        return [self.evaluator(matched.items).result(matched, by=by, threshold=threshold) for matched in matches]

    def errors(self, run: RunLike, **reading: Unpack[Reading]) -> list[Mistake]:
        """The items that the run has not wholly right: task by task, and the worst first."""
        matches, threshold = self._read(run, **reading)
        return [one for matched in matches for one in mistakes_of(self.evaluator(matched.items), matched, threshold)]

    def _read(
        self,
        run: RunLike,
        allow_missing: bool = False,
        na_probs: RunLike | None = None,
        na_prob_thresh: float | None = None,
    ) -> tuple[list[Matched], float | None]:
        if na_probs is not None:
            probabilities = read_submission(na_probs, encoding=self.encoding)
            run = _with_probabilities(read_submission(run, encoding=self.encoding), probabilities)
            na_prob_thresh = 1.0 if na_prob_thresh is None else na_prob_thresh
        return self.matches(run, allow_missing=allow_missing), na_prob_thresh


def score(
    run: RunLike,
    task: str | Task | None = None,
    *,
    by: Collection[str] | str = (),
    allow_missing: bool = False,
    na_probs: RunLike | None = None,
    na_prob_thresh: float | None = None,
    **options: Unpack[ScorerOptions],
) -> list[Result]:
    """Score a run: a path, records, a mapping, a DataFrame, a Series indexed by id, or a `Submission`."""
    scorer = Scorer(task, **options)
    return scorer.score(run, by=by, allow_missing=allow_missing, na_probs=na_probs, na_prob_thresh=na_prob_thresh)


def match_documents(predictions: list[Prediction], task: Task, documents: Sequence[Document], split: str) -> Matched:
    """Predictions for documents in memory that are no whole split, such as folds. Raises FileError."""
    items = kind_of(task).items(task, split, documents)
    (matched,) = Validation.of([match(Submission("<records>", predictions), predictions, items)], ()).checked()
    return matched


def score_documents(
    predictions: list[Prediction], task: Task, documents: Sequence[Document], split: str = "train"
) -> Result:
    matched = match_documents(predictions, task, documents, split)
    return Evaluator(matched.items).result(matched)


def _read_gold(path: PathLike, encoding: str) -> list[AnyItems]:
    source = read_source(path).unpacked()
    readings = (
        kind.gold_file(source, encoding, lambda: parse_submission(source, encoding)) for kind in BUILT_IN.values()
    )
    return next(items for items in readings if items is not None)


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
