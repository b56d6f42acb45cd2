"""A run's error and bias over time, in bins of the gold. docs/boards.md says why the bins of hidden gold are safe."""

import numpy as np

from evalkit.kinds.dating.metrics import DatingOutcomes
from evalkit.metrics.base import Array
from evalkit.metrics.breakdown import Breakdown
from evalkit.tasks.scale import Scale

MOST_PERIODS = 12
FEWEST_DOCUMENTS = 20  # in a bin of hidden gold
FEWEST_LABELS = 3


def by_period(scale: Scale, outcomes: DatingOutcomes, is_hidden: bool) -> Breakdown:
    """Each bin's first and last year, documents, error and bias. Empty where the gold fills no two bins."""
    gold = np.clip(outcomes.gold, 0, len(scale.labels) - 1)
    bins = _bins(gold, len(scale.labels), is_hidden)
    average = _middle_mean if is_hidden else _mean
    breakdown: Breakdown = {}
    for start, stop in bins if len(bins) > 1 else ():
        errors = outcomes.error[(gold >= start) & (gold < stop)]
        first = scale.span(start)[0]
        last = scale.span(stop - 1)[1]
        if len(errors):
            row = {"n": len(errors), "first": first, "last": last}
            figures = {"error": average(np.abs(errors)), "bias": average(errors)}
            breakdown[str(first) if first == last else f"{first}-{last}"] = {**row, **figures}
    return breakdown


def _bins(gold: Array, labels: int, is_hidden: bool) -> list[tuple[int, int]]:
    """Ranges of codes. The edges come from the scale, so none of them is a document's year."""
    width = -(-labels // MOST_PERIODS)
    counts = np.bincount(gold, minlength=labels)
    bins = []
    start = 0
    for stop in [*range(width, labels, width), labels]:
        if not is_hidden or _hides_labels(counts[start:stop]):
            bins.append((start, stop))
            start = stop
    if bins and start < labels:
        bins[-1] = (bins[-1][0], labels)
    return bins


def _hides_labels(counts: Array) -> bool:
    """Whether knowing that a document is in the bin leaves its label open."""
    documents = counts.sum()
    is_mixed = np.count_nonzero(counts) >= FEWEST_LABELS and 2 * counts.max() <= documents
    return bool(documents >= FEWEST_DOCUMENTS and is_mixed)


def _mean(errors: Array) -> float:
    return float(errors.mean())


def _middle_mean(errors: Array) -> float:
    """The mean of the middle half, to two digits. A prediction that is made to stand out is not in it."""
    quarter = len(errors) // 4
    mean = np.sort(errors)[quarter : len(errors) - quarter].mean()
    return round(float(f"{mean:.2g}"), 1) + 0.0
