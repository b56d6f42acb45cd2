"""What a metric is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Outcomes = TypeVar("Outcomes")  # of a run, as its kind has them

VERSION = 2  # of the metrics, normalisers and intervals; part of every signature


class Statistics(NamedTuple):
    """What each item adds to a row of `width` sums: for each term, `amounts[item]` to column `columns[item]`."""

    width: int
    terms: list[tuple[Array | int, Array | float]]  # (columns, amounts)

    def sums(self, bins: Array, count: int) -> Array:
        """[bin, column]: the sums over the items in each bin."""
        sums = np.zeros(count * self.width)
        for columns, amounts in self.terms:
            sums += np.bincount(bins * self.width + columns, np.broadcast_to(amounts, bins.shape), len(sums))
        return sums.reshape(count, self.width)


@dataclass(frozen=True)
class Metric(Generic[Outcomes]):
    """`statistics` takes a run's outcomes. `value` takes sums along the last axis, and gives NaN where undefined."""

    description: str
    statistics: Callable[[Outcomes], Statistics]
    value: Callable[[Array], Array]
    bounds: tuple[float, float]
    better: int = 1  # 1 if higher is better, -1 if lower is, 0 if it does not rank
    digits: int = 3
    kind: str = ""  # for a plug-in's metric: the kind whose outcomes it reads


AnyMetric = Metric[Any]


def mean_of(values: Array, where: Array | float = 1.0) -> Statistics:
    return Statistics(2, [(0, values * where), (1, where)])


def ratio(sums: Array) -> Array:
    return divide(sums[..., 0], sums[..., 1])


def divide(top: Array, bottom: Array, otherwise: float = np.nan) -> Array:
    quotients = np.full(np.shape(top), otherwise, dtype=float)
    np.divide(top, bottom, out=quotients, where=bottom != 0)
    return quotients
