"""A second opinion, from a few added texts of another kind than the training texts.

Mixed in with the rest, they would make dates worse: every formula of their genre would count as a sign of their own
average date. Compared only with each other, the formulas cancel out, and what changes among them remains.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Calibration, Clues, surprise
from evalkit.baselines.dating.lesson import Lesson
from evalkit.baselines.dating.mentions import FEATURES as MENTION_FEATURES
from evalkit.baselines.dating.ridge import Vectors
from evalkit.baselines.dating.witnesses import Witnesses
from evalkit.corpora.splits import folds

FOLDS = 5
# The usual weights of the first opinion, and of the added texts' ridge regressions, word odds and vote. Held-out added
# texts move them. They were set on the dev letters of `schnitzler-3b`.
USUAL = np.array([1.0, 14.0, 3.5, 0.4])
ENOUGH = 40  # added texts, for their usual weights; fewer get less
STIFFNESS = 10.0
UNRELATED, RELATED = 0.2, 0.35  # of the kinship score, which is well below 1 for a new text of the kind


class Supplement(NamedTuple):
    witnesses: Witnesses
    calibration: Calibration
    deference: Array  # the weight of the first opinion
    kinship: Array  # from features to a score that is near 1 for the added texts, and near 0 for the others

    def share(self, vectors: Vectors) -> Array:
        """[text, 1]: how far each text is of the added texts' kind, from 0 to 1."""
        share: Array = np.clip((vectors.scores(self.kinship) - UNRELATED) / (RELATED - UNRELATED), 0, 1)
        return share

    def revised(self, first_opinion: Array, clues: Clues, share: Array) -> Array:
        """[text, step]"""
        logits = self.deference * _logarithm(first_opinion) + self.calibration.logits(clues)
        probabilities: Array = share * softmax(logits, axis=1) + (1 - share) * first_opinion
        return probabilities


def learn_supplement(lesson: Lesson, added: Array, first_opinion: Array, seed: int) -> Supplement:
    """`added` has the texts' positions, and `first_opinion` their distributions by the other training texts."""
    fold_of = np.array(folds([lesson.documents[n] for n in added], FOLDS, seed))
    opinions = np.zeros((*first_opinion.shape, len(USUAL)))
    opinions[:, :, 0] = _logarithm(first_opinion)
    for fold in np.unique(fold_of) if fold_of.any() else ():
        others = added[fold_of != fold]
        clues = lesson.clues(_witnesses(lesson, others), added[fold_of == fold])
        for n, one_witness in enumerate(np.eye(len(USUAL) - 1), 1):
            opinions[fold_of == fold, :, n] = _calibration(lesson, others, one_witness).logits(clues)
    usual = np.r_[USUAL[0], USUAL[1:] * min(len(added) / ENOUGH, 1)]
    weights = _weights(opinions * usual, lesson.targets.allowed[added]) * usual
    is_added = np.isin(np.arange(len(lesson.documents)), added)
    kinship = lesson.ridge.solve(is_added[:, None].astype(float), np.where(is_added, 1, is_added.mean()))
    return Supplement(_witnesses(lesson, added), _calibration(lesson, added, weights[1:]), weights[:1], kinship)


def _witnesses(lesson: Lesson, chosen: Array) -> Witnesses:
    return lesson.witnesses(np.isin(np.arange(len(lesson.documents)), chosen), least_texts=1)


def _calibration(lesson: Lesson, chosen: Array, weights: Array) -> Calibration:
    """One that adds nothing for a text that is average among these, since they may be no fair sample of dates."""
    targets = lesson.targets
    ridge_weight, word_weight, vote_weight = weights
    components = targets.basis.shape[1]
    average = np.average(targets.values[chosen], axis=0, weights=targets.rarity[chosen])
    mixing = ridge_weight * np.eye(2 * components + 3, components)
    step_weights = np.r_[np.zeros(MENTION_FEATURES), word_weight, vote_weight, 0, 0]
    return Calibration(-ridge_weight * targets.basis @ average, targets.basis, mixing, step_weights)


def _weights(opinions: Array, allowed: Array) -> Array:
    def cost(weights: Array) -> tuple[float, Array]:
        loss, slope = surprise(opinions @ weights, allowed)
        pull = STIFFNESS * (weights - 1)
        return loss.sum() + pull @ (weights - 1) / 2, np.tensordot(slope, opinions, 2) + pull

    count = opinions.shape[2]
    weights: Array = minimize(cost, np.ones(count), jac=True, method="L-BFGS-B", bounds=[(0, None)] * count).x
    return weights


def _logarithm(probabilities: Array) -> Array:
    logarithm: Array = np.log(probabilities + 1e-9)
    return logarithm
