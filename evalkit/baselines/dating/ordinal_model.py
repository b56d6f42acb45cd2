"""A trained ordinal dater: its distributions over years, and its evidence for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Calibration
from evalkit.baselines.dating.decide import COVERAGE, decide
from evalkit.baselines.dating.explain import Shelf, dated, pointing_words, row_of, towards_steps
from evalkit.baselines.dating.familiarity import RIDGE_TRUST, WITNESS_TRUST, Familiarity, Strangeness, beliefs, trust
from evalkit.baselines.dating.features import Features
from evalkit.baselines.dating.mentions import FEATURES as MENTION_FEATURES
from evalkit.baselines.dating.mentions import mention_odds
from evalkit.baselines.dating.model_files import Stored, write_model
from evalkit.baselines.dating.parallels import Nearest
from evalkit.baselines.dating.timeline import Timeline, spread_within, stretch_totals
from evalkit.baselines.dating.vocabulary import Unit, batches
from evalkit.baselines.dating.witnesses import Reading, Witnesses
from evalkit.baselines.method import BaseSettings, Dater
from evalkit.kinds.dating.evidence import Evidence, Parallel
from evalkit.tasks.definition import Task

TEXTS_AT_ONCE = 2000
PARALLELS = 3

Positive = Annotated[float, msgspec.Meta(gt=0)]


class Settings(BaseSettings, frozen=True, kw_only=True):
    units: list[Unit]  # words first: they explain a date
    penalty: Positive
    smoothing: Positive  # how far a label spreads, as a share of all the years
    components: Annotated[int, msgspec.Meta(ge=1)]
    folds: Annotated[int, msgspec.Meta(ge=2)]
    mixing_penalty: Annotated[float, msgspec.Meta(ge=0)]
    balance: float
    added_weight: Positive = 1.0  # of a document from --also
    keep_texts: bool = False  # so that the nearest training texts can be quoted

    def __post_init__(self) -> None:
        if not self.units or (self.units[0].symbol, self.units[0].shortest) != ("word", 1):
            raise ValueError('the first of `units` needs symbol = "word" and shortest = 1')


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
    nearest: Nearest
    strangeness: Strangeness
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
        nearest = self.witnesses.nearest(reading)
        clues = self.witnesses.clues(reading, nearest, timeline)
        strangeness = self.familiarity.strangeness(clues)
        coarse = beliefs(self.calibration, clues, strangeness, weights.stretches)
        fine_scores = reading.vectors.scores(weights.fine_coefficients)
        by_step = weights.refined(coarse, fine_scores, mention_odds(reading.mentions, timeline))
        year_odds = mention_odds(reading.mentions, timeline._replace(width=1))
        by_year = spread_within(timeline.step_of(timeline.years), by_step, year_odds)
        return Hearing(reading, nearest, strangeness, by_year)

    def _explained(self, hearing: Hearing) -> Iterator[Evidence]:
        strangeness, tail = hearing.strangeness, self.weights.tail[0]
        tails = tail - strangeness.degree * max(tail - (1 - COVERAGE) / 2, 0)  # a shorter tail is a wider range
        ridge_trust, word_trust = trust(strangeness, RIDGE_TRUST), trust(strangeness, WITNESS_TRUST)
        for n, evidence in enumerate(dated(hearing.probabilities, tails, self.timeline)):
            columns, values = row_of(hearing.reading.vectors.blocks[0][0], n)
            step = (evidence.year - self.timeline.first) // self.timeline.width
            pull = ridge_trust[n] * values * (self.witnesses.coefficients[columns] @ self._towards[step])
            is_single = columns < len(self.witnesses.odds)
            pull[is_single] += word_trust[n] * self._word_pull(columns[is_single], step)
            yield evidence._replace(
                words=pointing_words(evidence, hearing.reading.mentions[n], self.features, columns, pull),
                nearest=self._parallels(hearing.nearest, n, columns[is_single]),
                is_unusual=bool(strangeness.is_unusual[n]),
            )

    def _word_pull(self, words: Array, step: int) -> Array:
        odds = self.witnesses.odds[words]
        weight = self.calibration.step_weights[MENTION_FEATURES] / np.sqrt(max(len(words), 1))
        pull: Array = weight * (odds[:, step] - odds @ self.weights.prior)
        return pull

    def _parallels(self, nearest: Nearest, row: int, words: Array) -> list[Parallel]:
        parallels = []
        for position in nearest.positions[row, :PARALLELS][nearest.closeness[row, :PARALLELS] > 0]:
            shared_word = ""
            if self.shelf.texts:
                keywords, weights = row_of(self._keywords_by_text, position)
                shared_word = self.features.single_words[keywords[np.argmax(weights * np.isin(keywords, words))]]
            parallels.append(self.shelf.parallel(position, shared_word))
        return parallels

    @cached_property
    def _towards(self) -> Array:
        return towards_steps(self.calibration, self.weights.prior)

    @cached_property
    def _keywords_by_text(self) -> sparse.csr_array:
        return self.witnesses.keywords.T.tocsr()

    def save(self, folder: Path) -> None:
        arrays = self.witnesses._asdict()
        keywords = arrays.pop("keywords")
        arrays |= {f"keywords.{part}": getattr(keywords, part) for part in ("data", "indices", "indptr")}
        arrays |= self.calibration._asdict() | self.familiarity._asdict() | self.weights._asdict()
        arrays["timeline"] = np.array(self.timeline)
        write_model(folder, self.features, arrays, self.shelf)

    @classmethod
    def of(cls, stored: Stored, shelf: Shelf, balance: float) -> "OrdinalDater":
        arrays = stored.arrays
        parts = tuple(arrays[f"keywords.{part}"] for part in ("data", "indices", "indptr"))
        keywords = sparse.csr_array(parts, shape=(len(arrays["odds"]), len(shelf.ids)))
        keywords.check_format()  # scipy trusts its indices
        witnesses = Witnesses(arrays["coefficients"], arrays["odds"], arrays["word_weights"], keywords, arrays["dates"])
        return cls(
            balance=balance,
            timeline=Timeline(*arrays["timeline"].tolist()),
            features=stored.features,
            witnesses=witnesses,
            calibration=Calibration(*(arrays[name] for name in Calibration._fields)),
            familiarity=Familiarity(*(arrays[name] for name in Familiarity._fields)),
            weights=Weights(*(arrays[name] for name in Weights._fields)),
            shelf=shelf,
        )
