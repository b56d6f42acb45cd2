"""A participant's own scikit-learn estimator, run as a baseline is."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from evalkit.baselines.method import AnyJob, Model
from evalkit.errors import ModelError, UsageError, quoted
from evalkit.kinds.items import Refused
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.submission import Prediction, plain_value

METHOD = "scikit-learn"


@runtime_checkable
class Estimator(Protocol):
    """Anything that maps texts to labels, as a pipeline of a vectoriser and a classifier does."""

    def fit(self, texts: list[str], labels: list[object], /) -> object: ...

    def predict(self, texts: list[str], /) -> Iterable[object]: ...


@dataclass
class Fitted(Model):
    estimator: Estimator

    def predict(self, task: Task, documents: Sequence[Document]) -> list[Prediction]:
        name = estimator_name(self.estimator)
        labels = [as_label(label) for label in self.estimator.predict([document.text for document in documents])]
        if len(labels) != len(documents):
            raise ModelError(f"{name} gives {len(labels):,} labels for {len(documents):,} texts.")
        predictions = [Prediction(d.id, label, task.name) for d, label in zip(documents, labels, strict=True)]
        items = kind_of(task).items(task, "", documents)
        for position, prediction in enumerate(predictions):
            try:
                items.parse(prediction, position)
            except Refused as refusal:
                raise ModelError(f"{name} gives an unknown label for {quoted(prediction.id)}: {refusal}.") from None
        return predictions


def as_label(guess: object) -> object:
    """A regressor's 1836.2 is the year 1836."""
    value = plain_value(guess)
    return round(value) if isinstance(value, float) and math.isfinite(value) else value


def fit(estimator: Estimator, job: AnyJob) -> Fitted:
    """Fit a copy on the columns `text` and `label` of `load_frame`."""
    from sklearn.base import clone

    rows = [row for document in job.train for row in kind_of(job.task).rows(job.task, document) if "label" in row]
    if not rows:
        raise UsageError(f"An estimator maps texts to labels, and the training documents of {job.task.name} have none.")
    copy = clone(estimator, safe=False)
    try:
        copy.fit([row["text"] for row in rows], [row["label"] for row in rows])
    except (ValueError, TypeError) as error:
        fix = "It is given a list of texts, so it needs a vectoriser in front"
        raise ModelError(f"{estimator_name(estimator)} cannot be fitted: {str(error)[:200]}\n{fix}.") from error
    return Fitted(copy)


def estimator_name(estimator: Estimator) -> str:
    """The class, or those of a pipeline's steps."""
    steps = [step for _, step in getattr(estimator, "steps", ())] or [estimator]
    return "-".join(type(step).__name__ for step in steps)
