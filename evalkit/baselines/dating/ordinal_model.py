"""A trained ordinal dater: its distributions over years, and its evidence for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Calibration
from evalkit.baselines.dating.decide import decide
from evalkit.baselines.dating.explain import Shelf, dated, odds_pull, pointing_words, ridge_pull, row_of
from evalkit.baselines.dating.familiarity import (
    RIDGE_TRUST,
    WITNESS_TRUST,
    Familiarity,
    Strangeness,
    beliefs,
    tails_of,
    trust,
)
from evalkit.baselines.dating.features import Features
from evalkit.baselines.dating.mentions import mention_odds
from evalkit.baselines.dating.model_files import Stored, arrays_of, write_model
from evalkit.baselines.dating.parallels import Nearest
from evalkit.baselines.dating.supplement import Supplement
from evalkit.baselines.dating.timeline import Timeline, spread_within, stretch_totals
from evalkit.baselines.dating.vocabulary import batches
from evalkit.baselines.dating.witnesses import Reading, Witnesses
from evalkit.baselines.method import Dater
from evalkit.kinds.dating.evidence import Evidence, Parallel
from evalkit.tasks.definition import Task

TEXTS_AT_ONCE = 2000
PARALLELS = 3
ADDED_PREFIX = "added."  # of a supplement's arrays in a saved model


class Weights(NamedTuple):
    prior: Array
    stretches: Array  # for each step, which of the stretches between the dates' boundaries it is in
    fine_coefficients: Array  # from features to the components of `fine_basis`: where in its stretch a text stands
    fine_basis: Array
    tail: Array  # cut from each end of a familiar text's distribution, to leave its range

    def refined(self, coarse: Array, fine_scores: Array, odds: Array) -> Array:
        """[text, step]. The dates teach nothing finer than their stretches; within one, mentioned years decide."""
        widths = np.bincount(self.stretches)[self.stretches]
        inner = np.maximum(1 + fine_scores @ self.fine_basis.T * widths, 0.1) * odds
        return spread_within(self.stretches, stretch_totals(self.stretches, coarse), inner)


class Hearing(NamedTuple):
    """What was found for a batch of texts."""

    reading: Reading
    nearest: list[Nearest]  # among the training texts, and among a supplement's
    strangeness: Strangeness
    added_share: Array  # a supplement's say
    probabilities: Array  # [text, year]


@dataclass
class OrdinalDater(Dater):
    balance: float
    timeline: Timeline
    features: Features
    witnesses: Witnesses
    calibration: Calibration
    familiarity: Familiarity
    weights: Weights
    shelf: Shelf
    supplement: Supplement | None = None

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        years = self.timeline.years
        prior = self.weights.prior[self.timeline.step_of(years)] / self.timeline.width
        codes = []
        for hearing in self._hearings(texts):
            codes += decide(hearing.probabilities, years, prior, task, self.balance).tolist()
        return codes

    def date(self, texts: Sequence[str]) -> list[Evidence]:
        """A text's result does not depend on the others."""
        return [evidence for hearing in self._hearings(texts) for evidence in self._explained(hearing)]

    def _hearings(self, texts: Sequence[str]) -> Iterator[Hearing]:
        return map(self._hear, filter(None, batches(texts, TEXTS_AT_ONCE)))

    def _hear(self, texts: Sequence[str]) -> Hearing:
        timeline, weights = self.timeline, self.weights
        reading = Reading.of(texts, self.features.vectors(texts), self.features, timeline)
        nearest = [self.witnesses.nearest(reading)]
        clues = self.witnesses.clues(reading, nearest[0], timeline)
        if self.supplement:
            either = self.witnesses.word_weights + self.supplement.witnesses.word_weights
            clues = clues._replace(known=reading.known_share(either))
        strangeness = self.familiarity.strangeness(clues)
        coarse = beliefs(self.calibration, clues, strangeness, weights.stretches)
        added_share = np.zeros((len(texts), 1))
        if self.supplement:
            added_share = self.supplement.share(reading.vectors)
            nearest.append(self.supplement.witnesses.nearest(reading))
            added_clues = self.supplement.witnesses.clues(reading, nearest[1], timeline)
            coarse = self.supplement.revised(coarse, added_clues, added_share)
        fine_scores = reading.vectors.scores(weights.fine_coefficients)
        by_step = weights.refined(coarse, fine_scores, mention_odds(reading.mentions, timeline))
        year_odds = mention_odds(reading.mentions, timeline._replace(width=1))
        by_year = spread_within(timeline.step_of(timeline.years), by_step, year_odds)
        return Hearing(reading, nearest, strangeness, added_share[:, 0], by_year)

    def _explained(self, hearing: Hearing) -> Iterator[Evidence]:
        strangeness = hearing.strangeness
        tails = tails_of(strangeness, self.weights.tail[0])
        for row, evidence in enumerate(dated(hearing.probabilities, tails, self.timeline)):
            yield evidence._replace(
                words=self._words(hearing, row, evidence),
                nearest=self._parallels(hearing, row),
                is_unusual=bool(strangeness.is_unusual[row]),
            )

    def _words(self, hearing: Hearing, row: int, evidence: Evidence) -> list[str]:
        strangeness = Strangeness(*(part[row : row + 1] for part in hearing.strangeness))
        ridge_trust, word_trust = (trust(strangeness, least).item() for least in (RIDGE_TRUST, WITNESS_TRUST))
        voices = [(self.witnesses, self.calibration, ridge_trust, word_trust)]
        if self.supplement:
            share = hearing.added_share[row]
            voices.append((self.supplement.witnesses, self.supplement.calibration, share, share))
        columns, values = row_of(hearing.reading.vectors.blocks[0][0], row)
        is_single = columns < len(self.features.single_words)
        prior, step = self.weights.prior, (evidence.year - self.timeline.first) // self.timeline.width
        pull = np.zeros(len(columns))
        for witnesses, calibration, ridge_trust, word_trust in voices:
            pull += ridge_trust * ridge_pull(witnesses.coefficients[columns], values, calibration, prior, step)
            pull[is_single] += word_trust * odds_pull(witnesses.odds[columns[is_single]], calibration, prior, step)
        return pointing_words(evidence, hearing.reading.mentions[row], self.features, columns, pull)

    def _parallels(self, hearing: Hearing, row: int) -> list[Parallel]:
        """A supplement's nearest text comes first where that is the text's own kind."""
        own, *added = (found.positions[row][found.closeness[row] > 0].tolist() for found in hearing.nearest)
        positions = (added[0][:1] if hearing.added_share[row] > 0.5 else []) + own
        words, _ = row_of(hearing.reading.presence, row)
        return [self.shelf.parallel(n, self._shared_word(words, n)) for n in positions[:PARALLELS]]

    def _shared_word(self, words: Array, position: int) -> str:
        """The training text's strongest keyword among these words, around which to quote it."""
        if not self.shelf.texts:
            return ""
        keywords, weights = row_of(self._keywords_by_text, position)
        return self.features.single_words[int(keywords[np.argmax(weights * np.isin(keywords, words))])]

    @cached_property
    def _keywords_by_text(self) -> sparse.csr_array:
        keywords = self.witnesses.keywords
        if self.supplement:
            keywords = keywords + self.supplement.witnesses.keywords
        return keywords.T.tocsr()

    def save(self, folder: Path) -> None:
        arrays = arrays_of(self.witnesses, self.calibration) | self.familiarity._asdict() | self.weights._asdict()
        arrays["timeline"] = np.array(self.timeline)
        if self.supplement:
            arrays |= arrays_of(self.supplement.witnesses, self.supplement.calibration, ADDED_PREFIX)
            arrays |= {"deference": self.supplement.deference, "kinship": self.supplement.kinship}
        write_model(folder, self.features, arrays, self.shelf)

    @classmethod
    def of(cls, stored: Stored, shelf: Shelf, balance: float) -> "OrdinalDater":
        arrays = stored.arrays
        supplement = None
        if "deference" in arrays:
            supplement = Supplement(
                stored.witnesses(ADDED_PREFIX), stored.calibration(ADDED_PREFIX), arrays["deference"], arrays["kinship"]
            )
        return cls(
            balance=balance,
            timeline=Timeline(*arrays["timeline"].tolist()),
            features=stored.features,
            witnesses=stored.witnesses(),
            calibration=stored.calibration(),
            familiarity=Familiarity(*(arrays[name] for name in Familiarity._fields)),
            weights=Weights(*(arrays[name] for name in Weights._fields)),
            shelf=shelf,
            supplement=supplement,
        )
