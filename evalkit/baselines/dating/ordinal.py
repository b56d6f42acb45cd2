"""Our dater: one distribution over years, learnt from any mixture of exact years and ranges.

Three witnesses speak to a text's date, and a calibration, fitted on held-out texts, turns what they say into
probabilities.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.special import softmax

from evalkit.baselines.dating.arrays import Array, unit_rows
from evalkit.baselines.dating.calibration import Calibration, Clues, calibrate
from evalkit.baselines.dating.decide import COVERAGE, tail_for
from evalkit.baselines.dating.explain import Shelf
from evalkit.baselines.dating.familiarity import Familiarity, beliefs
from evalkit.baselines.dating.first_models import first_dater
from evalkit.baselines.dating.lesson import Lesson
from evalkit.baselines.dating.model_files import read_model, read_shelf
from evalkit.baselines.dating.ordinal_model import OrdinalDater, Weights
from evalkit.baselines.dating.settings import Settings
from evalkit.baselines.dating.supplement import learn_supplement
from evalkit.baselines.dating.timeline import Timeline
from evalkit.baselines.job import ADDED
from evalkit.baselines.method import Dater, Job
from evalkit.corpora.sources import with_sources
from evalkit.corpora.splits import folds
from evalkit.errors import UsageError
from evalkit.tasks.document import Document, hashed
from evalkit.tasks.scale import Scale

__all__ = ["Settings", "load", "train"]

ANY_SCALE = True
LEAST_SOURCES = 12  # with fewer, to hold a source out is to hold out a whole stretch of time
MOST_CHECKED = 4000  # held-out texts; more would not change the calibration
LEAST_FOR_TAIL = 50
LEAST_APART, MOST_APART = 5, 0.2  # added texts can be kept apart from this many, up to this share of all


def train(job: Job[Settings]) -> OrdinalDater:
    documents = _grouped(job.train)
    is_added = np.array([document.metadata == ADDED for document in documents])
    is_few = LEAST_APART <= is_added.sum() <= MOST_APART * len(documents)
    if not (is_few and _is_enough(list(compress(documents, ~is_added)), job.settings)):
        is_added[:] = False
    fold_of = _folds(documents, ~is_added, job)
    lesson = Lesson.of(documents, _timeline(documents, job.task.dating_scale), job.settings)
    model = _learnt(lesson, fold_of, job)
    return _with_added(model, lesson, np.flatnonzero(is_added), job.seed) if is_added.any() else model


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


def _is_enough(documents: Sequence[Document], settings: Settings) -> bool:
    dates = {document.years for document in documents}
    groups = {document.group_key for document in documents}
    return len(dates) > 1 and len(groups) >= settings.folds


def _folds(documents: Sequence[Document], is_used: Array, job: Job[Settings]) -> Array:
    """Each document's fold; -1 for one that is not used."""
    used = list(compress(documents, is_used))
    count = job.settings.folds
    if not _is_enough(used, job.settings):
        raise UsageError(f"ordinal-dater needs {count} or more groups of documents, with at least two different dates.")
    fold_of = np.full(len(documents), -1)
    fold_of[is_used] = folds(used, count, job.seed)
    return fold_of


def _timeline(documents: Sequence[Document], scale: Scale) -> Timeline:
    ranges = np.array([document.years for document in documents])
    ends = [int(ranges.min()), int(ranges.max())]
    if (ranges[:, 0] == ranges[:, 1]).any():  # ranges say where the years end; single years are only a sample of them
        ends += [scale.first, scale.last]
    return Timeline.over(min(ends), max(ends))


def _learnt(lesson: Lesson, fold_of: Array, job: Job[Settings]) -> OrdinalDater:
    documents, targets = lesson.documents, lesson.targets
    is_used = fold_of >= 0

    def held_out(chosen: Array) -> Clues:
        others = lesson.witnesses(is_used & (fold_of != fold_of[chosen[0]]))
        return Clues.joined([lesson.clues(others, chosen), lesson.passage_clues(others, chosen, job.seed)])

    checked = _checked(documents, fold_of)
    # Each of these is a whole sum of its own, so the result is the same on any number of cores.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        witnesses = pool.submit(lesson.witnesses, is_used)
        fine = pool.submit(lesson.ridge.solve, targets.fine_values, np.ones(len(documents)))
        clues = Clues.joined(pool.map(held_out, checked))
    positions = np.concatenate([np.tile(chosen, 2) for chosen in checked])
    calibration, tail = _calibrated(lesson, clues, positions, job)
    return OrdinalDater(
        balance=job.settings.balance,
        timeline=lesson.timeline,
        features=lesson.features,
        witnesses=witnesses.result(),
        calibration=calibration,
        familiarity=Familiarity.learn(clues),
        weights=Weights(targets.prior, targets.stretches, fine.result(), targets.fine_basis, np.array([tail])),
        shelf=Shelf.of(documents, job.settings.keep_texts),
    )


def _checked(documents: Sequence[Document], fold_of: Array) -> list[Array]:
    """For each fold that is needed, the positions of the texts to calibrate on."""
    hashes = np.array([hashed(document.id) for document in documents])
    order = np.lexsort((hashes, fold_of))
    chosen = np.sort(order[fold_of[order] >= 0][:MOST_CHECKED])
    return [chosen[fold_of[chosen] == fold] for fold in np.unique(fold_of[chosen])]


def _calibrated(lesson: Lesson, clues: Clues, positions: Array, job: Job[Settings]) -> tuple[Calibration, float]:
    """The calibration, and the tails that leave an 80% range. Those are measured on texts that it has not seen."""
    allowed = lesson.targets.allowed[positions]
    base, basis = np.log(lesson.targets.prior), unit_rows(lesson.targets.basis)

    def fitted(chosen: Array) -> Calibration:
        return calibrate(clues.of(chosen), allowed[chosen], base, basis, job.settings.mixing_penalty)

    half_of = np.array(folds([lesson.documents[n] for n in positions], 2, job.seed))
    is_exact = allowed.sum(1) == 1
    tail = (1 - COVERAGE) / 2
    if is_exact.sum() >= LEAST_FOR_TAIL and half_of.any():
        by_first, by_second = (softmax(fitted(half_of == half).logits(clues), axis=1) for half in (0, 1))
        unseen = np.where(half_of[:, None], by_first, by_second)
        groups = len({lesson.documents[n].group_key for n in positions[is_exact]})
        doubt = np.sqrt(COVERAGE * (1 - COVERAGE) / groups)  # a standard error: few sources say little of the next
        tail = tail_for(unseen[is_exact], allowed[is_exact].argmax(1), min(COVERAGE + doubt, 0.95))
    return fitted(np.ones(len(positions), dtype=bool)), tail


def _with_added(model: OrdinalDater, lesson: Lesson, added: Array, seed: int) -> OrdinalDater:
    """Added texts of the same kind join the others. Those of another kind give a second opinion."""
    clues = lesson.clues(model.witnesses, added)
    strangeness = model.familiarity.strangeness(clues)
    is_legible = strangeness.legibility.mean() > 0.5  # else the first opinion has nothing to say of them
    if strangeness.degree.mean() < 0.5 or not is_legible:
        return replace(model, witnesses=lesson.witnesses(np.ones(len(lesson.documents), dtype=bool)))
    strangeness = strangeness._replace(legibility=np.ones(len(added)))  # the model will know their words
    first_opinion = beliefs(model.calibration, clues, strangeness, model.weights.stretches)
    return replace(model, supplement=learn_supplement(lesson, added, first_opinion, seed))
