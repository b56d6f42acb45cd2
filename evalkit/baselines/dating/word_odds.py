"""A language model of single words, smoothed over time.

It hears each word by itself, so a name counts however unusual the text around it is. A ridge regression explains a name
away by the words that go with it in the training texts, and those are missing in another genre.
"""

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array

DOUBT = 2.0  # texts' worth of belief that a word belongs to no time


def word_odds(presence: sparse.csr_array, dates: Array, kernel: Array) -> Array:
    """[word, step]: the logarithm of how much likelier the word is then, damped for words that tell little.

    `presence` is [text, word], and `dates` is [text, step], with each text spread over its steps.
    """
    counts = presence.T @ dates.astype(np.float32)
    from_other_steps = _log_odds(counts, kernel - np.diag(np.diag(kernel)))
    gain = (counts * from_other_steps).sum(1)  # how well the word's other years foretell each of its years
    timeliness = np.maximum(gain + 0.6 * DOUBT, 0) / (counts.sum(1) + 2 * DOUBT)
    odds: Array = _log_odds(counts, kernel) * np.sqrt(timeliness)[:, None]
    return odds


def testimony(presence: sparse.csr_array, odds: Array) -> Array:
    """[text, step]. Words are far from independent, so their sum is divided by the root of their number."""
    total: Array = presence @ odds / np.sqrt(np.maximum(np.diff(presence.indptr), 1), dtype=np.float32)[:, None]
    return total


def _log_odds(counts: Array, kernel: Array) -> Array:
    smoothed = counts @ kernel
    exposure = smoothed.sum(0) + 1e-6
    odds: Array = np.log((smoothed * (exposure.sum() / exposure) + DOUBT) / (smoothed.sum(1, keepdims=True) + DOUBT))
    return odds
