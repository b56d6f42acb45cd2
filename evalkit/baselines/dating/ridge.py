"""Many ridge regressions on one sparse matrix at once, in time and memory linear in its size."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.ngrams import Array

TOLERANCE = 0.01
MOST_STEPS = 60


def ridge(vectors: sparse.csr_array, targets: Array, weights: Array, penalty: float) -> Array:
    """[feature + 1, column]: for each column of `targets` its coefficients, and last its intercept.

    `weights` has the shape of `targets`. A weight of 0 holds a text out, so all folds are solved side by side.
    """
    shares = np.array_split(np.arange(targets.shape[1]), min(os.cpu_count() or 1, 4, targets.shape[1]))
    by_feature = vectors.T.tocsr()  # both products then walk the features in order, and the texts' side stays in cache
    with ThreadPoolExecutor() as pool:
        return np.hstack(
            list(pool.map(lambda share: _solve(by_feature, targets[:, share], weights[:, share], penalty), shares))
        )


def _solve(by_feature: Any, targets: Array, weights: Array, penalty: float) -> Array:
    """Conjugate gradients on the dual problem, with the features centred for each column's own weights."""
    root = np.sqrt(weights).astype(np.float32, order="C")
    unit = root / np.linalg.norm(root, axis=0)
    means = (weights * targets).sum(0) / weights.sum(0)
    residual = (root * (targets - means)).astype(np.float32, order="C")
    dual, direction, size = np.zeros_like(residual), residual.copy(), (residual**2).sum(0)
    enough = TOLERANCE**2 * size.max()
    for _ in range(MOST_STEPS):
        if size.max() <= enough:
            break
        product = root * (by_feature.T @ (by_feature @ (root * direction)))
        product += penalty * direction - unit * (unit * product).sum(0)
        step = size / np.maximum((direction * product).sum(0), 1e-30)
        dual += step * direction
        residual -= step * product
        size, before = (residual**2).sum(0), size
        direction = residual + size / np.maximum(before, 1e-30) * direction
    coefficients = by_feature @ (root * dual)
    intercepts = means - (weights * (by_feature.T @ coefficients)).sum(0) / weights.sum(0)
    return np.vstack([coefficients, intercepts.astype(np.float32)])


def apply(vectors: sparse.csr_array, coefficients: Array) -> Array:
    return vectors @ coefficients[:-1] + coefficients[-1]
