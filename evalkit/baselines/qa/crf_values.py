"""From a chain's likely spans to an attribute's values, and the thresholds that say which of them to give."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalkit.baselines.method import Extraction, Found
from evalkit.baselines.qa.crf_chain import Candidates, Floats
from evalkit.baselines.qa.crf_features import WORD, TokenStream, folded

NEVER = 2.0  # a threshold that no confidence reaches
_GRID = np.array([0.0, 0.003, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8])
_USUAL = 0.25  # the threshold where held-out documents say little


class Thresholds(NamedTuple):
    """The confidence that an attribute's best value needs, and that which each further one needs."""

    first: float
    further: float

    def applied(self, values: Sequence[Found]) -> Extraction:
        best = _confidence(values[0]) if values else 0.0
        if not values or best < self.first:
            return Extraction((), 1 - best)
        further = [value for value in values[1:] if _confidence(value) >= self.further]
        return Extraction((values[0], *further), 1 - best)


class Trial(NamedTuple):
    """A held-out question: the confidence of each value found, best first, and what each would earn."""

    confidences: list[float]
    best_f1: float  # of the first value, against the gold value that suits it best
    matched_f1: list[float]  # of each value, against a gold value that no better one has taken
    gold_values: int


def ranked_values(candidates: Candidates, tokens: TokenStream, texts: Sequence[str]) -> list[list[Found]]:
    """For each text, its distinct values, the most confident first."""
    rows: list[list[Found]] = [[] for _ in texts]
    reach = np.maximum.accumulate(candidates.last)
    cuts = np.flatnonzero(candidates.first[1:] > reach[:-1]) + 1
    spans = list(zip(*(column.tolist() for column in candidates), strict=True))
    for begin, stop in zip([0, *cuts], [*cuts, len(spans)], strict=True):
        for first, last, confidence in _best_spans(spans[begin:stop]):
            rows[tokens.text[first]].append(Found(int(tokens.start[first]), int(tokens.end[last]), confidence))
    return [_distinct(row, text) for row, text in zip(rows, texts, strict=True)]


def _best_spans(spans: list[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
    """Spans that do not overlap. Each has as its confidence the F1 that it can expect, since a near miss earns part."""
    chosen = []
    spans = sorted(spans, key=lambda span: -span[2])
    while spans:
        first, last, _ = spans[0]
        expected, apart = 0.0, []
        for other in spans:
            shared = min(last, other[1]) - max(first, other[0]) + 1
            if shared > 0:
                expected += other[2] * 2 * shared / (last - first + other[1] - other[0] + 2)
            else:
                apart.append(other)
        chosen.append((first, last, min(expected, 1.0)))
        spans = apart
    return chosen


def _distinct(mentions: list[Found], text: str) -> list[Found]:
    """Each value once, at its best mention. Its other mentions add to its confidence."""
    values: dict[tuple[str, ...], Found] = {}
    for mention in sorted(mentions, key=_confidence, reverse=True):
        key = words_of(text[mention.start : mention.end])
        if key in values:
            doubt = (1 - _confidence(values[key])) * (1 - _confidence(mention))
            values[key] = values[key]._replace(confidence=1 - doubt)
        elif key:
            values[key] = mention
    return sorted(values.values(), key=_confidence, reverse=True)


def words_of(value: str) -> tuple[str, ...]:
    return tuple(WORD.findall(folded(value)))


def trial(values: Sequence[Found], text: str, gold: Sequence[str]) -> Trial:
    wanted = list(dict.fromkeys(map(words_of, gold)))
    found = [words_of(text[value.start : value.end]) for value in values]
    best = max((_f1(found[0], one) for one in wanted), default=0.0) if found else 0.0
    left, matched = list(wanted), []
    for words in found:
        scores = [_f1(words, one) for one in left]
        matched.append(max(scores, default=0.0))
        if matched[-1]:
            del left[scores.index(matched[-1])]
    return Trial([_confidence(value) for value in values], best, matched, len(wanted))


def best_thresholds(trials: Sequence[Trial], *, has_many: bool, for_sets: bool) -> Thresholds:
    """Those that do best on held-out questions: the first for `f1`, or for `set_f1` if `for_sets`."""
    if not trials:
        return Thresholds(_USUAL, _USUAL if has_many else NEVER)
    for_set = _best_of(np.array([_set_f1(trials, threshold) for threshold in _GRID]) * len(trials))
    first = for_set if for_sets and has_many else _best_of(np.array([_f1_sum(trials, t) for t in _GRID]))
    return Thresholds(first, max(first, for_set) if has_many else NEVER)


def _best_of(earned: Floats) -> float:
    """`earned` counts right answers at each threshold. It is smoothed, and of near ties the more usual one wins."""
    smooth = np.convolve(np.pad(earned, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    oddness = np.abs(np.arange(len(_GRID)) - np.searchsorted(_GRID, _USUAL))
    return float(_GRID[np.argmax(smooth - 0.02 * oddness)])


def _f1_sum(trials: Sequence[Trial], threshold: float) -> float:
    total = 0.0
    for one in trials:
        is_answered = bool(one.confidences) and one.confidences[0] >= threshold
        total += one.best_f1 if is_answered else not one.gold_values
    return total


def _set_f1(trials: Sequence[Trial], threshold: float) -> float:
    given = [
        f1 for one in trials for f1, sure in zip(one.matched_f1, one.confidences, strict=True) if sure >= threshold
    ]
    return 2 * sum(given) / max(len(given) + sum(one.gold_values for one in trials), 1)


def _f1(found: Sequence[str], gold: Sequence[str]) -> float:
    return 2 * (Counter(found) & Counter(gold)).total() / (len(found) + len(gold))


def _confidence(value: Found) -> float:
    return value.confidence or 0.0
