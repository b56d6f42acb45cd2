"""A trained ordinal dater: its distributions over years, its explanations, and its files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy import sparse

from evalkit.baselines.dating.calibration import Calibration, Evidence, text_size
from evalkit.baselines.dating.decide import decide, quantile
from evalkit.baselines.dating.mentions import mention_features, mention_odds, mentioned_years
from evalkit.baselines.dating.ngrams import Array, TfIdf, Unit, Vocabulary
from evalkit.baselines.dating.ridge import apply
from evalkit.baselines.method import BaseSettings, Dater, Job
from evalkit.tasks.definition import Task

TEXTS_AT_ONCE = 5000


class Settings(BaseSettings, frozen=True, kw_only=True):
    units: list[Unit]  # words first: they explain a date
    penalty: Annotated[float, msgspec.Meta(gt=0)]
    smoothing: Annotated[float, msgspec.Meta(gt=0)]  # how far a label spreads, as a share of all the years
    components: Annotated[int, msgspec.Meta(ge=1)]
    folds: Annotated[int, msgspec.Meta(ge=2)]
    mixing_penalty: Annotated[float, msgspec.Meta(ge=0)]
    balance: float
    adapt: bool = False
    adapt_rounds: int = 0


class Weights(NamedTuple):
    years: Array
    prior: Array
    coefficients: Array  # from n-grams to the components' scores
    expected: Array  # from a text's year and size to the scores that such a text gets
    stretches: Array  # for each year, which of the stretches between the labels' boundaries it is in
    fine_coefficients: Array  # from n-grams to the components of `fine_basis`: where in its stretch a text stands
    fine_basis: Array
    tail: Array


class Dating(NamedTuple):
    """A text's year, the range that holds it four times in five, and the words that point there."""

    year: int
    earliest: int
    latest: int
    words: list[str]


@dataclass
class OrdinalDater(Dater):
    settings: Settings
    features: list[TfIdf]
    weights: Weights
    calibration: Calibration

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        return decide(
            self.distributions(texts), self.weights.years, self.weights.prior, task, self.settings.balance
        ).tolist()

    def distributions(self, texts: Sequence[str]) -> Array:
        """[text, year]"""
        weights, scores, fine = self.weights, [], []
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            vectors = joined_vectors(self.features, texts[first : first + TEXTS_AT_ONCE])
            scores.append(apply(vectors, weights.coefficients))
            fine.append(apply(vectors, weights.fine_coefficients) @ weights.fine_basis.T)
        evidence = evidence_of(np.vstack(scores), texts, weights.years)
        coarse = self.calibration.probabilities(self._adapted(evidence) if self.settings.adapt else evidence)
        same = (weights.stretches[:, None] == weights.stretches).astype(float)
        inner = np.maximum(1 + np.vstack(fine) * same.sum(0), 0.1) * mention_odds(texts, weights.years)
        return (coarse @ same) * inner / (inner @ same)

    def _adapted(self, evidence: Evidence) -> Evidence:
        """Take away what shifts all these texts' scores alike, as another genre does.

        The first guess is that the texts are spread evenly over the labels. Each round replaces that guess by their own
        distributions, so that a skewed collection is not mistaken for a shift.
        """
        spread = np.tile(self._even, (len(evidence.scores), 1))
        for _ in range(1 + self.settings.adapt_rounds):
            expected = situation(spread @ self.calibration.basis, evidence.size) @ self.weights.expected
            shift = (evidence.scores - expected).sum(0) / (len(expected) + 10)  # a handful of texts shows little
            adapted = evidence._replace(scores=evidence.scores - shift)
            spread = self.calibration.probabilities(adapted)
        return adapted

    @property
    def _even(self) -> Array:
        widths = np.bincount(self.weights.stretches)
        return 1 / (len(widths) * widths[self.weights.stretches])

    def date(self, texts: Sequence[str]) -> list[Dating]:
        weights, calibration, words = self.weights, self.calibration, self.features[0]
        probabilities, tail = self.distributions(texts), float(weights.tail[0])
        middle, low, high = (quantile(probabilities, level) for level in (0.5, tail, 1 - tail))
        towards = (calibration.basis - weights.prior @ calibration.basis) @ calibration.mixing[
            : calibration.basis.shape[1]
        ].T
        vectors, datings = words.vectors(texts), []
        for n, text in enumerate(texts):
            row = slice(*vectors.indptr[n : n + 2])
            columns = vectors.indices[row]
            pull = vectors.data[row] * (weights.coefficients[columns] @ towards[middle[n]])
            year, earliest, latest = weights.years[[middle[n], low[n], high[n]]].tolist()
            named = [
                str(one)
                for one in sorted(set(mentioned_years(text, weights.years)))[-2:]
                if earliest - 2 <= one <= latest
            ]
            strongest = [
                words.vocabulary.words(words.columns[columns[k]]) for k in np.argsort(-pull)[:8] if pull[k] > 0
            ]
            datings.append(Dating(year, earliest, latest, list(dict.fromkeys(named + strongest))))
        return datings

    def save(self, folder: Path) -> None:
        arrays = self.weights._asdict() | self.calibration._asdict()
        for n, block in enumerate(self.features):
            arrays |= {f"{n}.columns": block.columns, f"{n}.idf": block.idf}
            arrays |= {f"{n}.keys.{level}": keys.to_numpy() for level, keys in enumerate(block.vocabulary.keys)}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / "weights.safetensors")
        symbols = [block.vocabulary.symbols.tolist() for block in self.features]
        (folder / "features.json").write_text(json.dumps(symbols), encoding="utf-8")


def load(folder: Path, job: Job) -> OrdinalDater:
    arrays, features = load_file(folder / "weights.safetensors"), []
    symbols = json.loads((folder / "features.json").read_text(encoding="utf-8"))
    for n, unit in enumerate(job.settings.units):
        keys = [pd.Index(arrays[f"{n}.keys.{level}"]) for level in range(unit.longest - 1)]
        features.append(
            TfIdf(Vocabulary(unit, pd.Index(symbols[n]), keys), arrays[f"{n}.columns"], arrays[f"{n}.idf"], True)
        )
    weights, calibration = (
        Weights(*(arrays[n] for n in Weights._fields)),
        Calibration(*(arrays[n] for n in Calibration._fields)),
    )
    return OrdinalDater(job.settings, features, weights, calibration)


def joined_vectors(features: Sequence[TfIdf], texts: Sequence[str]) -> sparse.csr_array:
    return sparse.hstack([block.vectors(texts) for block in features], format="csr")


def evidence_of(scores: Array, texts: Sequence[str], years: Array) -> Evidence:
    return Evidence(scores, text_size(np.array(list(map(len, texts)))), mention_features(texts, years))


def situation(components: Array, size: Array) -> Array:
    return np.hstack([components, components * size, size**0, size])
