"""Matching a run's predictions with the items that they answer, and naming every fault on the way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.errors import Fault, quoted, some
from evalkit.kinds.items import AnyItems, Refused
from evalkit.metrics.base import Array
from evalkit.submissions.hints import explain_unknown
from evalkit.tasks.submission import Prediction, RunInfo, Submission, as_number


@dataclass(frozen=True)
class Matched:
    """A run in the order of its items: what their kind reads, with None where there is no sound prediction."""

    run: str
    items: AnyItems
    values: list[object]
    probabilities: Array | None  # [item, 2]: of no answer, and its place in the file
    missing: int
    faults: list[Fault]
    notices: list[str]
    info: RunInfo | None


def match(
    submission: Submission, predictions: Sequence[Prediction], items: AnyItems, *, allow_missing: bool = False
) -> Matched:
    name = submission.name
    faults: list[Fault] = []
    placed, strangers = _place(submission, predictions, items, faults)
    values = _parse(name, placed, items, faults)
    probabilities = _probabilities(name, predictions, items, faults) if items.can_abstain else None
    notices = [f"{name}: {notice}" for notice in items.notices(values)]
    missing = [key for key, prediction in zip(items.ids, placed, strict=True) if prediction is None]
    explained = explain_unknown(strangers, items, len(missing) == len(placed)) if strangers else None
    if explained:
        faults.append(Fault(name, strangers[0].line, explained))
    else:
        for stranger in strangers:
            unknown = f"{quoted(stranger.id)} is not an id of {items.name} ({items.split})"
            faults.append(Fault(name, stranger.line, unknown))
    if missing and not explained:
        verb = "is" if len(missing) == 1 else "are"
        lacking = f"{len(missing):,} of {len(placed):,} predictions for {items.name} {verb} missing ({some(missing)})"
        if allow_missing:
            notices.append(f"{name}: {lacking}; each counts as wrong.")
        else:
            faults.append(Fault(name, None, f"{lacking}; add them, or give --allow-missing to count each as wrong"))
    info = (submission.info or {}).get(items.name)
    return Matched(name, items, values, probabilities, len(missing), faults, notices, info)


def _place(
    submission: Submission, predictions: Sequence[Prediction], items: AnyItems, faults: list[Fault]
) -> tuple[Sequence[Prediction | None], list[Prediction]]:
    """Each item's prediction, and the predictions that are for no item."""
    if [prediction.id for prediction in predictions] == items.ids:
        return predictions, []
    placed: list[Prediction | None] = [None] * len(items.ids)
    unscored: dict[str, Prediction] = {}
    strangers = []
    positions = items.positions
    for prediction in predictions:
        position = positions.get(prediction.id)
        if position is not None:
            earlier = placed[position] = placed[position] or prediction
        elif prediction.id in items.passed_over:
            earlier = unscored.setdefault(prediction.id, prediction)
        else:
            if prediction.line not in submission.title_lines:
                strangers.append(prediction)
            continue
        if earlier is not prediction:
            lines = f"on lines {earlier.line} and {prediction.line}"
            twice = f"{quoted(prediction.id)} is predicted twice, {lines}; keep one"
            faults.append(Fault(submission.name, prediction.line, twice))
    return placed, strangers


def _parse(name: str, placed: Sequence[Prediction | None], items: AnyItems, faults: list[Fault]) -> list[object]:
    values: list[object] = [None] * len(placed)
    parse = items.parse
    for position, prediction in enumerate(placed):
        if prediction is not None:
            try:
                values[position] = parse(prediction, position)
            except Refused as refusal:
                faults.append(Fault(name, prediction.line, str(refusal)))
    return values


def _probabilities(name: str, predictions: Sequence[Prediction], items: AnyItems, faults: list[Fault]) -> Array | None:
    """Each item's no-answer score, if the run gives any; as in SQuAD, it is 0 where none is given."""
    given = [p for p in predictions if p.no_answer_probability not in (None, "") and p.id in items.positions]
    if not given:
        return None
    numbers = [as_number(prediction.no_answer_probability) for prediction in given]
    for prediction, number in zip(given, numbers, strict=True):
        if not math.isfinite(number):
            wrong = f"{quoted(prediction.no_answer_probability)} is not a no_answer_probability; give a number"
            faults.append(Fault(name, prediction.line, wrong))
    probabilities = np.zeros((len(items.ids), 2))
    probabilities[[items.positions[prediction.id] for prediction in given]] = np.c_[numbers, range(len(given))]
    return probabilities
