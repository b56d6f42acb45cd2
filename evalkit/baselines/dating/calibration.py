"""From what the witnesses say of a text, its length and the years that it mentions to a distribution over time.

It is fitted on held-out texts, whole and as short passages. That is what undoes the pull of short texts towards
whichever period happens to have the short documents.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.mentions import FEATURES as MENTION_FEATURES


class Clues(NamedTuple):
    scores: Array  # [text, component], from the ridge regressions
    size: Array  # [text, 1]: the logarithm of its length, 0 at about a page
    by_step: Array  # [text, step, feature]: those of mentioned years, then those of the other witnesses
    known: Array  # [text]: the share of its words that the training texts have

    def of(self, chosen: Array) -> "Clues":
        return Clues(*(part[chosen] for part in self))

    @classmethod
    def joined(cls, parts: Iterable["Clues"]) -> "Clues":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def terms(self) -> Array:
        return np.hstack([self.scores, self.scores * self.size, self.size**0, self.size, self.size**2])


def text_size(lengths: Array) -> Array:
    size: Array = np.log(np.clip(lengths, 200, 20_000) / 2000)[:, None]
    return size


class Calibration(NamedTuple):
    """A step's logit is `base` + terms @ `mixing` @ its row of `basis` + its features @ `step_weights`."""

    base: Array
    basis: Array
    mixing: Array
    step_weights: Array

    def logits(self, clues: Clues) -> Array:
        logits: Array = self.base + sum(self.parts(clues))
        return logits

    def parts(self, clues: Clues) -> tuple[Array, Array, Array]:
        """What the ridge regressions, the mentioned years and the other witnesses each add to the logits."""
        mentions, others = np.split(clues.by_step, [MENTION_FEATURES], axis=2)
        mention_weights, other_weights = np.split(self.step_weights.astype(np.float32), [MENTION_FEATURES])
        return clues.terms @ self.mixing @ self.basis.T, mentions @ mention_weights, others @ other_weights


def calibrate(clues: Clues, allowed: Array, base: Array, basis: Array, penalty: float) -> Calibration:
    """Maximise the likelihood of each text's `allowed` steps, so that an exact year and a range teach alike."""
    components = basis.shape[1]
    spread = clues.scores.std() + 1e-9
    terms = clues._replace(scores=clues.scores / spread).terms
    features = clues.by_step.reshape(-1, clues.by_step.shape[2])
    stiffness = _stiffness(terms.shape[1], components, features.shape[1], penalty)
    scale = 1 / np.sqrt(1 + stiffness)  # evens out the curvature

    def unpacked(free: Array) -> tuple[Array, Array]:
        mixing, step_weights = np.split(free * scale, [terms.shape[1] * components])
        return mixing.reshape(-1, components), step_weights

    def cost(free: Array) -> tuple[float, Array]:
        mixing, step_weights = unpacked(free)
        logits = terms @ mixing @ basis.T + base
        logits += (features @ step_weights.astype(np.float32)).reshape(logits.shape)
        loss, slope = surprise(logits, allowed)
        gradient = np.r_[(terms.T @ (slope @ basis)).ravel(), slope.astype(np.float32).ravel() @ features]
        pull = stiffness * free * scale
        return loss.sum() + pull @ (free * scale) / 2, (gradient + pull) * scale

    best = minimize(cost, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-6})
    mixing, step_weights = unpacked(best.x)
    mixing[: 2 * components] /= spread
    return Calibration(base, basis, mixing, step_weights)


def _stiffness(terms: int, components: int, features: int, penalty: float) -> Array:
    """A component's own score is all but free. Mixing is held back, the more so the more components there are."""
    mixing = np.full((terms, components), penalty * components)
    mixing[:components][np.diag_indices(components)] = 0.01
    mixing[components:][np.diag_indices(components)] = 0.3
    return np.concatenate([mixing.ravel(), np.full(features, 0.3)])


def surprise(logits: Array, allowed: Array) -> tuple[Array, Array]:
    """For each text, minus the logarithm of the allowed steps' probability, and its slope in the logits."""
    odds = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -600))
    inside = odds * allowed
    total, right = odds.sum(1, keepdims=True), inside.sum(1, keepdims=True)
    return np.log(total / right)[:, 0], odds / total - inside / right
