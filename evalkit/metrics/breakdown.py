"""Metrics on the parts of a test set."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from evalkit.metrics.base import Array, Metric, Outcomes

Breakdown = dict[str, dict[str, int | float | None]]  # row -> column -> figure


def by_bin(metrics: Mapping[str, Metric[Outcomes]], outcomes: Outcomes, names: Sequence[str], bins: Array) -> Breakdown:
    """A row for each bin that has items. `bins` has each item's position in `names`."""
    columns = {name: one.value(one.statistics(outcomes).sums(bins, len(names))) for name, one in metrics.items()}
    sizes = np.bincount(bins, minlength=len(names)).tolist()
    breakdown: Breakdown = {}
    for position, name in enumerate(names):
        if sizes[position]:
            figures = {metric: defined(column[position]) for metric, column in columns.items()}
            breakdown[name] = {"n": sizes[position], **figures}
    return breakdown


def numbered(keys: Sequence[str], names: Sequence[str]) -> Array:
    """Each key's position in `names`."""
    positions = {name: position for position, name in enumerate(names)}
    return np.array(list(map(positions.__getitem__, keys)))


def defined(value: float | Array) -> float | None:
    return None if math.isnan(value) else float(value)
