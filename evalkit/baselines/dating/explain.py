"""The evidence for a date: its range, the words that point there, and the training texts that are like it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evalkit.baselines.dating.arrays import Array
from evalkit.baselines.dating.calibration import Calibration
from evalkit.baselines.dating.decide import quantile
from evalkit.baselines.dating.features import Features
from evalkit.baselines.dating.mentions import FEATURES as MENTION_FEATURES
from evalkit.baselines.dating.timeline import Timeline
from evalkit.kinds.dating.evidence import Evidence, Parallel
from evalkit.tasks.document import Document

MOST_WORDS = 8
MOST_POINTS = 64  # of a distribution
EXCERPT = 240  # characters


class Shelf(NamedTuple):
    """The training texts' ids and first and last years; the texts themselves only where they are kept."""

    ids: list[str]
    ranges: list[tuple[int, int]]
    texts: list[str] | None

    @classmethod
    def of(cls, documents: Sequence[Document], keep_texts: bool) -> "Shelf":
        ranges = [document.years or (0, 0) for document in documents]
        texts = [document.text for document in documents] if keep_texts else None
        return cls([document.id for document in documents], ranges, texts)

    def parallel(self, position: int, shared_word: str) -> Parallel:
        first, last = self.ranges[position]
        excerpt = _excerpt(self.texts[position], shared_word) if self.texts else ""
        return Parallel(self.ids[position], (first + last) // 2, excerpt, (first, last) if first < last else None)


def dated(probabilities: Array, tails: Array, timeline: Timeline) -> list[Evidence]:
    """What the distributions alone say. `probabilities` is [text, year], and `tails` is cut from each end."""
    levels: list[float | Array] = [0.5, tails[:, None], 1 - tails[:, None]]
    years = np.stack([quantile(probabilities, level) for level in levels], axis=1) + timeline.first
    width = (timeline.last - timeline.first) // MOST_POINTS + 1
    starts = np.arange(0, probabilities.shape[1], width)
    points = np.minimum(timeline.first + starts + (width - 1) // 2, timeline.last).tolist()
    totals = np.add.reduceat(probabilities, starts, axis=1).astype(float).round(5).tolist()
    return [
        Evidence(year, earliest, latest, [], list(zip(points, row, strict=True)), [], False)
        for (year, earliest, latest), row in zip(years.tolist(), totals, strict=True)
    ]


def ridge_pull(coefficients: Array, values: Array, calibration: Calibration, prior: Array, step: int) -> Array:
    """How much each of a text's n-grams, with these values and coefficients, raises the step above the others."""
    basis = calibration.basis
    towards = calibration.mixing[: basis.shape[1]] @ (basis[step] - prior @ basis)
    pull: Array = values * (coefficients @ towards)
    return pull


def odds_pull(odds: Array, calibration: Calibration, prior: Array, step: int) -> Array:
    """The same for its single words, with these odds."""
    weight = calibration.step_weights[MENTION_FEATURES] / np.sqrt(max(len(odds), 1))
    pull: Array = weight * (odds[:, step] - odds @ prior)
    return pull


def row_of(matrix: sparse.csr_array, row: int) -> tuple[Array, Array]:
    """Its columns and their values."""
    cells = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[cells], matrix.data[cells]


def pointing_words(evidence: Evidence, mentioned: Array, features: Features, columns: Array, pull: Array) -> list[str]:
    """The latest years that the text names, if they fit, and then the n-grams that pull hardest."""
    named = [str(year) for year in mentioned[-2:] if evidence.earliest - 2 <= year <= evidence.latest]
    order = np.argsort(-pull.round(4), kind="stable")  # the n-grams of one phrase tie, but for rounding errors
    strongest = [features.ngram(columns[n]) for n in order[:MOST_WORDS] if pull[n] > 0]
    return list(dict.fromkeys(named + strongest))


def _excerpt(text: str, word: str) -> str:
    """The words around the first place where the text has this one."""
    match = re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE)
    start = max(match.start() - EXCERPT // 2, 0) if match else 0
    words = text[start : start + EXCERPT].split()
    if start > 0:
        words[0] = "…"
    if start + EXCERPT < len(text):
        words[-1] = "…"
    return " ".join(words)
