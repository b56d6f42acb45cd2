"""From ridge scores, a text's length and the years that it mentions to a distribution over years.

It is fitted on held-out scores of whole texts and of short passages. That is what undoes the pull of short texts
towards whichever period happens to have the short documents.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from evalkit.baselines.dating.ngrams import Array


class Evidence(NamedTuple):
    scores: Array  # [text, component]
    size: Array  # [text, 1]: the logarithm of its length, 0 at about a page
    mentions: Array  # [text, year, feature]

    def of(self, chosen: Array | slice) -> "Evidence":
        return Evidence(*(part[chosen] for part in self))

    @property
    def terms(self) -> Array:
        return np.hstack([self.scores, self.scores * self.size, self.size**0, self.size, self.size**2])


def text_size(lengths: Array) -> Array:
    return np.log(np.clip(lengths, 200, 20_000) / 2000)[:, None]


class Calibration(NamedTuple):
    """A year's logit is `base` + terms @ `mixing` @ its row of `basis` + its mention features @ `mention_weights`."""

    base: Array
    basis: Array
    mixing: Array
    mention_weights: Array

    def logits(self, evidence: Evidence) -> Array:
        return (
            self.base
            + evidence.terms @ self.mixing @ self.basis.T
            + evidence.mentions @ self.mention_weights.astype(np.float32)
        )

    def probabilities(self, evidence: Evidence) -> Array:
        return softmax(self.logits(evidence), axis=1)


def calibrate(evidence: Evidence, allowed: Array, base: Array, basis: Array, penalty: float) -> Calibration:
    """Maximise the likelihood of each text's `allowed` years, so that an exact year and a range teach alike."""
    terms, components = evidence.terms, basis.shape[1]
    # A component's own score is all but free. Mixing is held back, the more so the more components there are.
    stiffness = np.full((terms.shape[1], components), penalty * components)
    stiffness[:components][np.diag_indices(components)] = 0.01
    stiffness[components:][np.diag_indices(components)] = 0.3
    stiffness = np.concatenate([stiffness.ravel(), np.full(evidence.mentions.shape[2], 0.3)])
    scale = 1 / np.sqrt(1 + stiffness)  # evens out the curvature

    def model(free: Array) -> Calibration:
        mixing, mention_weights = np.split(free * scale, [terms.shape[1] * components])
        return Calibration(base, basis, mixing.reshape(-1, components), mention_weights)

    def cost(free: Array) -> tuple[float, Array]:
        logits, weights = model(free).logits(evidence), free * scale
        inside = np.where(allowed, logits, -np.inf)
        total, right = logsumexp(logits, 1, keepdims=True), logsumexp(inside, 1, keepdims=True)
        slope = np.exp(logits - total) - np.exp(inside - right)
        gradient = np.r_[
            (terms.T @ (slope @ basis)).ravel(), np.tensordot(slope.astype(np.float32), evidence.mentions, 2)
        ]
        return (total - right).sum() + stiffness @ weights**2 / 2, (gradient + stiffness * weights) * scale

    return model(
        minimize(cost, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-6}).x
    )
