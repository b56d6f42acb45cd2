"""Attribute QA: SQuAD 2.0's exact match and F1 (Rajpurkar, Jia and Liang 2018), from 0 to 100."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalkit.metrics.base import Array, Metric, mean_of, ratio
from evalkit.metrics.normalise import differs_by_normaliser, normalise
from evalkit.tasks.definition import Normaliser

CHUNK = 50_000  # questions normalised at once, which bounds memory


class Outcomes(NamedTuple):
    """For each question, from 0 to 1. `other_f1` is F1 under the normaliser that the task does not rank by."""

    exact: Array
    f1: Array
    other_f1: Array
    empty_f1: Array
    has_answer: Array


def _mean(description: str, field: str, has_answer: bool | None = None, better: int = 1) -> Metric:
    return Metric(
        description,
        lambda o: mean_of(getattr(o, field), 1.0 if has_answer is None else o.has_answer == has_answer),
        lambda sums: 100 * ratio(sums),
        (0, 100),
        better,
        digits=2,
    )


def qa_metrics(normaliser: Normaliser) -> dict[str, Metric]:
    other = other_normaliser(normaliser)
    return {
        "f1": _mean("Overlap of words with the best gold answer", "f1"),
        "exact": _mean("Answers equal to a gold answer", "exact"),
        "HasAns_f1": _mean("F1 on questions with an answer", "f1", True),
        "HasAns_exact": _mean("Exact match on questions with an answer", "exact", True),
        "NoAns_f1": _mean("F1 on questions without an answer", "f1", False),
        "NoAns_exact": _mean("Exact match on questions without an answer", "exact", False),
        f"f1_{other}": _mean(f"F1 under the {other} normaliser", "other_f1"),
        "empty_f1": _mean("F1 of answering nothing", "empty_f1", better=0),
    }


def other_normaliser(normaliser: Normaliser) -> Normaliser:
    return "historical" if normaliser == "squad" else "squad"


@dataclass(frozen=True)
class Answers:
    """Gold answers, ready to judge any number of runs."""

    gold: Sequence[tuple[str, ...]]
    normaliser: Normaliser
    language: str

    @cached_property
    def has_answer(self) -> Array:
        return np.array(list(map(bool, self.gold)))

    @cached_property
    def empty_f1(self) -> Array:
        """As officially, a question whose answers all normalise to nothing is answered by nothing."""
        doubtful = np.flatnonzero(self.has_answer)
        firsts = [self.gold[n][0] for n in doubtful.tolist()]
        is_blank = [
            not words
            for n in range(0, len(firsts), CHUNK)
            for words in normalise(firsts[n : n + CHUNK], self.normaliser, self.language)
        ]
        scores = 1.0 - self.has_answer
        positions = doubtful[np.array(is_blank, dtype=bool)].tolist()
        scores[positions] = self._judge([""] * len(self.gold), positions, self.normaliser)[1]
        return scores

    @cached_property
    def _gold_differs(self) -> list[bool]:
        return [differs_by_normaliser("".join(answers), self.language) for answers in self.gold]

    def outcomes(self, predictions: Sequence[str | None]) -> Outcomes:
        """None is a missing prediction, which is wrong."""
        is_given = np.array([prediction is not None for prediction in predictions])
        exact, f1 = self.empty_f1 * is_given, self.empty_f1 * is_given
        answered = [n for n, prediction in enumerate(predictions) if prediction]
        exact[answered], f1[answered] = self._judge(predictions, answered, self.normaliser)
        other_f1 = f1.copy()
        again = [
            n
            for n, (prediction, gold_differs) in enumerate(zip(predictions, self._gold_differs, strict=True))
            if prediction is not None
            and (gold_differs or (prediction and differs_by_normaliser(prediction, self.language)))
        ]
        other_f1[again] = self._judge(predictions, again, other_normaliser(self.normaliser))[1]
        return Outcomes(exact, f1, other_f1, self.empty_f1, self.has_answer)

    def _judge(
        self, predictions: Sequence[str | None], positions: list[int], normaliser: Normaliser
    ) -> tuple[list[bool], list[float]]:
        exact, f1 = [], []
        for first in range(0, len(positions), CHUNK):
            pairs = [(predictions[n] or "", self.gold[n]) for n in positions[first : first + CHUNK]]
            texts = list({text for prediction, answers in pairs for text in (prediction, *answers)})
            words = dict(zip(texts, normalise(texts, normaliser, self.language), strict=True))
            for prediction, answers in pairs:
                predicted, golds = words[prediction], [gold for answer in answers if (gold := words[answer])] or [[]]
                exact.append(predicted in golds)
                f1.append(1.0 if exact[-1] else max([_overlap(predicted, gold) for gold in golds]))
        return exact, f1


def _overlap(predicted: list[str], gold: list[str]) -> float:
    shared = set(predicted).intersection(gold)
    if not shared:
        return 0.0
    return 2 * sum([min(predicted.count(word), gold.count(word)) for word in shared]) / (len(predicted) + len(gold))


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
