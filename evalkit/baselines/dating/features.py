"""What the ordinal dater reads in a text: tf-idf of words, and of the pieces that they are spelt with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.ngrams import TfIdf, chosen_columns, divided, document_frequency, idf_of, row_lengths
from evalkit.baselines.dating.ridge import Vectors
from evalkit.baselines.dating.vocabulary import WORD, Unit, Vocabulary, batches, tally

LEAST_TEXTS = 2  # an n-gram of one training text teaches little, and would let a saved model quote it
PIECE_IDF_POWER = 1.5  # common pieces add up over a text's tokens, with no logarithm to damp them
LOWER_CASE = 0.55  # the weight of a word that cannot be a name
ROWS_AT_ONCE = 500

Block = list[sparse.csr_array]


@dataclass(frozen=True)
class Features:
    """Weights for each unit. The first unit is words."""

    units: list[TfIdf]

    @classmethod
    def learn(cls, units: Sequence[Unit], texts: Sequence[str]) -> tuple["Features", Vectors]:
        learnt, blocks = [], []
        for unit in units:
            if unit.symbol == "piece":
                weights, block = _learn_pieces(unit, texts)
            else:
                weights, vectors = TfIdf.learn(unit, texts, LEAST_TEXTS, sublinear=True)
                block = [vectors]
            learnt.append(weights.pruned())
            blocks.append(block)
        return cls(learnt), Vectors(blocks)

    def vectors(self, texts: Sequence[str]) -> Vectors:
        blocks = []
        for weights in self.units:
            if weights.vocabulary.unit.symbol == "piece":
                tokens, by_token = _tokens(texts)
                blocks.append(_normalised(by_token, weights.weigh(weights.vocabulary.count(tokens), normalised=False)))
            else:
                blocks.append([weights.vectors(texts)])
        return Vectors(blocks)

    @cached_property
    def single_words(self) -> list[str]:
        """The first columns of the first block."""
        words = self.units[0]
        symbols = words.vocabulary.symbols
        return list(symbols[words.columns[words.columns < len(symbols)]])

    @cached_property
    def emphasis(self) -> Array:
        """For each single word. Names and numbers pass from one genre to another better than the rest."""
        return np.where([word[0].islower() for word in self.single_words], LOWER_CASE, 1).astype(np.float32)

    @property
    def word_rarity(self) -> Array:
        """For each single word: its idf without the 1 that tf-idf adds, but above 0."""
        rarity: Array = np.maximum(self.units[0].idf[: len(self.single_words)] - 1, 0.01)
        return rarity

    def distinct_words(self, text: str) -> int:
        return len(set(WORD.findall(text.lower() if self.units[0].vocabulary.unit.lower else text)))

    def ngram(self, column: int) -> str:
        """The words of a column of the first block."""
        return self.units[0].vocabulary.words(int(self.units[0].columns[column]))


def _learn_pieces(unit: Unit, texts: Sequence[str]) -> tuple[TfIdf, Block]:
    """A block of [text, token] times [token, piece], so that each distinct token is cut up only once."""
    tokens, by_token = _tokens(texts)
    vocabulary, counts = Vocabulary.learn(unit, tokens)
    by_piece = sparse.vstack(counts, format="csr")
    frequency = np.zeros(by_piece.shape[1], dtype=np.int64)
    for first in range(0, len(texts), ROWS_AT_ONCE):
        frequency += document_frequency([by_token[first : first + ROWS_AT_ONCE] @ by_piece])
    columns = chosen_columns(unit, frequency >= LEAST_TEXTS)
    weights = TfIdf(vocabulary, columns, idf_of(frequency[columns], len(texts)) ** PIECE_IDF_POWER)
    return weights, _normalised(by_token, weights.weigh(counts, normalised=False))


def _tokens(texts: Sequence[str]) -> tuple[list[str], sparse.csr_array]:
    """The distinct runs of text between spaces, with a space at each end, and 1 + the logarithm of their counts."""
    numbers: dict[str, int] = {}
    blocks = []
    for batch in batches(texts):
        split = [text.split() for text in batch]
        local, distinct = pd.factorize(np.fromiter(chain.from_iterable(split), dtype=object))
        known = np.array([numbers.setdefault(token, len(numbers)) for token in distinct], dtype=np.int32)
        blocks.append(tally(known[local], np.array(list(map(len, split)), dtype=np.int64), len(numbers)))
    for block in blocks:
        block.resize(block.shape[0], len(numbers))
    counts = sparse.vstack(blocks, format="csr")
    counts.data = np.log(counts.data.astype(np.float32)) + 1
    return [f" {token} " for token in numbers], counts


def _normalised(by_token: sparse.csr_array, by_piece: sparse.csr_array) -> Block:
    starts = range(0, by_token.shape[0], ROWS_AT_ONCE)
    lengths = [row_lengths(by_token[first : first + ROWS_AT_ONCE] @ by_piece) for first in starts]
    return [divided(by_token, np.concatenate(lengths)), by_piece]
