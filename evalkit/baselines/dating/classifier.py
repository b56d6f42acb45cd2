"""What the daters that treat labels as unordered classes share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.method import BaseSettings, Dater, Job
from evalkit.errors import UsageError
from evalkit.tasks.definition import Task


def training_codes(job: Job[BaseSettings], least: int = 2) -> Array:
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
    classify: Callable[[Sequence[str]], Array]

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        if task.dating_scale != self.trained_on.dating_scale:
            raise UsageError(f"{task.name} has other labels than {self.trained_on.name}; ordinal-dater can serve both.")
        codes: list[int] = self.classify(texts).tolist()
        return codes
