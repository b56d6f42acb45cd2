"""Our dater: one distribution over years, learnt from any mixture of exact years and ranges.

Three witnesses speak to a text's date, and a calibration, fitted on held-out texts, turns what they say into
probabilities.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from evalkit.baselines.dating.arrays import Array, shares, unit_rows
from evalkit.baselines.dating.calibration import Calibration, Clues, calibrate
from evalkit.baselines.dating.decide import COVERAGE, tail_for
from evalkit.baselines.dating.explain import Shelf
from evalkit.baselines.dating.familiarity import Familiarity
from evalkit.baselines.dating.features import LEAST_TEXTS, Features
from evalkit.baselines.dating.first_models import first_dater
from evalkit.baselines.dating.model_files import read_model, read_shelf
from evalkit.baselines.dating.ordinal_model import OrdinalDater, Settings, Weights
from evalkit.baselines.dating.parallels import keywords_of, word_vectors
from evalkit.baselines.dating.ridge import Ridge
from evalkit.baselines.dating.targets import Targets, targets_of
from evalkit.baselines.dating.timeline import Timeline
from evalkit.baselines.dating.witnesses import Reading, Witnesses
from evalkit.baselines.dating.word_odds import word_odds
from evalkit.baselines.job import ADDED
from evalkit.baselines.method import Dater, Job
from evalkit.corpora.sources import with_sources
from evalkit.corpora.splits import folds, passage
from evalkit.errors import UsageError
from evalkit.tasks.document import Document, hashed
from evalkit.tasks.scale import Scale

__all__ = ["Settings", "load", "train"]

ANY_SCALE = True
WORD_SMOOTHING = 0.07
LEAST_SOURCES = 12  # with fewer, to hold a source out is to hold out a whole stretch of time
MOST_CHECKED = 4000  # held-out texts; more would not change the calibration
LEAST_FOR_TAIL = 50


class Lesson(NamedTuple):
    """The training texts, ready to learn from."""

    features: Features
    timeline: Timeline
    reading: Reading
    targets: Targets
    weights: Array
    ridge: Ridge

    def witnesses(self, is_kept: Array) -> Witnesses:
        """Those that have learnt from these texts alone."""
        presence, weights = self.reading.presence, (self.weights * is_kept).astype(np.float32)
        dates = shares(self.targets.allowed).astype(np.float32) * weights[:, None]
        is_known = presence.T @ is_kept >= LEAST_TEXTS
        emphasis = self.features.emphasis * is_known
        word_weights = emphasis * self.features.word_rarity
        return Witnesses(
            coefficients=self.ridge.solve(self.targets.values, self.targets.rarity * weights),
            odds=word_odds(presence, dates, self.timeline.kernel(WORD_SMOOTHING)) * emphasis[:, None],
            word_weights=word_weights,
            keywords=keywords_of(word_vectors(presence, word_weights), is_kept),
            dates=dates,
        )


def train(job: Job[Settings]) -> OrdinalDater:
    settings, documents = job.settings, _grouped(job.train)
    fold_of = np.array(folds(documents, settings.folds, job.seed))
    if len({document.years for document in documents}) < 2 or fold_of.max() < settings.folds - 1:
        raise UsageError(
            f"ordinal-dater needs {settings.folds} or more groups of documents, with at least two different dates."
        )
    ranges = np.array([document.years for document in documents])
    lesson = _lesson(documents, ranges, _timeline(ranges, job.task.dating_scale), settings)
    targets = lesson.targets
    checked = _checked(documents, fold_of, lesson.weights)
    # Each of these is a whole sum of its own, so the result is the same on any number of cores.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        witnesses = pool.submit(lesson.witnesses, np.ones(len(documents), dtype=bool))
        fine = pool.submit(lesson.ridge.solve, targets.fine_values, np.ones(len(documents)))
        by_fold = pool.map(lambda chosen: _held_out(lesson, documents, fold_of, chosen, job.seed), checked)
        clues = Clues(*map(np.concatenate, zip(*by_fold, strict=True)))
    positions = np.concatenate([np.tile(chosen, 2) for chosen in checked])
    half_of = np.array(folds([documents[n] for n in positions], 2, job.seed))
    calibration, tail = _calibrated(clues, positions, half_of, lesson, settings.mixing_penalty)
    weights = Weights(targets.prior, targets.stretches, fine.result(), targets.fine_basis, np.array([tail]))
    texts = [document.text for document in documents] if settings.keep_texts else None
    return OrdinalDater(
        balance=settings.balance,
        timeline=lesson.timeline,
        features=lesson.features,
        witnesses=witnesses.result(),
        calibration=calibration,
        familiarity=Familiarity.learn(clues),
        weights=weights,
        shelf=Shelf([document.id for document in documents], ranges.tolist(), texts),
    )


def load(folder: Path, job: Job[Settings]) -> Dater:
    stored = read_model(folder, job.settings.units)
    if "timeline" not in stored.arrays:
        return first_dater(folder, stored, job.settings.balance)
    return OrdinalDater.of(stored, read_shelf(folder), job.settings.balance)


def _grouped(documents: Sequence[Document]) -> Sequence[Document]:
    """The passages of one book are held out together, or the ranges would fit only books that the model has read."""
    exact = [document for document in documents if document.year is not None]
    grouped = with_sources(exact) + [document for document in documents if document.year is None]
    return grouped if len({document.group_key for document in grouped}) >= LEAST_SOURCES else documents


def _timeline(ranges: Array, scale: Scale) -> Timeline:
    ends = [int(ranges.min()), int(ranges.max())]
    if (ranges[:, 0] == ranges[:, 1]).any():  # ranges say where the years end; single years are only a sample of them
        ends += [scale.first, scale.last]
    return Timeline.over(min(ends), max(ends))


def _lesson(documents: Sequence[Document], ranges: Array, timeline: Timeline, settings: Settings) -> Lesson:
    texts = [document.text for document in documents]
    features, vectors = Features.learn(settings.units, texts)
    reading = Reading.of(texts, vectors, features, timeline)
    targets = targets_of(ranges, reading.mentions, timeline, settings.smoothing, settings.components)
    weights = np.where([document.metadata == ADDED for document in documents], settings.added_weight, 1)
    return Lesson(features, timeline, reading, targets, weights, Ridge(vectors, settings.penalty * len(settings.units)))


def _checked(documents: Sequence[Document], fold_of: Array, weights: Array) -> list[Array]:
    """For each fold that is needed, the positions of the texts to calibrate on. Weightier texts come first."""
    order = np.lexsort(([hashed(document.id) for document in documents], fold_of, -weights))
    chosen = np.sort(order[:MOST_CHECKED])
    return [chosen[fold_of[chosen] == fold] for fold in np.unique(fold_of[chosen])]


def _held_out(lesson: Lesson, documents: Sequence[Document], fold_of: Array, chosen: Array, seed: int) -> Clues:
    """What is said of these texts, and then of a passage of each, by witnesses that have not seen their fold."""
    witnesses = lesson.witnesses(fold_of != fold_of[chosen[0]])
    passages = [passage(documents[n], seed=seed) for n in chosen]
    passage_reading = Reading.of(passages, lesson.features.vectors(passages), lesson.features, lesson.timeline)
    readings = (lesson.reading.rows(chosen), passage_reading)
    both = [witnesses.clues(reading, witnesses.nearest(reading), lesson.timeline) for reading in readings]
    return Clues(*map(np.concatenate, zip(*both, strict=True)))


def _calibrated(
    clues: Clues, positions: Array, half_of: Array, lesson: Lesson, penalty: float
) -> tuple[Calibration, float]:
    """The calibration, and the tails that leave an 80% range. Those are measured on texts that it has not seen."""
    allowed, weights = lesson.targets.allowed[positions], lesson.weights[positions]
    base, basis = np.log(lesson.targets.prior), unit_rows(lesson.targets.basis)

    def fitted(chosen: Array) -> Calibration:
        return calibrate(clues.of(chosen), allowed[chosen], weights[chosen], base, basis, penalty)

    is_exact = allowed.sum(1) == 1
    tail = (1 - COVERAGE) / 2
    if is_exact.sum() >= LEAST_FOR_TAIL and half_of.any():
        by_first, by_second = (softmax(fitted(half_of == half).logits(clues), axis=1) for half in (0, 1))
        unseen = np.where(half_of[:, None], by_first, by_second)
        tail = tail_for(unseen[is_exact], allowed[is_exact].argmax(1), COVERAGE)
    return fitted(np.ones(len(positions), dtype=bool)), tail
