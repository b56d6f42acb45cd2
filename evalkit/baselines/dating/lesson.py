"""The training texts of an ordinal dater, read once, from which witnesses can learn any part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalkit.baselines.dating.arrays import Array, shares
from evalkit.baselines.dating.calibration import Clues
from evalkit.baselines.dating.features import LEAST_TEXTS, Features
from evalkit.baselines.dating.parallels import keywords_of, word_vectors
from evalkit.baselines.dating.ridge import Ridge
from evalkit.baselines.dating.settings import Settings
from evalkit.baselines.dating.targets import Targets, targets_of
from evalkit.baselines.dating.timeline import Timeline
from evalkit.baselines.dating.witnesses import Reading, Witnesses
from evalkit.baselines.dating.word_odds import word_odds
from evalkit.corpora.splits import passage
from evalkit.tasks.document import Document

WORD_SMOOTHING = 0.07


class Lesson(NamedTuple):
    documents: Sequence[Document]
    features: Features
    timeline: Timeline
    reading: Reading
    targets: Targets
    ridge: Ridge

    @classmethod
    def of(cls, documents: Sequence[Document], timeline: Timeline, settings: Settings) -> "Lesson":
        texts = [document.text for document in documents]
        features, vectors = Features.learn(settings.units, texts)
        reading = Reading.of(texts, vectors, features, timeline)
        ranges = np.array([document.years for document in documents])
        targets = targets_of(ranges, reading.mentions, timeline, settings.smoothing, settings.components)
        ridge = Ridge(vectors, settings.penalty * len(settings.units))
        return cls(documents, features, timeline, reading, targets, ridge)

    def witnesses(self, is_kept: Array, least_texts: int = LEAST_TEXTS) -> Witnesses:
        """Those that have learnt from these texts alone, and know the words that `least_texts` of them have."""
        presence = self.reading.presence
        dates = (shares(self.targets.allowed) * is_kept[:, None]).astype(np.float32)
        emphasis = self.features.emphasis * (presence.T @ is_kept >= least_texts)
        word_weights = emphasis * self.features.word_rarity
        return Witnesses(
            coefficients=self.ridge.solve(self.targets.values, self.targets.rarity * is_kept),
            odds=word_odds(presence, dates, self.timeline.kernel(WORD_SMOOTHING)) * emphasis[:, None],
            word_weights=word_weights,
            keywords=keywords_of(word_vectors(presence, word_weights), is_kept),
            dates=dates,
        )

    def clues(self, witnesses: Witnesses, chosen: Array) -> Clues:
        """What the witnesses say of the texts at these positions."""
        return self._heard(witnesses, self.reading.rows(chosen))

    def passage_clues(self, witnesses: Witnesses, chosen: Array, seed: int) -> Clues:
        """What they say of a short passage of each."""
        passages = [passage(self.documents[n], seed=seed) for n in chosen]
        vectors = self.features.vectors(passages)
        return self._heard(witnesses, Reading.of(passages, vectors, self.features, self.timeline))

    def _heard(self, witnesses: Witnesses, reading: Reading) -> Clues:
        return witnesses.clues(reading, witnesses.nearest(reading), self.timeline)
