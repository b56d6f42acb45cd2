"""The baseline that always gives the median training year: the best constant guess for distance in years."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.baselines.method import BaseSettings, Dater, Job
from evalkit.tasks.definition import Task

ANY_SCALE = True


class Settings(BaseSettings, frozen=True, kw_only=True):
    """It has none."""


@dataclass
class MedianYear(Dater):
    year: int

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        """The label that holds the year, or else the nearest."""
        distances = [max(first - self.year, self.year - last, 0) for first, last in task.dating_scale.spans]
        return [distances.index(min(distances))] * len(texts)


def train(job: Job[Settings]) -> MedianYear:
    """A document dated by a range counts as spread evenly over it."""
    ranges = [document.years for document in job.train if document.years]
    start = min(first for first, _ in ranges)
    shares = np.zeros(max(last for _, last in ranges) - start + 1)
    for first, last in ranges:
        shares[first - start : last - start + 1] += 1 / (last - first + 1)
    return MedianYear(start + int(np.searchsorted(shares.cumsum(), len(ranges) / 2 - 1e-6)))
