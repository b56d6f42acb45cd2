"""Tf-idf vectors of n-grams, equal to scikit-learn's, and their dot products."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.vocabulary import Counts, Unit, Vocabulary
from evalkit.errors import UsageError


@dataclass(frozen=True)
class TfIdf:
    """scikit-learn's tf-idf: smoothed idf, and rows of unit length."""

    vocabulary: Vocabulary
    columns: Array
    idf: Array
    sublinear: bool = False

    @classmethod
    def learn(
        cls, unit: Unit, texts: Sequence[str], min_df: float = 0, max_df: float = 1, sublinear: bool = False
    ) -> tuple["TfIdf", sparse.csr_array]:
        """The weights, and the texts' vectors. `min_df` is a share of the texts or, from 1 up, a number of them."""
        vocabulary, counts = Vocabulary.learn(unit, texts)
        weights = cls.of(vocabulary, counts, min_df, max_df, sublinear)
        return weights, weights.weigh(counts)

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, counts: Counts, min_df: float, max_df: float, sublinear: bool = False
    ) -> "TfIdf":
        texts = sum(block.shape[0] for block in counts)
        frequency = document_frequency(counts)
        least = min_df if min_df >= 1 else min_df * texts
        columns = chosen_columns(vocabulary.unit, (frequency >= least) & (frequency <= max_df * texts))
        return cls(vocabulary, columns, idf_of(frequency[columns], texts), sublinear)

    def vectors(self, texts: Sequence[str]) -> sparse.csr_array:
        return self.weigh(self.vocabulary.count(texts))

    def pruned(self) -> "TfIdf":
        """The same weights, without the n-grams that they do not use."""
        vocabulary, columns = self.vocabulary.only(self.columns)
        return replace(self, vocabulary=vocabulary, columns=columns)

    def weigh(self, counts: Counts, normalised: bool = True) -> sparse.csr_array:
        """It empties `counts` as it goes, since they take about as much memory as the vectors."""
        return sparse.vstack([self.weigh_batch(counts.pop(0), normalised) for _ in range(len(counts))], format="csr")

    def weigh_batch(self, counts: sparse.csr_array, normalised: bool = True) -> sparse.csr_array:
        block = counts[:, self.columns]
        block.data = block.data.astype(np.float32)
        if self.sublinear:
            block.data = np.log(block.data) + 1
        block.data *= self.idf[block.indices]
        return divided(block, row_lengths(block)) if normalised else block


def document_frequency(counts: Counts) -> Array:
    frequency = np.zeros(counts[0].shape[1], dtype=np.int64)
    for block in counts:
        np.add.at(frequency, block.indices, 1)
    return frequency


def chosen_columns(unit: Unit, is_chosen: Array) -> Array:
    if not is_chosen.any():
        raise UsageError(
            f"The training texts share too few {unit.symbol} n-grams to learn from; train on more documents."
        )
    return np.flatnonzero(is_chosen)


def idf_of(frequency: Array, texts: int) -> Array:
    idf: Array = np.log((1 + texts) / (1 + frequency)) + 1
    return idf.astype(np.float32)


def row_lengths(matrix: sparse.csr_array) -> Array:
    squares = sparse.csr_array((matrix.data.astype(np.float64) ** 2, matrix.indices, matrix.indptr), matrix.shape)
    lengths: Array = np.sqrt(squares.sum(1))
    return lengths


def divided(matrix: sparse.csr_array, divisors: Array) -> sparse.csr_array:
    """The matrix, with each row divided in place."""
    matrix.data /= np.repeat(np.where(divisors > 0, divisors, 1), np.diff(matrix.indptr))
    return matrix


def gram(rows: sparse.csr_array, others: sparse.csr_array | None = None) -> Array:
    """All dot products. Frequent columns, which cost a sparse product the most, go through BLAS as dense blocks."""
    left = rows.tocsc()
    right = left if others is None else others.tocsc()
    is_frequent = np.diff(right.indptr) > right.shape[0] / 40
    products: Array = (left[:, ~is_frequent] @ right[:, ~is_frequent].T).toarray()
    frequent = np.flatnonzero(is_frequent)
    for first in range(0, len(frequent), 4096):
        block = left[:, frequent[first : first + 4096]].toarray()
        products += block @ (block if others is None else right[:, frequent[first : first + 4096]].toarray()).T
    return products
