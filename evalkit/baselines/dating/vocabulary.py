"""Word and character n-grams, counted exactly as scikit-learn does, but as integers in arrays.

An n-gram's number comes from the number of its first n - 1 symbols and its last symbol, so no string is ever built.
Texts are counted a batch at a time, so that the working arrays stay small however large the corpus is.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeVar, cast

import msgspec
import numpy as np
import pandas as pd
from scipy import sparse

from evalkit.baselines.dating.arrays import Array

T = TypeVar("T")
Counts = list[sparse.csr_array]  # [text, n-gram], for each batch of texts

WORD = re.compile(r"\w\w+")
BATCH_CHARACTERS = 4_000_000

_memory: ContextVar[dict[object, object] | None] = ContextVar("counts", default=None)


class Unit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which n-grams: of words, of characters, or of the characters inside each run of text between spaces."""

    symbol: Literal["word", "char", "piece"]
    shortest: int
    longest: int
    lower: bool

    def __post_init__(self) -> None:
        if not 1 <= self.shortest <= self.longest:
            raise ValueError("n-grams need 1 <= shortest <= longest")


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
    return cast(T, memory[key])


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`keys[n - 2]` lists the n-grams, each as (number of its prefix) * (number of symbols) + (its last symbol).

    The columns of a matrix of counts are the n-grams from the shortest length to the longest.
    """

    unit: Unit
    symbols: pd.Index
    keys: list[pd.Index]

    @classmethod
    def learn(cls, unit: Unit, texts: Sequence[str]) -> tuple["Vocabulary", Counts]:
        """The vocabulary of these texts, in sorted order, and their counts."""
        vocabulary, counts = _remembered(
            (unit, *texts), lambda: _merged([_learn(unit, batch) for batch in batches(texts)])
        )
        return vocabulary, list(counts)

    @property
    def levels(self) -> list[pd.Index]:
        return [self.symbols, *self.keys]

    def count(self, texts: Sequence[str]) -> Counts:
        def number(level: int, values: Array) -> tuple[Array, int]:
            return self.levels[level].get_indexer(_index(values)), len(self.levels[level])

        return list(_remembered((self, *texts), lambda: [_count(self.unit, batch, number) for batch in batches(texts)]))

    def only(self, columns: Array) -> tuple["Vocabulary", Array]:
        """The least vocabulary that has these columns, and their numbers in it."""
        sizes = [len(level) for level in self.levels]
        skipped = sum(sizes[: self.unit.shortest - 1])
        is_asked = np.zeros(sum(sizes), dtype=bool)
        is_asked[skipped + columns] = True
        is_kept = np.split(is_asked.copy(), np.cumsum(sizes)[:-1])
        for level in range(len(self.keys), 0, -1):
            prefixes, lasts = np.divmod(self.levels[level].to_numpy()[is_kept[level]], sizes[0])
            is_kept[level - 1][prefixes] = True
            is_kept[0][lasts] = True
        numbers = [kept.cumsum() - 1 for kept in is_kept]
        symbols = self.symbols[is_kept[0]]
        keys = [
            pd.Index(_renumbered(self.levels[level][is_kept[level]], numbers[level - 1], numbers[0], len(symbols)))
            for level in range(1, len(sizes))
        ]
        is_column = np.concatenate(is_kept)[skipped:]
        return Vocabulary(self.unit, symbols, keys), np.flatnonzero(is_asked[skipped:][is_column])

    def words(self, column: int) -> str:
        """The word n-gram of a column. For units that start at single words."""
        level = 0
        while column >= len(self.levels[level]):
            column -= len(self.levels[level])
            level += 1
        words = []
        for keys in reversed(self.keys[:level]):
            column, last = divmod(int(keys[column]), len(self.symbols))
            words.append(self.symbols[last])
        return " ".join([self.symbols[column], *reversed(words)])


def batches(texts: Sequence[str], most_texts: int = 1 << 30) -> Iterator[Sequence[str]]:
    """Runs of texts of about `BATCH_CHARACTERS` in all. There is always one."""
    start = characters = 0
    for end, text in enumerate(texts):
        if characters >= BATCH_CHARACTERS or end - start >= most_texts:
            yield texts[start:end]
            start, characters = end, 0
        characters += len(text)
    yield texts[start:]


def tally(numbers: Array, lengths: Array, width: int) -> sparse.csr_array:
    """[text, number]: how often each text has each number. -1 is passed over."""
    rows = np.repeat(np.arange(len(lengths), dtype=np.int64) << 32, lengths)
    cells = (rows | numbers)[numbers >= 0]
    cells.sort()
    is_first = np.ones(len(cells), dtype=bool)
    is_first[1:] = cells[1:] != cells[:-1]
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(cells))
    cells = cells[firsts]
    pointers = np.searchsorted(cells, np.arange(len(lengths) + 1, dtype=np.int64) << 32)
    small_counts = counts.astype(np.min_scalar_type(counts.max(initial=0)))
    return sparse.csr_array(
        (small_counts, cells.astype(np.int32), pointers.astype(np.int32)), shape=(len(lengths), width)
    )


def _index(values: Array) -> pd.Index:
    return pd.Index(values, dtype=values.dtype, copy=False)  # left to itself, pandas converts strings


def _learn(unit: Unit, texts: Sequence[str]) -> tuple[Vocabulary, sparse.csr_array]:
    found: list[pd.Index] = []

    def number(_: int, values: Array) -> tuple[Array, int]:
        numbers, distinct = pd.factorize(values)
        found.append(_index(distinct))
        return numbers, len(distinct)

    counts = _count(unit, texts, number)
    return Vocabulary(unit, found[0], found[1:]), counts


def _merged(parts: list[tuple[Vocabulary, sparse.csr_array]]) -> tuple[Vocabulary, Counts]:
    """One vocabulary for batches that each have their own. It is sorted, so that it tells nothing of any one text."""
    unit = parts[0][0].unit
    levels: list[pd.Index] = []
    numbers: list[list[Array]] = []  # for each level and batch, the new number of each of its n-grams
    for level in range(unit.longest):
        own = [vocabulary.levels[level].to_numpy() for vocabulary, _ in parts]
        if level:
            for n, keys in enumerate(own):
                own[n] = _renumbered(keys, numbers[-1][n], numbers[0][n], len(levels[0]))
        renumbered, distinct = pd.factorize(np.concatenate(own), sort=True)
        levels.append(_index(distinct))
        numbers.append(np.split(renumbered.astype(np.int32), np.cumsum([len(keys) for keys in own])[:-1]))
    *starts, width = np.cumsum([0, *map(len, levels[unit.shortest - 1 :])]).tolist()
    counts = []
    for n, (_, own_counts) in enumerate(parts):
        counted = zip(starts, numbers[unit.shortest - 1 :], strict=True)
        columns = np.concatenate([start + level[n] for start, level in counted])
        own_counts.indices[:] = columns[own_counts.indices]
        shape = (own_counts.shape[0], width)
        counts.append(sparse.csr_array((own_counts.data, own_counts.indices, own_counts.indptr), shape=shape))
    return Vocabulary(unit, levels[0], levels[1:]), counts


def _renumbered(keys: Array | pd.Index, prefix_numbers: Array, symbol_numbers: Array, symbols: int) -> Array:
    prefixes, lasts = np.divmod(np.asarray(keys), len(symbol_numbers))
    renumbered: Array = prefix_numbers[prefixes].astype(np.int64) * symbols + symbol_numbers[lasts]
    return renumbered


def _symbols(unit: Unit, texts: Sequence[str]) -> tuple[Array, Array]:
    """The texts' symbols, one after another, and how many each text has."""
    cased = (text.lower() if unit.lower else text for text in texts)
    if unit.symbol == "word":
        words = [WORD.findall(text) for text in cased]
        return np.fromiter(chain.from_iterable(words), dtype=object), np.array(list(map(len, words)), dtype=np.int64)
    parts = [re.sub(r"\s\s+", " ", text) for text in cased] if unit.symbol == "char" else list(cased)
    codes = np.frombuffer("".join(parts).encode("utf-32-le", "surrogatepass"), dtype="<i4")
    return codes, np.array(list(map(len, parts)), dtype=np.int64)


def _count(unit: Unit, texts: Sequence[str], number: Callable[[int, Array], tuple[Array, int]]) -> sparse.csr_array:
    """`number(n - 1, values)` gives the number of each n-gram, -1 for an unknown one, and how many there are."""
    values, lengths = _symbols(unit, texts)
    symbols, alphabet = number(0, values)
    symbols = symbols.astype(np.int32)
    ends = lengths.cumsum()
    numbers, width = symbols, alphabet
    blocks = []
    for n in range(1, unit.longest + 1):
        if n > 1:
            following = np.roll(symbols, 1 - n)
            is_whole = (numbers >= 0) & (following >= 0)
            is_whole[(ends - n + 1)[lengths >= n - 1]] = False  # would run into the next text
            found, width = number(n - 1, numbers[is_whole].astype(np.int64) * alphabet + following[is_whole])
            numbers = np.full(len(symbols), -1, dtype=np.int32)
            numbers[is_whole] = found
        if n >= unit.shortest:
            blocks.append(tally(numbers, lengths, width))
    return sparse.hstack(blocks, format="csr")
