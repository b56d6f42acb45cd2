"""From a distribution over years to the label that suits a task's metric, and to a range of years."""

import numpy as np

from evalkit.baselines.dating.arrays import Array
from evalkit.tasks.definition import Task

COVERAGE = 0.8  # of a range


def decide(probabilities: Array, years: Array, prior: Array, task: Task, balance: float) -> Array:
    """The code of the label with the least expected loss.

    A macro metric counts rare labels as much as common ones, so a label's years are weighted up by `prior ** -balance`.
    """
    metric = task.definition.primary
    firsts, lasts = np.array(task.dating_scale.spans).T
    distance = np.maximum(firsts - years[:, None], 0) + np.maximum(years[:, None] - lasts, 0)  # [year, label]
    if metric.startswith("macro"):
        nearest = distance.argmin(1)
        shares = np.bincount(nearest, prior)
        probabilities = probabilities * np.maximum(shares, 0.2 / len(shares))[nearest] ** -balance
    if metric.startswith("within_"):
        loss = distance > int(metric.removeprefix("within_"))
    elif metric == "date_rmse":
        loss = distance**2
    else:
        loss = distance > 0 if "f1" in metric or metric == "accuracy" else distance
    codes: Array = (probabilities @ loss).argmin(1)
    return codes


def quantile(probabilities: Array, level: float | Array) -> Array:
    """The position of the first year by which this share of each distribution has passed."""
    positions: Array = np.minimum((probabilities.cumsum(1) < level).sum(1), probabilities.shape[1] - 1)
    return positions


def tail_for(probabilities: Array, positions: Array, coverage: float) -> float:
    """The share to cut from each end, so that the rest held the true year in `coverage` of these held-out texts."""
    through = np.take_along_axis(probabilities.cumsum(1), positions[:, None], 1)
    before = through - np.take_along_axis(probabilities, positions[:, None], 1)
    return min(float(np.quantile(np.minimum(through, 1 - before), 1 - coverage)), 0.49)
