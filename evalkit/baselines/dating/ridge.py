"""Many ridge regressions on the same sparse vectors, in time and memory linear in their size.

scikit-learn and scipy take one target at a time, and so read the whole matrix again for each. Reading it once for all
24 targets of exact years is what makes this solver worth keeping: `benchmarks/dating_ridge.py` times the three.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array

TOLERANCE = 0.01
MOST_STEPS = 60


class Vectors(NamedTuple):
    """[text, feature], as blocks side by side. Each block is a product of matrices, which is never multiplied out."""

    blocks: list[list[sparse.csr_array]]

    def rows(self, chosen: Array) -> "Vectors":
        return Vectors([[first[chosen], *rest] for first, *rest in self.blocks])

    def scores(self, coefficients: Array) -> Array:
        """[text, column], for coefficients whose last row is the intercept."""
        total: Array = coefficients[-1]
        start = 0
        for block in self.blocks:
            end = start + block[-1].shape[1]
            total = total + _product(block, coefficients[start:end])
            start = end
        return total


class Ridge:
    """Conjugate gradients on the dual problem."""

    def __init__(self, vectors: Vectors, penalty: float) -> None:
        self.penalty = penalty
        # By columns, both products walk the features in order, and the smaller side stays in cache.
        self.blocks = [[factor.tocsc() for factor in block] for block in vectors.blocks]

    def solve(self, targets: Array, weights: Array) -> Array:
        """[feature + 1, column]: for each column of `targets` its coefficients, and last its intercept.

        A text of weight 0 is held out. The result depends on the arguments alone, so solves can run side by side.
        """
        root = np.sqrt(weights).astype(np.float32)[:, None]
        unit = root / np.sqrt((root**2).sum())
        means = np.average(targets, axis=0, weights=weights)
        residual = (root * (targets - means)).astype(np.float32, order="C")
        dual = np.zeros_like(residual)
        direction = residual.copy()
        size = (residual**2).sum(0)
        enough = TOLERANCE**2 * size.max(initial=0)
        for _ in range(MOST_STEPS):
            if (size <= enough).all():
                break
            product = root * self.gram_times(root * direction)
            product += self.penalty * direction - unit * (unit * product).sum(0)  # centres the features
            step = size / np.maximum((direction * product).sum(0), 1e-30)
            dual += step * direction
            residual -= step * product
            before = size
            size = (residual**2).sum(0)
            direction = residual + size / np.maximum(before, 1e-30) * direction
        intercepts = means - np.average(self.gram_times(root * dual), axis=0, weights=weights)
        coefficients = [_transposed_product(block, root * dual) for block in self.blocks]
        return np.vstack([*coefficients, intercepts.astype(np.float32)])

    def gram_times(self, columns: Array) -> Array:
        total = np.zeros_like(columns)
        for block in self.blocks:
            total += _product(block, _transposed_product(block, columns))
        return total


def _product(factors: Sequence[sparse.sparray], columns: Array) -> Array:
    for factor in reversed(factors):
        columns = factor @ columns
    return columns


def _transposed_product(factors: Sequence[sparse.sparray], columns: Array) -> Array:
    for factor in factors:
        columns = factor.T @ columns
    return columns
