"""Word and character n-grams, counted exactly as scikit-learn does, but as integers in arrays.

An n-gram's number comes from the number of its first n - 1 symbols and its last symbol, so no string is ever built.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from evalkit.errors import UsageError

Array = NDArray[Any]
T = TypeVar("T")

WORD = re.compile(r"\w\w+")
_memory: ContextVar[dict[object, Any] | None] = ContextVar("counts", default=None)


class Unit(msgspec.Struct, frozen=True):
    """Which n-grams."""

    symbol: Literal["word", "char"]
    shortest: int
    longest: int
    lower: bool


@contextmanager
def reusing_counts() -> Iterator[None]:
    """Within this block, the same texts are counted once, however many settings are tried on them."""
    token = _memory.set({})
    try:
        yield
    finally:
        _memory.reset(token)


def _remembered(key: object, make: Callable[[], T]) -> T:
    if (memory := _memory.get()) is None:
        return make()
    if key not in memory:
        memory[key] = make()
    return memory[key]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`keys[n - 2]` lists the n-grams, each as (number of its prefix) * (number of symbols) + (its last symbol)."""

    unit: Unit
    symbols: pd.Index
    keys: list[pd.Index]

    @classmethod
    def learn(cls, unit: Unit, texts: Sequence[str]) -> tuple["Vocabulary", sparse.csr_array]:
        """The vocabulary of these texts, and their counts."""

        def make() -> tuple[Vocabulary, sparse.csr_array]:
            found: list[pd.Index] = []

            def number(_: int, values: Array) -> tuple[Array, int]:
                numbers, distinct = pd.factorize(values)
                found.append(pd.Index(distinct))
                return numbers, len(distinct)

            counts = _count(unit, texts, number)
            return cls(unit, found[0], found[1:]), counts

        return _remembered((unit, *texts), make)

    def count(self, texts: Sequence[str]) -> sparse.csr_array:
        known = [self.symbols, *self.keys]
        return _remembered(
            (self, *texts),
            lambda: _count(self.unit, texts, lambda n, values: (known[n].get_indexer(values), len(known[n]))),
        )

    def words(self, column: int) -> str:
        """The word n-gram of a column. For units that start at single words."""
        level = 0
        while column >= len(known := [self.symbols, *self.keys][level]):
            column, level = column - len(known), level + 1
        words = []
        for keys in reversed(self.keys[:level]):
            column, last = divmod(int(keys[column]), len(self.symbols))
            words.append(self.symbols[last])
        return " ".join([self.symbols[column], *reversed(words)])


def _count(unit: Unit, texts: Sequence[str], number: Callable[[int, Array], tuple[Array, int]]) -> sparse.csr_array:
    """`number(n - 1, values)` gives the number of each n-gram, -1 for an unknown one, and how many there are."""
    cased = (text.lower() if unit.lower else text for text in texts)
    if unit.symbol == "word":
        parts: list[Any] = [WORD.findall(text) for text in cased]
        values = np.fromiter(chain.from_iterable(parts), dtype=object)
    else:
        parts = [re.sub(r"\s\s+", " ", text) for text in cased]
        values = np.frombuffer("".join(parts).encode("utf-32-le"), dtype="<i4")
    lengths = np.array(list(map(len, parts)), dtype=np.int64)
    symbols, alphabet = number(0, values)
    symbols, ends = symbols.astype(np.int32), lengths.cumsum()
    numbers, width, blocks = symbols, alphabet, []
    for n in range(1, unit.longest + 1):
        if n > 1:
            following = np.roll(symbols, 1 - n)
            is_whole = (numbers >= 0) & (following >= 0)
            is_whole[(ends - n + 1)[lengths >= n - 1]] = False  # would run into the next text
            found, width = number(n - 1, numbers[is_whole].astype(np.int64) * alphabet + following[is_whole])
            numbers = np.full(len(symbols), -1, dtype=np.int32)
            numbers[is_whole] = found
        if n >= unit.shortest:
            blocks.append(_tally(numbers, ends, width))
    return sparse.hstack(blocks, format="csr")


def _tally(numbers: Array, ends: Array, width: int) -> sparse.csr_array:
    columns, counts = [], []
    for row in np.split(numbers, ends[:-1]):
        row = np.sort(row)
        row = row[np.searchsorted(row, 0) :]
        firsts = np.flatnonzero(np.concatenate([row[:1] >= 0, row[1:] != row[:-1]]))
        columns.append(row[firsts])
        counts.append((np.concatenate([firsts[1:], [len(row)]])[: len(firsts)] - firsts).astype(np.float32))
    pointers = np.cumsum([0, *map(len, columns)])
    pointers = pointers.astype(np.int32) if pointers[-1] < 2**31 else pointers
    return sparse.csr_array((np.concatenate(counts), np.concatenate(columns), pointers), shape=(len(ends), width))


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
        frequency = np.zeros(counts.shape[1], dtype=np.int64)
        np.add.at(frequency, counts.indices, 1)
        columns = np.flatnonzero(
            (frequency >= (min_df if min_df >= 1 else min_df * len(texts))) & (frequency <= max_df * len(texts))
        )
        if not len(columns):
            raise UsageError(
                f"The training texts share too few {unit.symbol} n-grams to learn from; train on more documents."
            )
        weights = cls(
            vocabulary, columns, (np.log((1 + len(texts)) / (1 + frequency[columns])) + 1).astype(np.float32), sublinear
        )
        return weights, weights._weigh(counts)

    def vectors(self, texts: Sequence[str]) -> sparse.csr_array:
        return self._weigh(self.vocabulary.count(texts))

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        kept = counts[:, self.columns]
        if self.sublinear:
            kept.data = np.log(kept.data) + 1
        kept.data *= self.idf[kept.indices]
        return normalize(kept, copy=False)


def gram(rows: sparse.csr_array, others: sparse.csr_array | None = None) -> Array:
    """All dot products. Frequent columns, which cost a sparse product the most, go through BLAS as dense blocks."""
    left = rows.tocsc()
    right = left if others is None else others.tocsc()
    is_frequent = np.diff(right.indptr) > right.shape[0] / 40
    products = (left[:, ~is_frequent] @ right[:, ~is_frequent].T).toarray()
    frequent = np.flatnonzero(is_frequent)
    for first in range(0, len(frequent), 4096):
        block = left[:, frequent[first : first + 4096]].toarray()
        products += block @ (block if others is None else right[:, frequent[first : first + 4096]].toarray()).T
    return products
