"""What the daters that treat labels as unordered classes share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.method import BaseSettings, Dater, Job
from evalkit.errors import UsageError
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document


def training_codes(job: Job[BaseSettings], least: int = 2) -> Array:
    """Each training document's label."""
    scale = job.task.dating_scale
    codes = [scale.code_of_years(document.years or (0, 0)) for document in job.train]
    if None in codes:
        raise UsageError(_why_unlabelled(job.train[codes.index(None)], job.task))
    if len(set(codes)) < least:
        raise UsageError("The training documents all have one label; raise --train-size.")
    return np.array(codes)


def _why_unlabelled(document: Document, task: Task) -> str:
    first, last = document.years or (0, 0)
    spans = task.dating_scale.spans
    if any(start <= last and first <= end for start, end in spans):
        return (
            f"These training documents are dated too roughly for the labels of {task.name}; "
            "ordinal-dater can learn from ranges."
        )
    date = str(first) if first == last else f"{first}-{last}"
    return (
        f"The training document {document.id} is of {date}, which is in no label of {task.name} "
        f"({spans[0][0]} to {spans[-1][1]}); leave it out, or use ordinal-dater, which learns any years."
    )


@dataclass
class Classifier(Dater):
    trained_on: Task
    classify: Callable[[Sequence[str]], Array]

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        if task.dating_scale != self.trained_on.dating_scale:
            raise UsageError(f"{task.name} has other labels than {self.trained_on.name}; ordinal-dater can serve both.")
        codes: list[int] = self.classify(texts).tolist()
        return codes
