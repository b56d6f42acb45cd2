"""A task's metric as scikit-learn's `scoring=`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import msgspec
import numpy as np

from evalkit.baselines.estimator import as_label
from evalkit.baselines.job import labelled_in
from evalkit.errors import FileError, ModelError
from evalkit.kinds.registry import check_ranks, kind_metrics, kind_of
from evalkit.scoring.score import match_documents
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir, get_task
from evalkit.tasks.submission import Prediction, plain_value


class Predictor(Protocol):
    def predict(self, inputs: object, /) -> Iterable[object]: ...


@dataclass(frozen=True)
class TaskScorer:
    """A class and no closure, so that it can be sent to other processes."""

    task: Task
    metric: str

    def __call__(self, estimator: Predictor, inputs: object, labels: Sequence[object]) -> float:
        kind = kind_of(self.task)
        documents = self._gold(inputs, list(labels))
        guesses = map(as_label, estimator.predict(inputs))
        predictions = [Prediction(str(n), one, line=n + 1) for n, one in enumerate(guesses)]
        try:
            matched = match_documents(predictions, self.task, documents, "a fold")
        except FileError as error:
            raise ModelError(f"The estimator's predictions cannot be scored: {error.faults[0].message}.") from None
        metric = kind_metrics(kind, [self.metric])[self.metric]
        statistics = metric.statistics(matched.items.outcomes(matched.values))
        return metric.better * float(metric.value(statistics.sums(np.zeros(len(documents), dtype=int), 1)[0]))

    def _gold(self, inputs: object, labels: list[object]) -> list[Document]:
        """A label may be coarser than the gold, which is found again where the inputs are the task's texts."""
        column = getattr(inputs, "text", inputs)
        is_texts = isinstance(column, list) or getattr(column, "ndim", 0) == 1
        texts = column if is_texts and isinstance(column, Iterable) else [""] * len(labels)
        documents = []
        for n, (text, label) in enumerate(zip(texts, labels, strict=True)):
            known = self._by_text.get(text) if isinstance(text, str) else None
            gold = kind_of(self.task).with_label(self.task, known or Document("", ""), plain_value(label))
            documents.append(msgspec.structs.replace(gold, id=str(n)))
        return documents

    @cached_property
    def _by_text(self) -> dict[str, Document]:
        splits = [split for split in ("train", "dev") if split in self.task.definition.splits]
        return {document.text: document for split in splits for document in labelled_in(self.task, split)}


def sklearn_scorer(task: str | Task, metric: str | None = None, *, tasks_dir: TasksDir = None) -> TaskScorer:
    """By default the task's primary metric. `y` is the frame's `label`. Errors are negated."""
    task = get_task(task, tasks_dir)
    kind = kind_of(task)
    metric = metric or task.definition.primary
    check_ranks(metric, kind_metrics(kind, [metric]))
    kind.with_label(task, Document("", ""), kind.labels(task)[0])  # refuses a kind whose gold is no label
    return TaskScorer(task, metric)
