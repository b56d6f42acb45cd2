"""From the scores of spans to answers, and the threshold at which those answers score best."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalkit.kinds.qa.answers import Answers
from evalkit.kinds.qa.extraction import Extraction, Found
from evalkit.kinds.qa.metrics import QA_METRICS
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document

THRESHOLDS = sorted((step / 4 for step in range(-28, 17)), key=abs)  # of equally good ones, the mildest is taken


class Scored(NamedTuple):
    """A span of a text, with its log-odds against no answer."""

    score: float
    start: int
    end: int


Options = dict[str, list[Scored]]  # a text's, for each attribute


def decide(text: str, options: Sequence[Scored], threshold: float, margin: float = math.inf) -> Extraction:
    """SQuAD 2.0's decision for the best span; then every other value that passes it, within `margin` of the best."""
    best = max(options).score if options else -math.inf
    floor = max(threshold, best - margin)
    taken: list[Scored] = []
    values: dict[str, Found] = {}
    for span in sorted((span for span in options if span.score > floor), reverse=True):
        if all(span.end <= other.start or other.end <= span.start for other in taken):
            taken.append(span)
            value = text[span.start : span.end].casefold()
            values.setdefault(value, Found(span.start, span.end, _probability(span.score)))
    return Extraction(tuple(values.values()), _probability(-best))


def lean_for(lean: float, documents: int) -> float:
    """A network that has learnt a few documents by heart doubts every span of a new one, and answers too seldom."""
    return lean / math.sqrt(max(documents, 16))


def best_threshold(task: Task, documents: Sequence[Document], options: Sequence[Options]) -> float:
    """By `set_f1` where the task has attributes with several values, and otherwise by `f1`."""
    many = task.definition.many
    asked = []
    gold = []
    for document, found in zip(documents, options, strict=True):
        for attribute, spans in (document.answers or {}).items():
            if attribute in task.questions:
                asked.append((document.text, found[attribute], attribute in many))
                gold.append(tuple(span.text for span in spans))
    several = frozenset(number for number, (_, _, is_many) in enumerate(asked) if is_many)
    judge = Answers(gold, task.definition.normaliser, task.language, several)
    metric = QA_METRICS["set_f1" if many else "f1"]

    def score(threshold: float) -> float:
        predictions = [_values(text, spans, threshold, is_many) for text, spans, is_many in asked]
        sums = metric.statistics(judge.outcomes(predictions)).sums(np.zeros(len(asked), dtype=int), 1)
        return float(np.nan_to_num(metric.value(sums[0])))

    return max(THRESHOLDS, key=score) if asked else 0.0


def _values(text: str, options: Sequence[Scored], threshold: float, is_many: bool) -> str | tuple[str, ...]:
    values = tuple(text[span.start : span.end] for span in decide(text, options, threshold).spans)
    if not values:
        return ""
    return values if is_many else values[0]


def _probability(log_odds: float) -> float:
    return round((1 + math.tanh(log_odds / 2)) / 2, 6)
