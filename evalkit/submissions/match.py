"""Matching a run's predictions with the items that they answer, and naming every fault on the way."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalkit.errors import Fault, quoted, some
from evalkit.submissions.hints import explain_unknown
from evalkit.submissions.items import Items
from evalkit.tasks.scale import Scale
from evalkit.tasks.submission import ABSENT, Columns, Prediction, RunInfo, Submission

_MEANT_AS_NO_ANSWER = (
    "unanswerable",
    "no answer",
    "noanswer",
    "no_answer",
    "none",
    "null",
    "n/a",
    "na",
    "nan",
    "unknown",
    "[cls]",
    "<s>",
)


@dataclass(frozen=True)
class Matched:
    """A run in the order of its items: label codes or answers, with None where there is no sound prediction."""

    run: str
    items: Items
    values: list[Any]
    probabilities: list[tuple[float, int]] | None  # of no answer, each with its place in the file
    missing: int
    faults: list[Fault]
    notices: list[str]
    info: RunInfo | None


class _Refused(Exception):
    pass


def match(
    submission: Submission, predictions: Sequence[Prediction], items: Items, *, allow_missing: bool = False
) -> Matched:
    name, positions, count = submission.name, items.positions, len(items.ids)
    values: list[Any] = [None] * count
    seen: list[Prediction | None] = [None] * count
    unscored: dict[str, Prediction] = {}
    faults, strangers, codes = [], [], dict[Any, int]()
    for prediction in predictions:
        position = positions.get(prediction.id)
        if position is None and prediction.id not in items.passed_over:
            if prediction.line not in submission.title_lines:
                strangers.append(prediction)
            continue
        earlier = unscored.setdefault(prediction.id, prediction) if position is None else seen[position] or prediction
        if earlier is not prediction:
            repeat = (
                f"{quoted(prediction.id)} is predicted twice, on lines {earlier.line} and {prediction.line}; keep one"
            )
            faults.append(Fault(name, prediction.line, repeat))
        elif position is not None:
            seen[position] = prediction
            try:
                if items.scale:
                    values[position] = _code(prediction.value, items.scale, items.name, codes)
                elif type(prediction.value) is str and prediction.start is None:
                    values[position] = prediction.value
                else:
                    values[position] = _answer(prediction, items.texts[position])
            except _Refused as refusal:
                faults.append(Fault(name, prediction.line, str(refusal)))
    probabilities = None if items.scale else _probabilities(name, predictions, positions, faults)
    missing = [key for key, prediction in zip(items.ids, seen, strict=True) if prediction is None]
    explained = explain_unknown(strangers, items, len(missing) == count) if strangers else None
    if explained:
        faults.append(Fault(name, strangers[0].line, explained))
    else:
        faults += [
            Fault(name, p.line, f"{quoted(p.id)} is not an id of {items.name} ({items.split})") for p in strangers
        ]
    notices = [] if items.scale else _abstention_notice(name, values)
    if missing and not explained:
        verb = "is" if len(missing) == 1 else "are"
        lacking = f"{len(missing):,} of {count:,} predictions for {items.name} {verb} missing ({some(missing)})"
        if allow_missing:
            notices.append(f"{name}: {lacking}; each counts as wrong.")
        else:
            faults.append(Fault(name, None, f"{lacking}; add them, or give --allow-missing to count each as wrong"))
    return Matched(
        name, items, values, probabilities, len(missing), faults, notices, (submission.info or {}).get(items.name)
    )


def _code(value: Any, scale: Scale, task: str, known: dict[Any, int]) -> int:
    if type(value) in (str, int) and value in known:
        return known[value]
    if value is ABSENT:
        raise _Refused('the record has no "prediction"')
    if isinstance(value, Columns) and len(value) > 3:
        raise _Refused("the row has more than four columns; give it a header that names `id` and `prediction`")
    codes = {scale.code(cell) for cell in (value if isinstance(value, Columns) else [value])} - {None}
    if len(codes) > 1:
        raise _Refused(f"{some(value)} could each be the prediction; keep one, or give it the header `prediction`")
    if (code := next(iter(codes), None)) is None:
        raise _Refused(scale.refusal("\t".join(value).strip() if isinstance(value, Columns) else value, task))
    if type(value) in (str, int):
        known[value] = code
    return code


def _answer(prediction: Prediction, text: str) -> str:
    value = prediction.value
    if isinstance(value, Columns):
        if any(value[1:]):
            raise _Refused(
                "the row has more than an id and an answer; quote the answer, or name the columns in a header"
            )
        value = value[0]
    if type(value) is int:
        value = str(value)
    if value is not ABSENT and value is not None and not isinstance(value, str):
        raise _Refused(f'{quoted(value)} is not an answer; give text, or "" for no answer')
    if isinstance(value, str) and value:
        return value
    if prediction.start in (None, "") and prediction.end in (None, ""):
        if value is ABSENT and prediction.start is None:
            raise _Refused('the record has no "prediction", nor "start" and "end"')
        return ""
    start, end = _number(prediction.start), _number(prediction.end)
    if value is not ABSENT and (start == end or start < 0):  # how systems mark the offsets of no answer
        return ""
    if not (start.is_integer() and end.is_integer() and 0 <= start <= end <= len(text)):
        raise _Refused(
            f"{quoted(prediction.start)} to {quoted(prediction.end)} are not offsets into a text of {len(text):,} "
            "characters"
        )
    if value is not ABSENT:
        raise _Refused('the prediction is empty, but "start" and "end" mark a span; keep one of the two')
    return text[int(start) : int(end)]


def _number(value: Any) -> float:
    try:
        return (
            math.nan if isinstance(value, bool) else float(value.replace(",", ".") if isinstance(value, str) else value)
        )
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _probabilities(
    name: str, predictions: Sequence[Prediction], positions: dict[str, int], faults: list[Fault]
) -> list[tuple[float, int]] | None:
    """Each item's no-answer score, if the run gives any; as in SQuAD, it is 0 where none is given."""
    given = [p for p in predictions if p.no_answer_probability not in (None, "") and p.id in positions]
    if not given:
        return None
    probabilities = [(0.0, 0)] * len(positions)
    for place, prediction in enumerate(given):
        probabilities[positions[prediction.id]] = (number := _number(prediction.no_answer_probability)), place
        if not math.isfinite(number):
            faults.append(
                Fault(
                    name,
                    prediction.line,
                    f"{quoted(prediction.no_answer_probability)} is not a no_answer_probability; give a number",
                )
            )
    return probabilities


def _abstention_notice(name: str, answers: list[str | None]) -> list[str]:
    return [
        f"{name}: {count:,} predictions are {quoted(answer)}, which counts as an answer. "
        'To abstain, predict "" or null.'
        for answer, count in Counter(answers).most_common(3)
        if answer and count > 1 and answer.lower().strip(" .") in _MEANT_AS_NO_ANSWER
    ]
