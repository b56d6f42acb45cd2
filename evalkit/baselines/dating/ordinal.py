"""Our dater: one distribution over years, learnt from any mixture of exact years and ranges.

Ridge regressions map n-grams to smooth curves over the years, and a calibration turns the curves into probabilities.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.calibration import Calibration, Evidence, calibrate
from evalkit.baselines.dating.decide import tail_for
from evalkit.baselines.dating.mentions import mention_odds
from evalkit.baselines.dating.ngrams import Array, TfIdf
from evalkit.baselines.dating.ordinal_model import (
    OrdinalDater,
    Settings,
    Weights,
    evidence_of,
    joined_vectors,
    load,
    situation,
)
from evalkit.baselines.dating.ridge import apply, ridge
from evalkit.baselines.method import Job
from evalkit.corpora.splits import folds, passage
from evalkit.errors import UsageError

__all__ = ["Settings", "load", "train"]

ANY_SCALE = True
COVERAGE = 0.8
FINE_COMPONENTS = 12


class Labels(NamedTuple):
    """The training dates as targets."""

    years: Array
    allowed: Array  # [text, year]
    prior: Array
    stretches: Array
    basis: Array  # [year, component]
    targets: Array  # [text, component]
    weight: Array  # [text]
    fine_basis: Array
    fine_targets: Array


def train(job: Job) -> OrdinalDater:
    settings, texts = job.settings, [document.text for document in job.train]
    fold_of = np.array(folds(job.train, settings.folds, job.seed))
    if len({document.years for document in job.train}) < 2 or fold_of.max() < settings.folds - 1:
        raise UsageError(
            f"ordinal-dater needs {settings.folds} or more groups of documents, with at least two different dates."
        )
    labels, held_out = _labels(job), [fold_of == fold for fold in range(settings.folds)]
    features, blocks = zip(
        *(TfIdf.learn(unit, texts, min_df=2, sublinear=True) for unit in settings.units), strict=True
    )
    vectors = sparse.hstack(blocks, format="csr")
    del blocks
    coefficients, *by_fold, fine_coefficients = _regressions(
        vectors, labels, held_out, settings.penalty * len(features)
    )

    passages = [passage(document, seed=job.seed) for document in job.train]
    scores = np.zeros((2, *labels.targets.shape))
    for part, matrix in zip(scores, (vectors, joined_vectors(features, passages)), strict=True):
        for chosen, fold_coefficients in zip(held_out, by_fold, strict=True):
            part[chosen] = apply(matrix[chosen], fold_coefficients)
    spread = float(scores.std()) + 1e-9
    evidence = evidence_of(np.vstack(list(scores)) / spread, texts + passages, labels.years)
    allowed = np.vstack([labels.allowed] * 2)
    calibration, tail = _calibrated(evidence, allowed, np.tile(fold_of % 2, 2), labels, settings.mixing_penalty)

    situations = situation(_shares(allowed) @ calibration.basis, evidence.size)
    expected = np.linalg.solve(situations.T @ situations + np.eye(situations.shape[1]), situations.T @ evidence.scores)
    weights = Weights(
        labels.years, labels.prior, coefficients / spread, expected, labels.stretches,
        fine_coefficients.copy(), labels.fine_basis, np.array([tail]),
    )  # fmt: skip
    return OrdinalDater(settings, list(features), weights, calibration)


def _labels(job: Job) -> Labels:
    ranges, scale = np.array([document.years for document in job.train]), job.task.dating_scale
    ends = [ranges.min(), ranges.max()]
    if (ranges[:, 0] == ranges[:, 1]).any():  # ranges say where the years end; single years are only a sample of them
        ends += [scale.first, scale.last]
    years = np.arange(min(ends), max(ends) + 1)
    allowed = (ranges[:, :1] <= years) & (years <= ranges[:, 1:])
    flat = _shares(allowed)
    kernel = _shares(np.exp(-np.abs(years[:, None] - years) / (job.settings.smoothing * len(years))))
    curves = _unit_rows(flat @ kernel)
    basis = _components(np.unique(curves, axis=0), job.settings.components)
    rarity = 1 / (curves @ curves.sum(0))  # so that rare dates count as much as common ones
    prior = flat.mean(0) @ kernel @ kernel + 1e-3 / len(years)
    stands_alone = ~(allowed & (flat < 1)).any(0)
    stretches = np.cumsum(np.isin(years, [*ranges[:, 0], *(ranges[:, 1] + 1)]) | stands_alone) - 1
    # Inside a range, the years that a text mentions are the only teacher. For an exact year this is 0.
    sharpened = _shares(allowed * mention_odds([document.text for document in job.train], years)) - flat
    fine_basis = _components(sharpened, FINE_COMPONENTS)
    weight = (rarity / rarity.mean()).clip(0.2, 5)
    return Labels(
        years,
        allowed,
        prior / prior.sum(),
        stretches,
        basis,
        curves @ basis,
        weight,
        fine_basis,
        sharpened @ fine_basis,
    )


def _regressions(vectors: sparse.csr_array, labels: Labels, held_out: list[Array], penalty: float) -> list[Array]:
    """Coefficients from all texts, then without each fold, then those for the place inside a range."""
    count = labels.targets.shape[1]
    weights = [np.outer(labels.weight * kept, np.ones(count)) for kept in [True, *np.logical_not(held_out)]]
    targets = np.hstack([*[labels.targets] * len(weights), labels.fine_targets])
    solved = ridge(vectors, targets, np.hstack([*weights, np.ones_like(labels.fine_targets)]), penalty)
    return np.split(solved, count * np.arange(1, len(weights) + 1), axis=1)


def _calibrated(
    evidence: Evidence, allowed: Array, half_of: Array, labels: Labels, penalty: float
) -> tuple[Calibration, float]:
    """The calibration, and the tails that leave an 80% range. Those are measured on texts that it has not seen."""

    def fitted(chosen: Array | slice) -> Calibration:
        return calibrate(evidence.of(chosen), allowed[chosen], np.log(labels.prior), _unit_rows(labels.basis), penalty)

    is_exact, tail = allowed.sum(1) == 1, (1 - COVERAGE) / 2
    if is_exact.sum() >= 100:
        unseen = np.where(half_of[:, None], *(fitted(half_of == half).probabilities(evidence) for half in (0, 1)))
        tail = tail_for(unseen[is_exact], allowed[is_exact].argmax(1), COVERAGE)
    return fitted(slice(None)), tail


def _components(rows: Array, most: int) -> Array:
    """[year, component]: the main directions of these curves."""
    sizes, directions = np.linalg.eigh(rows.T @ rows)
    return directions[:, sizes > 1e-6][:, ::-1][:, :most]


def _unit_rows(rows: Array) -> Array:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-3)


def _shares(rows: Array) -> Array:
    return rows / rows.sum(1, keepdims=True)
