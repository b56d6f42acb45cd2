"""A metric is each item's statistics, and a value from their sums. Intervals and paired tests follow from that."""

import numpy as np

from evalkit.metrics.base import Array, Metric, Statistics, divide
from evalkit_topics.kind import TopicOutcomes


def statistics(outcomes: TopicOutcomes) -> Statistics:
    """For each class, its right predictions; then, for each class, its documents."""
    classes, gold, is_right = outcomes
    return Statistics(2 * classes, [(gold, is_right), (classes + gold, 1.0)])


def value(sums: Array) -> Array:
    right, documents = np.split(sums, 2, axis=-1)
    return divide(divide(right, documents, 0).sum(-1), (documents > 0).sum(-1))


BALANCED_ACCURACY = Metric("Mean recall of the gold classes", statistics, value, bounds=(0, 1), kind="topics")
