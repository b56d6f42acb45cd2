"""The metrics against independent implementations, on random runs."""

import statistics
import string
from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_fscore_support
from support import write

import evalkit
from evalkit.kinds.qa.answers import Answers
from evalkit.metrics.normalise import normalise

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
