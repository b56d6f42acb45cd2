"""Intervals and paired tests. Both resample whole groups, and work on sums of statistics, never on items."""

from collections.abc import Callable, Sequence
from functools import cached_property
from hashlib import shake_128
from itertools import combinations

import numpy as np

from evalkit.metrics.base import Array, Metric

RESAMPLES = 1000
PERMUTATIONS = 10_000
MOST_BLOCKS = 1500
FEW_GROUPS = 20


def _random(seed: str, count: int, dtype: str) -> Array:
    """Random unsigned integers. A hash's stream is the same on every machine and in every release, as a board needs."""
    return np.frombuffer(shake_128(seed.encode()).digest(count * np.dtype(dtype).itemsize), dtype)


class Blocks:
    """The units of resampling: the groups or, past `MOST_BLOCKS` of them, random bundles of whole groups.

    Bundles of independent groups are independent, so they estimate the same variance at a bounded cost.
    """

    def __init__(self, groups: Sequence[str], resamples: int = RESAMPLES, seed: int = 0) -> None:
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        self.groups, self.count = len(numbers), min(len(numbers), MOST_BLOCKS)
        shuffled = _random(f"blocks {seed}", self.groups, "<u8").argsort()
        self.of_item = (shuffled % self.count)[list(map(numbers.__getitem__, groups))]
        self._resamples, self._seed = resamples, seed

    @cached_property
    def _weights(self) -> Array:
        """[resample, block]: how often each bootstrap resample draws each block."""
        weights = np.empty((self._resamples, self.count))
        for first in range(0, self._resamples, 20):  # a few at a time stay in the processor's cache
            rows = weights[first : first + 20]
            words = _random(f"resamples {self._seed} {first}", (rows.size + 1) // 2, "<u4")
            digits = np.concatenate([words, words // self.count])[: rows.size]  # 32 bits are enough for two draws
            drawn = (digits - digits // self.count * self.count).reshape(rows.shape)  # numpy's % is far slower
            cells = drawn + self.count * np.arange(len(rows))[:, None]
            rows[:] = np.bincount(cells.ravel(), minlength=rows.size).reshape(rows.shape)
        return weights

    def interval(self, metric: Metric, sums: Array) -> tuple[float, float] | None:
        """A 95% interval from each block's sums: Student's t on the bootstrap's standard error, stretched by its bias.

        Percentiles of the resamples cover far less with few groups or many rare classes (benchmarks/uncertainty.py).
        """
        estimate, resampled = float(metric.value(sums.sum(0))), metric.value(self._weights @ sums)
        resampled = resampled[np.isfinite(resampled)]
        if self.count < 2 or len(resampled) < 2 or not np.isfinite(estimate):
            return None
        reach = student_t(self.count - 1) * resampled.std() * (self.count / (self.count - 1)) ** 0.5
        unbiased = 2 * estimate - resampled.mean()
        low, high = np.clip([min(estimate, unbiased) - reach, max(estimate, unbiased) + reach], *metric.bounds)
        return round(float(low), 6), round(float(high), 6)  # the last digits depend on the BLAS


def student_t(freedom: int) -> float:
    """The 97.5% point of Student's t, to 0.1% (Abramowitz and Stegun 26.7.5). scipy is too slow to import."""
    terms = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return {1: 12.706205, 2: 4.302653, 3: 3.182446}.get(freedom) or sum(
        term / freedom**n for n, term in enumerate(terms)
    )


def paired_p_values(
    value: Callable[[Array], Array], sums: Sequence[Array], permutations: int = PERMUTATIONS, seed: int = 0
) -> Array:
    """[run, run]: two-sided p-values of paired randomisation, corrected for all pairs together by max-T.

    `sums` has each run's [block, column] sums. Every pair swaps the same random blocks; each pair's differences are
    put on one scale, and the observed one is held against the largest of any pair (Westfall and Young 1993).
    """
    count = permutations * len(sums[0])
    bits = np.unpackbits(_random(f"swaps {seed}", count // 8 + 1, "u1"), count=count)
    swaps = bits.reshape(permutations, -1).astype(float)
    totals = [run.sum(0) for run in sums]
    swapped = [np.asfortranarray(swaps @ run) for run in sums]
    largest, observed = np.zeros(permutations), np.zeros((len(sums), len(sums)))
    for a, b in combinations(range(len(sums)), 2):
        moved = swapped[b] - swapped[a]
        differences = np.abs(value(totals[a] + moved) - value(totals[b] - moved))
        spread = np.sqrt(np.mean(differences**2))
        if spread > 1e-9:
            largest = np.maximum(largest, differences / spread)
            observed[a, b] = observed[b, a] = abs(value(totals[a]) - value(totals[b])) / spread
    at_least = permutations - np.searchsorted(np.sort(largest), observed - 1e-9)  # ties count, so equal runs get p = 1
    return (1 + at_least) / (1 + permutations)
