"""What `qa-crf` learns from held-out documents: what its confidences are worth, and which values to give."""

import math
from collections.abc import Collection, Sequence
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from evalkit.baselines.qa.crf_chain import Floats
from evalkit.baselines.qa.crf_values import confidence_of, words_of
from evalkit.kinds.qa.answers import word_f1
from evalkit.kinds.qa.extraction import Extraction, Found

NEVER = 2.0  # a threshold that no confidence reaches
_GRID = [0.0, 0.003, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7]
_USUAL = 0.3  # the threshold where held-out documents say little
_SURE = 1 - 1e-4
_SLOPES = (0.2, 5.0)
_SHIFTS = (-10.0, 10.0)


class Calibration(NamedTuple):
    """Platt's scaling, from a raw confidence to the F1 that such values earn."""

    slope: Annotated[float, msgspec.Meta(ge=_SLOPES[0], le=_SLOPES[1])]
    shift: Annotated[float, msgspec.Meta(ge=_SHIFTS[0], le=_SHIFTS[1])]

    def scaled(self, raw: float) -> float:
        raw = min(raw, _SURE)
        odds = (raw / (1 - raw)) ** self.slope * math.exp(self.shift)
        return round(float(odds / (1 + odds)), 4)


class DecisionRule(NamedTuple):
    """For one attribute: the confidence that its best value needs, and that which each further one needs."""

    calibration: Calibration
    first: float
    further: float

    def applied(self, values: Sequence[Found]) -> Extraction:
        spans: list[Found] = []
        for value in values:
            confidence = self.calibration.scaled(confidence_of(value))
            if confidence < (self.further if spans else self.first):
                break
            spans.append(Found(value.start, value.end, confidence))
        best = self.calibration.scaled(confidence_of(values[0])) if values else 0.0
        return Extraction(tuple(spans), round(1 - best, 4))


class Trial(NamedTuple):
    """A held-out question: the confidence of each value found, best first, and what each would earn."""

    confidences: list[float]
    matched_f1: list[float]  # against the best gold value that no surer one has taken
    gold_values: int


def trial(values: Sequence[Found], text: str, gold: Sequence[str]) -> Trial:
    wanted = list(dict.fromkeys(map(words_of, gold)))
    left = [list(words) for words in wanted]
    matched = []
    for value in values:
        words = list(words_of(text[value.start : value.end]))
        scores = [word_f1(words, one) for one in left]
        matched.append(max(scores, default=0.0))
        if matched[-1]:
            del left[scores.index(matched[-1])]
    return Trial([confidence_of(value) for value in values], matched, len(wanted))


def decision_rules(trials: dict[str, list[Trial]], many: Collection[str]) -> dict[str, DecisionRule]:
    """A best value is given where that gains `f1`. Of several values, each is given where that gains `set_f1`.

    `set_f1` sums over all attributes, so on calibrated confidences one threshold serves them all.
    """
    calibrations = {attribute: _calibration(raw) for attribute, raw in trials.items()}
    scaled = {}
    for attribute, raw in trials.items():
        scale = calibrations[attribute].scaled
        scaled[attribute] = [one._replace(confidences=list(map(scale, one.confidences))) for one in raw]
    together = [one for own in scaled.values() for one in own]
    for_sets = _best_threshold([_set_f1(together, threshold) * len(together) for threshold in _GRID])
    rules = {}
    for attribute, own in scaled.items():
        first = _best_threshold([_f1_sum(own, threshold) for threshold in _GRID])
        further = for_sets if attribute in many else NEVER
        rules[attribute] = DecisionRule(calibrations[attribute], min(first, further), further)
    return rules


def _calibration(trials: Sequence[Trial]) -> Calibration:
    """A logistic regression, drawn towards the raw confidences, which stand where there is little to go by."""
    from scipy.optimize import minimize

    raw = np.minimum([confidence for one in trials for confidence in one.confidences], _SURE)
    log_odds = np.log(raw / (1 - raw))
    earned = np.array([f1 for one in trials for f1 in one.matched_f1])

    def loss(guess: Floats) -> float:
        slope, shift = guess
        scaled = slope * log_odds + shift
        return float((np.logaddexp(0, scaled) - earned * scaled).sum() + 2 * (slope - 1) ** 2 + shift**2 / 2)

    slope, shift = minimize(loss, [1.0, 0.0], bounds=[_SLOPES, _SHIFTS]).x
    return Calibration(round(float(slope), 3), round(float(shift), 3))


def _best_threshold(earned: list[float]) -> float:
    """`earned` counts right answers at each threshold. It is smoothed, and of near ties the more usual one wins."""
    smooth = np.convolve(np.pad(earned, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    oddness = np.abs(np.arange(len(_GRID)) - _GRID.index(_USUAL))
    return _GRID[int(np.argmax(smooth - 0.02 * oddness))]


def _f1_sum(trials: Sequence[Trial], threshold: float) -> float:
    total = 0.0
    for one in trials:
        is_answered = bool(one.confidences) and one.confidences[0] >= threshold
        total += one.matched_f1[0] if is_answered else not one.gold_values
    return total


def _set_f1(trials: Sequence[Trial], threshold: float) -> float:
    earned, values = 0.0, 0
    for one in trials:
        given = sum(confidence >= threshold for confidence in one.confidences)
        earned += sum(one.matched_f1[:given])
        values += given + one.gold_values
    return 2 * earned / max(values, 1)
