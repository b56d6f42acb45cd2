"""Attribute QA, from 0 to 100: SQuAD 2.0's exact match and F1 (Rajpurkar, Jia and Liang 2018), and scores of sets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evalkit.metrics.base import Array, Metric, Statistics, divide, mean_of, ratio


class QaOutcomes(NamedTuple):
    """For each question. The scores are from 0 to 1, and `f1` is one of the two that follow it."""

    exact: Array
    f1: Array
    f1_squad: Array
    f1_historical: Array
    empty_f1: Array
    has_answer: Array
    matched: Array  # the sum of word F1 over the best one-to-one matching of predicted and gold values
    predicted_values: Array
    gold_values: Array


def _percent(
    description: str,
    statistics: Callable[[QaOutcomes], Statistics],
    value: Callable[[Array], Array] = ratio,
    better: int = 1,
) -> Metric[QaOutcomes]:
    return Metric(description, statistics, lambda sums: 100 * value(sums), (0, 100), better, digits=2)


def _set_sums(o: QaOutcomes) -> Statistics:
    return Statistics(3, [(0, o.matched), (1, o.predicted_values), (2, o.gold_values)])


QA_METRICS = {
    "f1": _percent(
        "Overlap of words with the best gold answer; a right 'no answer' counts in full", lambda o: mean_of(o.f1)
    ),
    "exact": _percent("Answers equal to a gold answer", lambda o: mean_of(o.exact)),
    "HasAns_f1": _percent("F1 on questions with an answer", lambda o: mean_of(o.f1, o.has_answer)),
    "HasAns_exact": _percent("Exact match on questions with an answer", lambda o: mean_of(o.exact, o.has_answer)),
    "NoAns_f1": _percent("F1 on questions without an answer", lambda o: mean_of(o.f1, ~o.has_answer)),
    "NoAns_exact": _percent("Exact match on questions without an answer", lambda o: mean_of(o.exact, ~o.has_answer)),
    "f1_squad": _percent("F1 under the squad normaliser", lambda o: mean_of(o.f1_squad)),
    "f1_historical": _percent("F1 under the historical normaliser", lambda o: mean_of(o.f1_historical)),
    "empty_f1": _percent("F1 of answering nothing", lambda o: mean_of(o.empty_f1), better=0),
    "set_precision": _percent("How much of the predicted values is right", _set_sums),
    "set_recall": _percent("How much of the gold values is found", _set_sums, lambda s: divide(s[..., 0], s[..., 2])),
    "set_f1": _percent(
        "F1 over all the values of each attribute", _set_sums, lambda s: divide(2 * s[..., 0], s[..., 1] + s[..., 2])
    ),
}


def best_threshold(
    scores: Array, has_answer: Array, is_answered: Array, probabilities: Array, order: Array
) -> tuple[float, float]:
    """The best score that a no-answer threshold could give, and that threshold, as the official script finds them.

    `order` breaks ties between probabilities: the script takes them in the order of their file.
    """
    ranking = np.lexsort((order, probabilities))
    gains = np.where(has_answer, scores, -1.0 * is_answered)[ranking]
    totals = np.cumsum(np.r_[(~has_answer).sum(), gains])
    best = int(totals.argmax())
    return 100 * float(totals[best]) / len(scores), float(probabilities[ranking[best - 1]]) if best else 0.0
