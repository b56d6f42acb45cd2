"""Dating: DaDoEval's macro-F1, and metrics that know how far off a label is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evalkit.metrics.base import Array, Metric, Statistics, divide, mean_of, ratio
from evalkit.tasks.scale import Scale

# By classes off, 0 to 9 or more: SemEval-2015 Task 7, as the participant system vene/ambra implements it.
SEMEVAL_LOSS = np.array([0, 0.1, 0.15, 0.2, 0.4, 0.5, 0.6, 0.8, 0.9, 0.99])


class DatingOutcomes(NamedTuple):
    """For each document, its label codes and its error in years (positive is too late).

    A missing prediction is not `is_given`, and stands as the farthest label.
    """

    gold: Array
    predicted: Array
    is_given: Array
    error: Array
    codes: Array  # the labels that statistics have a column for, ascending
    errors: Array  # the absolute errors that they have a column for, ascending


def dating_outcomes(
    scale: Scale, years: Sequence[tuple[int, int]], predictions: Sequence[int | None]
) -> DatingOutcomes:
    code_of = {span: scale.code_of_years(span) for span in set(years)}
    gold = np.array([code_of[span] for span in years])
    earliest, latest = np.array(years).T
    is_given = np.array([code is not None for code in predictions])
    farthest = np.where(earliest - scale.spans[0][1] > scale.spans[-1][0] - latest, 0, len(scale.labels) - 1)
    predicted = np.where(is_given, [code or 0 for code in predictions], farthest)
    first, last = (predicted + scale.first,) * 2 if scale.is_years else np.array(scale.spans)[predicted].T
    error = np.maximum(first - latest, 0) + np.minimum(last - earliest, 0)
    return DatingOutcomes(gold, predicted, is_given, error, _distinct(gold, predicted), _distinct(np.abs(error)))


def _distinct(*arrays: Array) -> Array:
    return np.array(sorted(set(np.concatenate(arrays).tolist())))


def class_counts(o: DatingOutcomes) -> Statistics:
    """For each label: right predictions, then gold documents, then predictions."""
    count, gold, predicted = len(o.codes), np.searchsorted(o.codes, o.gold), np.searchsorted(o.codes, o.predicted)
    return Statistics(3 * count, [(gold, _is_right(o)), (count + gold, 1.0), (2 * count + predicted, o.is_given)])


def class_scores(sums: Array) -> tuple[Array, Array, Array]:
    """Precision, recall and F1 of each label; 0 where undefined, as in the official scorer."""
    right, gold, predicted = np.split(sums, 3, axis=-1)
    return divide(right, predicted, 0), divide(right, gold, 0), divide(2 * right, gold + predicted, 0)


def _macro_f1(sums: Array, gold_only: bool = False) -> Array:
    right, gold, predicted = np.split(sums, 3, axis=-1)
    both = gold + predicted
    return divide((2 * right / np.maximum(both, 0.5)).sum(-1), ((gold if gold_only else both) > 0.5).sum(-1))


def _is_right(o: DatingOutcomes) -> Array:
    return np.asarray((o.gold == o.predicted) & o.is_given)


def _class_errors(o: DatingOutcomes) -> Statistics:
    gold = np.searchsorted(o.codes, o.gold)
    return Statistics(2 * len(o.codes), [(gold, np.abs(o.error)), (len(o.codes) + gold, 1.0)])


def _macro_error(sums: Array) -> Array:
    errors, counts = np.split(sums, 2, axis=-1)
    return divide(divide(errors, counts, 0).sum(-1), (counts > 0).sum(-1))


def _histogram(o: DatingOutcomes) -> Statistics:
    """For each size of error, how many documents have it; then the sum of those errors, which gives the size back."""
    column = np.searchsorted(o.errors, np.abs(o.error))
    return Statistics(2 * len(o.errors), [(column, 1.0), (len(o.errors) + column, np.abs(o.error))])


def _median(sums: Array) -> Array:
    counts, errors = np.split(sums, 2, axis=-1)
    below = counts.cumsum(-1)
    half, sizes = below[..., -1:] / 2, divide(errors, counts, 0)
    lower, upper = (np.take_along_axis(sizes, past.argmax(-1)[..., None], -1) for past in (below >= half, below > half))
    return np.asarray((lower + upper) / 2)[..., 0]


def _moments(o: DatingOutcomes) -> Statistics:
    return Statistics(3, [(0, 1.0), (1, np.abs(o.error)), (2, o.error**2)])


def _deviation(sums: Array) -> Array:
    count, total, squares = np.moveaxis(sums, -1, 0)
    return np.sqrt(np.maximum(divide(count * squares - total**2, count * (count - 1)), 0))


def _semeval(o: DatingOutcomes) -> Array:
    """A missing prediction has the greatest loss, even on a scale of few classes."""
    furthest = len(SEMEVAL_LOSS) - 1
    classes_off = np.where(o.is_given, np.minimum(np.abs(o.gold - o.predicted), furthest), furthest)
    return np.asarray(1 - SEMEVAL_LOSS[classes_off])


def _share(description: str, of: Callable[[DatingOutcomes], Array]) -> Metric[DatingOutcomes]:
    return Metric(description, lambda o: mean_of(of(o)), ratio, (0, 1))


def _within(years: int) -> Metric[DatingOutcomes]:
    return _share(
        f"Share dated within {years} year{'s' * (years > 1)}", lambda o: (np.abs(o.error) <= years) & o.is_given
    )


def _years(
    description: str,
    statistics: Callable[[DatingOutcomes], Statistics],
    value: Callable[[Array], Array],
    better: int = -1,
) -> Metric[DatingOutcomes]:
    return Metric(description, statistics, value, (0, np.inf), better, digits=2)


DATING_METRICS: dict[str, Metric[DatingOutcomes]] = {
    "macro_f1": Metric(
        "Mean F1 (the balance of precision and recall) over the gold and predicted labels, "
        "so that rare labels count as much as common ones",
        class_counts,
        _macro_f1,
        (0, 1),
    ),
    "macro_f1_gold_labels": Metric(
        "Mean F1 over the gold labels alone", class_counts, lambda sums: _macro_f1(sums, True), (0, 1)
    ),
    "accuracy": _share("Share with the right label", _is_right),
    "date_error": _years(
        "Mean distance from the true date to the predicted label", lambda o: mean_of(np.abs(o.error)), ratio
    ),
    "macro_date_error": _years("Mean of each gold label's mean error", _class_errors, _macro_error),
    "median_date_error": _years("Median distance from the true date to the predicted label", _histogram, _median),
    "date_rmse": _years(
        "Root of the mean squared error", lambda o: mean_of(o.error**2), lambda sums: np.sqrt(ratio(sums))
    ),
    "date_bias": Metric(
        "Mean signed error; positive is too late", lambda o: mean_of(o.error), ratio, (-np.inf, np.inf), 0, 2
    ),
    "date_error_sd": _years("Sample standard deviation of the errors", _moments, _deviation, better=0),
    "within_1": _within(1),
    "within_5": _within(5),
    "within_10": _within(10),
    "semeval_score": _share("1 minus a loss that grows with the number of labels off (SemEval-2015)", _semeval),
}
