"""The training texts that are nearest to a text, and their vote on its date."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.ngrams import divided, row_lengths
from evalkit.corpora.sources import strongest

KEYWORDS = 32  # kept of each training text
VOTERS = 20
PAIRS_AT_ONCE = 4_000_000


class Nearest(NamedTuple):
    """[text, voter], the nearest first."""

    positions: Array
    closeness: Array  # a cosine


def word_vectors(presence: sparse.csr_array, word_weights: Array) -> sparse.csr_array:
    vectors = sparse.csr_array((word_weights[presence.indices], presence.indices, presence.indptr), presence.shape)
    return divided(vectors, row_lengths(vectors))


def keywords_of(vectors: sparse.csr_array, is_kept: Array) -> sparse.csr_array:
    """[word, training text]: all that a model keeps of each text, in no order."""
    kept = sparse.diags_array(is_kept.astype(np.float32)) @ vectors
    return strongest(kept.tocsr(), KEYWORDS).T.tocsr()


def nearest(vectors: sparse.csr_array, keywords: sparse.csr_array) -> Nearest:
    voters = min(VOTERS, keywords.shape[1])
    at_once = max(PAIRS_AT_ONCE // keywords.shape[1], 1)
    positions, closeness = [], []
    for first in range(0, vectors.shape[0], at_once):
        distances = -(vectors[first : first + at_once] @ keywords).toarray()
        chosen = np.argpartition(distances, voters - 1, axis=1)[:, :voters]
        order = np.lexsort((chosen, np.take_along_axis(distances, chosen, 1)))
        chosen = np.take_along_axis(chosen, order, 1)
        positions.append(chosen)
        closeness.append(-np.take_along_axis(distances, chosen, 1))
    return Nearest(np.vstack(positions), np.vstack(closeness))


def vote(found: Nearest, dates: Array, kernel: Array) -> Array:
    """[text, step]: the logarithm of the voters' share of each step's texts. `dates` is [training text, step]."""
    say = (found.closeness / np.maximum(found.closeness[:, :1], 1e-9)) ** 4
    pointers = np.arange(0, say.size + 1, say.shape[1])
    ballots = sparse.csr_array((say.ravel(), found.positions.ravel(), pointers), (len(say), len(dates)))
    available = dates.sum(0) @ kernel
    rates = ballots @ dates @ kernel / (available + 0.05 * available.mean())
    votes: Array = np.log(rates / np.maximum(rates.mean(1, keepdims=True), 1e-12) + 0.1)
    votes -= votes.mean(1, keepdims=True)
    return votes
