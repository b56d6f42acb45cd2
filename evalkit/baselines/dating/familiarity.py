"""How like the training texts a text is, and what the dater believes when it is not.

The calibration knows only texts of the training texts' kind. In another genre the ridge regressions, which weigh all
words against each other, lose most of their worth, and the training texts' mix of dates says little. Single words and
parallels lose less, and a mentioned year nothing. The constants were set on the dev letters of `schnitzler-3b`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Calibration, Clues

# What is left, for a text of another kind, of the weights of:
RIDGE_TRUST, WITNESS_TRUST, PRIOR_TRUST = 0.3, 0.75, 0.5
# A text is of another kind to the degree that its scores are weak, between these many standard deviations.
FAMILIAR, STRANGE = 0.3, 1.3
STRANGE_TAIL = 0.13  # the most that is cut from each end of such a text's distribution, to leave its range
RAREST = 0.005  # the share of held-out texts that is taken to be unlike all others


class Strangeness(NamedTuple):
    degree: Array  # [text], from 0 to 1
    legibility: Array  # [text]: below 1 where the model knows fewer of its words than of any usual text

    @property
    def is_unusual(self) -> Array:
        return self.legibility < 1


class Familiarity(NamedTuple):
    """What is usual in a held-out text of a given length."""

    strength: Array  # from the powers of its size to the logarithm of its scores' norm
    known: Array  # and to the share of its words that are known
    limits: Array  # the first's standard deviation; the least usual ratio to the second

    @classmethod
    def learn(cls, clues: Clues) -> "Familiarity":
        powers = _powers(clues)
        steady = powers.T @ powers + np.diag([0, 1, 1])  # the texts may all have one length
        strength = np.linalg.solve(steady, powers.T @ _strength(clues))
        known = np.linalg.solve(steady, powers.T @ clues.known)
        deviation = (_strength(clues) - powers @ strength).std()
        rarest, rare = np.quantile(_known_ratio(clues, known), [RAREST, 0.05])
        # In a script without spaces, usual texts have no known word either, and none is illegible for that.
        least = np.clip(rarest, 0.1, 0.8) if rare > 0.1 else 0
        return cls(strength, known, np.array([max(deviation, 0.05), least]))

    def strangeness(self, clues: Clues) -> Strangeness:
        deviation, least = self.limits
        weakness = (_powers(clues) @ self.strength - _strength(clues)) / deviation
        legibility = np.minimum(_known_ratio(clues, self.known) / least, 1) if least else np.ones(len(weakness))
        degree = np.clip((weakness - FAMILIAR) / (STRANGE - FAMILIAR), 0, 1)
        return Strangeness(np.where(legibility < 1, 1, degree), legibility)


def trust(strangeness: Strangeness, least: float) -> Array:
    """[text, 1]"""
    factor: Array = (1 - strangeness.degree * (1 - least)) * strangeness.legibility**2
    return factor[:, None]


def tails_of(strangeness: Strangeness, familiar_tail: float) -> Array:
    """[text]. A shorter tail is a wider range."""
    return familiar_tail - strangeness.degree * max(familiar_tail - STRANGE_TAIL, 0)


def beliefs(calibration: Calibration, clues: Clues, strangeness: Strangeness, stretches: Array) -> Array:
    """[text, step]"""
    ridge, mentions, others = calibration.parts(clues)
    even = -np.log(np.bincount(stretches)[stretches])  # the same for each period, whatever its length
    logits = even + mentions
    logits += trust(strangeness, PRIOR_TRUST) * (calibration.base - even)
    logits += trust(strangeness, RIDGE_TRUST) * ridge
    logits += trust(strangeness, WITNESS_TRUST) * others
    probabilities: Array = softmax(logits, axis=1)
    return probabilities


def _powers(clues: Clues) -> Array:
    return np.hstack([clues.size**0, clues.size, clues.size**2])


def _strength(clues: Clues) -> Array:
    strength: Array = np.log(np.linalg.norm(clues.scores, axis=1) + 1e-6)
    return strength


def _known_ratio(clues: Clues, known: Array) -> Array:
    ratio: Array = clues.known / np.clip(_powers(clues) @ known, 0.01, 1)
    return ratio
