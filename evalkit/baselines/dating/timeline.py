"""The years that a dater knows, in a bounded number of steps, so that a long span costs no more than a short one."""

from typing import NamedTuple

import numpy as np

from evalkit.baselines.dating.arrays import Array, shares

MOST_STEPS = 128


class Timeline(NamedTuple):
    first: int
    last: int
    width: int  # of a step, in years

    @classmethod
    def over(cls, first: int, last: int) -> "Timeline":
        return cls(first, last, (last - first) // MOST_STEPS + 1)

    @property
    def years(self) -> Array:
        return np.arange(self.first, self.last + 1)

    @property
    def steps(self) -> int:
        return (self.last - self.first) // self.width + 1

    def step_of(self, years: Array) -> Array:
        steps: Array = (years - self.first) // self.width
        return steps

    def allowed(self, ranges: Array) -> Array:
        """[text, step]: whether the step is in each range of a first and a last year."""
        ends, steps = self.step_of(ranges), np.arange(self.steps)
        return (ends[:, :1] <= steps) & (steps <= ends[:, 1:])

    def kernel(self, smoothing: float) -> Array:
        """[step, step]: how each step spreads over the others. `smoothing` is a share of the whole span."""
        steps = np.arange(self.steps)
        return shares(np.exp(-np.abs(steps[:, None] - steps) / (smoothing * self.steps))).astype(np.float32)


def spread_within(stretches: Array, totals: Array, odds: Array) -> Array:
    """[text, place]: each stretch's total, shared among its places by their odds. `stretches` numbers each place's."""
    starts = np.flatnonzero(np.diff(stretches, prepend=-1))
    spread: Array = odds * (totals / np.add.reduceat(odds, starts, axis=1))[:, stretches]
    return spread


def stretch_totals(stretches: Array, values: Array) -> Array:
    return np.add.reduceat(values, np.flatnonzero(np.diff(stretches, prepend=-1)), axis=1)
