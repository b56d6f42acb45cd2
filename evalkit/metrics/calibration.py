"""Turning a model's scores into probabilities that hold on held-out data, and measuring how well they do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

SHARED = 10.0  # scales the terms that all keys share, so that the penalty falls on each key's own
BINS = 10


class Curve(msgspec.Struct, frozen=True):
    """Platt's scaling: a line in the log-odds."""

    slope: float
    intercept: float

    def at(self, score: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * _log_odds(score) + self.intercept) / 2)


class Calibration(msgspec.Struct, frozen=True):
    """The curves of a model, and the number of held-out documents that they were fitted on."""

    documents: int
    curves: dict[str, Curve]


class Judged(NamedTuple):
    """A score that a model gave, and whether it was right. `key` says which curve it belongs to."""

    key: str
    score: float
    is_right: bool


def fit_curves(judged: Sequence[Judged], keys: Sequence[str]) -> dict[str, Curve]:
    """A curve for each key. One with few scores stays near the curve of them all."""
    from sklearn.linear_model import LogisticRegression

    rows = np.array([[_log_odds(one.score), 1.0] for one in judged])
    is_right = np.array([one.is_right for one in judged])
    own = [rows * np.array([[one.key == key] for one in judged]) for key in keys]
    features = np.hstack([SHARED * rows, *own])
    # Platt's soft targets, so that a model that was always right is not called certain.
    target = np.where(is_right, (is_right.sum() + 1) / (is_right.sum() + 2), 1 / ((~is_right).sum() + 2))
    regression = LogisticRegression(C=0.3, fit_intercept=False, max_iter=1000)
    regression.fit(np.vstack([features, features]), np.repeat([1, 0], len(rows)), np.r_[target, 1 - target])
    shared, *offsets = regression.coef_.reshape(-1, 2)
    return {
        key: Curve(*(SHARED * shared + offset).round(6).tolist()) for key, offset in zip(keys, offsets, strict=True)
    }


def calibration_error(judged: Sequence[Judged]) -> float:
    """The mean gap between the scores and the share that is right, in ten bins of equal width."""
    scores = np.array([one.score for one in judged])
    gaps = scores - np.array([one.is_right for one in judged])
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(judged))


def _log_odds(score: float) -> float:
    score = min(max(score, 1e-4), 1 - 1e-4)
    return math.log(score / (1 - score))
