"""Ordinal daters that version 0.1.0 saved. They have the ridge regressions alone, and date each text as they did."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from scipy.special import softmax

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Calibration, Clues, text_size
from evalkit.baselines.dating.decide import decide
from evalkit.baselines.dating.explain import dated, pointing_words, ridge_pull, row_of
from evalkit.baselines.dating.mentions import mention_features, mention_odds, mentioned_years
from evalkit.baselines.dating.model_files import Stored
from evalkit.baselines.dating.ordinal_model import Weights
from evalkit.baselines.dating.ridge import Vectors
from evalkit.baselines.dating.timeline import Timeline
from evalkit.baselines.method import Dater
from evalkit.kinds.dating.evidence import Evidence
from evalkit.notices import notify
from evalkit.tasks.definition import Task


@dataclass
class FirstDater(Dater):
    stored: Stored
    balance: float
    adaptations: int  # rounds of `ordinal-dater-adapted`

    def __post_init__(self) -> None:
        arrays = self.stored.arrays
        self.timeline = Timeline(int(arrays["years"][0]), int(arrays["years"][-1]), 1)
        self.calibration = Calibration(arrays["base"], arrays["basis"], arrays["mixing"], arrays["mention_weights"])
        self.weights = Weights(*(arrays[name] for name in Weights._fields))

    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        probabilities = self._distributions(texts, self.stored.features.vectors(texts))
        codes: list[int] = decide(probabilities, self.timeline.years, self.weights.prior, task, self.balance).tolist()
        return codes

    def date(self, texts: Sequence[str]) -> list[Evidence]:
        features, coefficients = self.stored.features, self.stored.arrays["coefficients"]
        vectors = features.vectors(texts)
        found = dated(self._distributions(texts, vectors), self.weights.tail.repeat(len(texts)), self.timeline)
        for n, evidence in enumerate(found):
            columns, values = row_of(vectors.blocks[0][0], n)
            step = evidence.year - self.timeline.first
            pull = ridge_pull(coefficients[columns], values, self.calibration, self.weights.prior, step)
            words = pointing_words(evidence, mentioned_years(texts[n], self.timeline), features, columns, pull)
            found[n] = evidence._replace(words=words)
        return found

    def _distributions(self, texts: Sequence[str], vectors: Vectors) -> Array:
        mentions = [mentioned_years(text, self.timeline) for text in texts]
        scores = vectors.scores(self.stored.arrays["coefficients"])
        size = text_size(np.array([len(text) for text in texts]))
        clues = Clues(scores, size, mention_features(mentions, self.timeline), np.ones(len(texts)))
        coarse = self._adapted(clues) if self.adaptations else softmax(self.calibration.logits(clues), axis=1)
        fine_scores = vectors.scores(self.weights.fine_coefficients)
        return self.weights.refined(coarse, fine_scores, mention_odds(mentions, self.timeline))

    def _adapted(self, clues: Clues) -> Array:
        """Take away what shifts all these texts' scores alike, starting from an even mix of periods."""
        widths = np.bincount(self.weights.stretches)
        spread: Array = np.tile(1 / (len(widths) * widths[self.weights.stretches]), (len(clues.scores), 1))
        for _ in range(self.adaptations):
            components = spread @ self.calibration.basis
            situation = np.hstack([components, components * clues.size, clues.size**0, clues.size])
            shift = (clues.scores - situation @ self.stored.arrays["expected"]).sum(0) / (len(spread) + 10)
            spread = softmax(self.calibration.logits(clues._replace(scores=clues.scores - shift)), axis=1)
        return spread


def first_dater(folder: Path, stored: Stored, balance: float) -> FirstDater:
    """Its own file says whether it adapts, since today's settings cannot."""
    settings = msgspec.json.decode((folder / "model.json").read_bytes())["run"]["settings"]
    if not settings.get("adapt"):
        return FirstDater(stored, balance, 0)
    notify(
        f"{folder} is a model of ordinal-dater-adapted: its dates depend on the other texts that it is given, and are "
        "worse across genres. Train ordinal-dater again."
    )
    return FirstDater(stored, balance, 1 + settings.get("adapt_rounds", 0))
