"""Judging predicted answers against the gold ones, word by word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.kinds.qa.metrics import QaOutcomes
from evalkit.kinds.qa.predictions import Predicted
from evalkit.metrics.base import Array
from evalkit.metrics.normalise import have_words, may_differ, normalise
from evalkit.tasks.definition import Normaliser

CHUNK = 5_000  # questions normalised at once, which stay in the processor's cache

Words = list[str]


@dataclass(frozen=True)
class Answers:
    """Gold answers, ready to judge any number of runs.

    A question's answers are alternatives, unless its position is in `several`: then they are distinct values.
    """

    gold: Sequence[tuple[str, ...]]
    normaliser: Normaliser
    language: str
    several: frozenset[int] = frozenset()

    @cached_property
    def has_answer(self) -> Array:
        return _truths(self.gold)

    @cached_property
    def empty_f1(self) -> Array:
        """As officially, a question whose answers all normalise to nothing is answered by nothing."""
        scores: Array = 1.0 - self.has_answer
        firsts = [answers[0] for answers in self.gold if answers]
        doubtful = np.flatnonzero(self.has_answer)[~have_words(firsts, self.normaliser, self.language)]
        scores[doubtful] = self._compare([""] * len(self.gold), doubtful.tolist(), self.normaliser)[1]
        return scores

    @cached_property
    def _gold_differs(self) -> Array:
        return may_differ(map("".join, self.gold), self.language)

    def outcomes(self, predictions: Sequence[Predicted | None]) -> QaOutcomes:
        """None is a missing prediction, which is wrong. `exact` and `f1` read the first of several values."""
        lists = {n: values for n, values in enumerate(predictions) if isinstance(values, tuple)}
        firsts = [values[0] if isinstance(values, tuple) else values or "" for values in predictions]
        is_given = np.array([prediction is not None for prediction in predictions])
        exact = self.empty_f1 * is_given
        f1 = exact.copy()
        predicted_values = np.zeros(len(firsts))
        answered = np.flatnonzero(_truths(firsts))
        exact[answered], f1[answered], predicted_values[answered] = self._judge(firsts, answered, self.normaliser)
        other_f1 = self._other_f1(firsts, is_given, f1)
        gold_values = 1.0 - self.empty_f1
        matched = f1 * gold_values
        sets = {n: (firsts[n],) for n in self.several} | lists
        if sets:
            positions = list(sets)
            matched[positions], predicted_values[positions], gold_values[positions] = self._match_sets(sets).T
        f1_squad, f1_historical = (f1, other_f1) if self.normaliser == "squad" else (other_f1, f1)
        return QaOutcomes(
            exact, f1, f1_squad, f1_historical, self.empty_f1, self.has_answer, matched, predicted_values, gold_values
        )

    def words(self, texts: Iterable[str], normaliser: Normaliser | None = None) -> dict[str, Words]:
        distinct = list(set(texts))
        return dict(zip(distinct, normalise(distinct, normaliser or self.normaliser, self.language), strict=True))

    def _other_f1(self, predictions: Sequence[str], is_given: Array, f1: Array) -> Array:
        """F1 under the normaliser that the task does not rank by."""
        again = np.flatnonzero(is_given & (self._gold_differs | may_differ(predictions, self.language)))
        other_f1 = f1.copy()
        other_f1[again] = self._judge(predictions, again, "historical" if self.normaliser == "squad" else "squad")[1]
        return other_f1

    def _judge(
        self, predictions: Sequence[str], positions: Array, normaliser: Normaliser
    ) -> tuple[Array, Array, Array]:
        """At each position: whether the prediction is exact, its F1, and whether it has any words.

        Most predictions are a gold answer to the letter, and need no normalising.
        """
        texts = [predictions[n] for n in positions.tolist()]
        has_words = have_words(texts, normaliser, self.language)
        is_copy = np.array([predictions[n] in self.gold[n] for n in positions.tolist()], dtype=bool)
        rest = ~(is_copy & has_words)
        exact, f1 = np.ones((2, len(positions)))
        exact[rest], f1[rest] = self._compare(predictions, positions[rest].tolist(), normaliser)
        return exact, f1, has_words

    def _compare(
        self, predictions: Sequence[str], positions: list[int], normaliser: Normaliser
    ) -> tuple[list[bool], list[float]]:
        exact, f1 = [], []
        for first in range(0, len(positions), CHUNK):
            pairs = [(predictions[n], self.gold[n]) for n in positions[first : first + CHUNK]]
            words = self.words([text for prediction, answers in pairs for text in (prediction, *answers)], normaliser)
            for prediction, answers in pairs:
                predicted = words[prediction]
                golds = [gold for answer in answers if (gold := words[answer])] or [[]]
                exact.append(predicted in golds)
                f1.append(1.0 if exact[-1] else max([word_f1(predicted, gold) for gold in golds]))
        return exact, f1

    def _match_sets(self, sets: dict[int, tuple[str, ...]]) -> Array:
        """[question, 3]: the sum of the best matching, the number of predicted values, and that of gold values."""
        words = self.words(text for n, values in sets.items() for text in (*values, *self.gold[n]))
        rows = []
        for n, values in sets.items():
            predicted = _distinct(words[value] for value in values)
            gold = _distinct(words[answer] for answer in self.gold[n])
            scores = [[word_f1(one, answer) for answer in gold] for one in predicted]
            if n in self.several:
                rows.append((_best_matching(scores), len(predicted), len(gold)))
            else:
                rows.append((_best_pair(scores), len(predicted), min(len(gold), 1)))
        return np.array(rows)


def word_f1(predicted: Words, gold: Words) -> float:
    distinct = set(predicted)
    shared = distinct.intersection(gold)
    count = len(shared)
    if count and len(distinct) < len(predicted):  # a repeated word counts as often as both have it
        count = sum([min(predicted.count(word), gold.count(word)) for word in shared])
    return 2 * count / (len(predicted) + len(gold)) if count else 0.0


def _truths(values: Sequence[object]) -> Array:
    return np.fromiter(map(bool, values), bool, len(values))


def _distinct(values: Iterable[Words]) -> list[Words]:
    return list({tuple(words): words for words in values if words}.values())


def _best_pair(scores: list[list[float]]) -> float:
    return max((score for row in scores for score in row), default=0.0)


def _best_matching(scores: list[list[float]]) -> float:
    if len(scores) < 2 or len(scores[0]) < 2:
        return _best_pair(scores)
    from scipy.optimize import linear_sum_assignment  # slow to import, and only runs with lists come here

    return float(sum(scores[row][column] for row, column in zip(*linear_sum_assignment(scores, True), strict=True)))
