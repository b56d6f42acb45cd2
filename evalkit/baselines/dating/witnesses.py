"""The three witnesses to a text's date: ridge regressions, the odds of its words, and its nearest training texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Clues, text_size
from evalkit.baselines.dating.features import Features
from evalkit.baselines.dating.mentions import mention_features, mentioned_years
from evalkit.baselines.dating.parallels import Nearest, nearest, vote, word_vectors
from evalkit.baselines.dating.ridge import Vectors
from evalkit.baselines.dating.timeline import Timeline
from evalkit.baselines.dating.word_odds import testimony

VOTE_SMOOTHING = 0.05


class Reading(NamedTuple):
    """Texts, as the witnesses need them."""

    vectors: Vectors
    presence: sparse.csr_array  # [text, word]
    lengths: Array
    distinct_words: Array  # known or not
    mentions: list[Array]

    @classmethod
    def of(cls, texts: Sequence[str], vectors: Vectors, features: Features, timeline: Timeline) -> "Reading":
        presence = vectors.blocks[0][0][:, : len(features.single_words)]
        presence.data[:] = 1
        lengths = np.array([len(text) for text in texts])
        distinct = np.array([features.distinct_words(text) for text in texts])
        return cls(vectors, presence, lengths, distinct, [mentioned_years(text, timeline) for text in texts])

    def known_share(self, word_weights: Array) -> Array:
        share: Array = self.presence @ (word_weights > 0) / np.maximum(self.distinct_words, 1)
        return share

    def rows(self, chosen: Array) -> "Reading":
        mentions = [self.mentions[n] for n in chosen]
        vectors = self.vectors.rows(chosen)
        return Reading(vectors, self.presence[chosen], self.lengths[chosen], self.distinct_words[chosen], mentions)


class Witnesses(NamedTuple):
    coefficients: Array  # from features to the components' scores
    odds: Array  # [word, step]
    word_weights: Array  # [word]: its part in the likeness of two texts; 0 if too few training texts have it
    keywords: sparse.csr_array  # [word, training text]
    dates: Array  # [training text, step]: 1 for each text that they know, spread over its steps

    def nearest(self, reading: Reading) -> Nearest:
        return nearest(word_vectors(reading.presence, self.word_weights), self.keywords)

    def clues(self, reading: Reading, found: Nearest, timeline: Timeline) -> Clues:
        size = text_size(reading.lengths)
        said = [testimony(reading.presence, self.odds), vote(found, self.dates, timeline.kernel(VOTE_SMOOTHING))]
        others = np.stack([*said, *(one * size for one in said)], axis=2, dtype=np.float32)
        return Clues(
            scores=reading.vectors.scores(self.coefficients),
            size=size,
            by_step=np.concatenate([mention_features(reading.mentions, timeline), others], axis=2),
            known=reading.known_share(self.word_weights),
        )
