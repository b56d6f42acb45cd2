"""The metrics against independent implementations, on random runs."""

import statistics
import string
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_fscore_support
from support import write

import evalkit
from evalkit.metrics.base import ratio
from evalkit.kinds.dating.metrics import DATING_METRICS
from evalkit.metrics.normalise import normalise
from evalkit.kinds.qa.answers import Answers
from evalkit.metrics.resample import Blocks, paired_p_values, student_t

YEARS = st.integers(1901, 1912)
TEXTS = st.lists(st.sampled_from([*"aA,.'’-\n ſéΣİ\0", "the", "The ", " an ", "oak ", "oak"]), max_size=8).map("".join)


@given(st.lists(st.tuples(YEARS, YEARS), min_size=2, max_size=60))
def test_dating_metrics(pairs):
    gold, predicted = zip(*pairs, strict=True)
    table = write("gold.tsv", "".join(f"d{n}\t{year}\n" for n, year in enumerate(gold)))
    (result,) = evalkit.score({f"d{n}": year for n, year in enumerate(predicted)}, gold=table)
    errors = [abs(a - b) for a, b in pairs]
    expected = {
        "macro_f1": f1_score(gold, predicted, average="macro"),
        "macro_f1_gold_labels": f1_score(gold, predicted, average="macro", labels=sorted(set(gold))),
        "date_error": statistics.mean(errors),
        "median_date_error": statistics.median(errors),
        "date_error_sd": statistics.stdev(errors),
        "date_rmse": statistics.mean(error**2 for error in errors) ** 0.5,
        "within_1": statistics.mean(error <= 1 for error in errors),
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    ours = [[row[name] for row in result.breakdowns["class"].values()] for name in ("precision", "recall", "f1", "n")]
    np.testing.assert_allclose(ours, precision_recall_fscore_support(gold, predicted, zero_division=0))
    assert all(low - 1e-6 <= result.metrics[name] <= high + 1e-6 for name, (low, high) in result.intervals.items())


def plain_words(text):
    kept = "".join(character for character in text.lower() if character not in string.punctuation)
    runs = ("".join(run) for _, run in groupby(kept, str.isalnum))
    return "".join(" " if run in ("a", "an", "the") else run for run in runs).split()


def plain_f1(prediction, answers):
    predicted, golds = plain_words(prediction), list(filter(None, map(plain_words, answers))) or [[]]
    shared = [(Counter(predicted) & Counter(gold)).total() for gold in golds]
    return max(2 * n / (len(predicted) + len(g)) if predicted or g else 1 for n, g in zip(shared, golds, strict=True))


@given(st.lists(st.tuples(TEXTS, st.lists(TEXTS, max_size=3).map(tuple)), min_size=1, max_size=12))
def test_qa_f1(questions):
    predictions, gold = zip(*questions, strict=True)
    by_squad, by_historical = (Answers(gold, name, "en").outcomes(predictions) for name in ("squad", "historical"))
    np.testing.assert_allclose(by_squad.f1, [plain_f1(*question) for question in questions])
    np.testing.assert_allclose(by_squad.empty_f1, [plain_f1("", answers) for answers in gold])
    np.testing.assert_allclose([by_squad.f1_historical, by_squad.f1], [by_historical.f1, by_historical.f1_squad])


@given(st.lists(TEXTS.filter(lambda text: "\0" not in text)), st.sampled_from(["en", "fr", "nl", "it"]))
def test_texts_normalise_together_as_they_do_alone(texts, language):
    assert normalise(texts, "historical", language) == [normalise([t], "historical", language)[0] for t in texts]


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 6, 19, 99, 1499])
def test_student_t(freedom):
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=2e-3)


@pytest.mark.parametrize(("groups", "copies"), [(200, 1), (200, 10), (6000, 1)])
def test_the_interval_of_a_mean_is_students_over_groups(groups, copies):
    values, blocks = np.random.RandomState(1).rand(groups), Blocks(np.repeat(np.arange(groups), copies).tolist())
    sums = np.stack([np.bincount(blocks.of_item, np.repeat(values, copies)), np.bincount(blocks.of_item)], 1)
    low, high = blocks.interval(DATING_METRICS["accuracy"], sums)
    assert high - low == pytest.approx(2 * 1.97 * stats.sem(values), rel=0.08)


def test_one_pair_gets_the_exact_p_value():
    a, b = np.random.RandomState(2).rand(2, 10) + np.array([[0.2], [0]])
    exact = np.mean([abs(np.dot(signs, a - b)) >= abs(sum(a - b)) - 1e-9 for signs in product((1, -1), repeat=10)])
    sums = [np.stack([run, np.ones(10)], 1) for run in (a, b)]
    assert paired_p_values(ratio, sums)[0, 1] == pytest.approx(exact, abs=0.015)


def test_equally_good_runs_are_seldom_called_different():
    random = np.random.RandomState(3)
    boards = ([np.stack([random.rand(80) < 0.7, np.ones(80)], 1) for _ in range(5)] for _ in range(400))
    assert 0.01 < np.mean([paired_p_values(ratio, sums, 500).min() <= 0.05 for sums in boards]) <= 0.07
