"""What the daters that treat labels as unordered classes share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalkit.baselines.method import Dater, Job
from evalkit.errors import UsageError
from evalkit.tasks.definition import Task


def training_codes(job: Job, least: int = 2) -> Any:
    """Each training document's label."""
    scale = job.task.dating_scale
    codes = [scale.code_of_years(document.years or (0, 0)) for document in job.train]
    if None in codes:
        raise UsageError(
            f"These training documents are dated too roughly for the labels of {job.task.name}; "
            "ordinal-dater can learn from ranges."
        )
    if len(set(codes)) < least:
        raise UsageError("The training documents all have one label; raise --train-size.")
    return np.array(codes)


@dataclass
class Classifier(Dater):
    trained_on: Task
    classify: Callable[[Sequence[str]], Any]

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        if task.scale != self.trained_on.scale:
            raise UsageError(f"{task.name} has other labels than {self.trained_on.name}; ordinal-dater can serve both.")
        return self.classify(texts)
