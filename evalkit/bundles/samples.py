"""Runs for any kind of task: a blank one for the starting kit, and a fair one with which to rehearse."""

from collections.abc import Iterable

import msgspec

from evalkit.bundles.rounds import Round
from evalkit.kinds.items import AnyItems, Refused
from evalkit.kinds.registry import kind_of
from evalkit.tasks.document import without_gold
from evalkit.tasks.submission import Prediction


def blank_run(one: Round) -> bytes:
    """No answer, or the first label, throughout. It is made from the inputs alone."""
    kind = kind_of(one.task)
    items = kind.items(one.task, one.phase.split, without_gold(one.documents))
    choices = ["", *kind.labels(one.task)]
    return _lines(items, (_first_valid(items, n, choices) for n in range(len(items.ids))))


def fair_run(one: Round) -> bytes:
    """The gold in two items of three, so that a scorer which mixed the items up would give another score."""
    items = one.items
    missing = [None] * len(items.ids)
    gold = [verdict.gold for verdict in items.verdicts(missing, items.outcomes(missing))]
    blanks = ["", *kind_of(one.task).labels(one.task)]
    return _lines(items, (_first_valid(items, n, [gold[n], *blanks] if n % 3 else blanks) for n in range(len(gold))))


def _first_valid(items: AnyItems, position: int, choices: list[str]) -> str:
    for choice in choices:
        try:
            items.parse(Prediction(items.ids[position], choice), position)
        except Refused:
            continue
        return choice
    return ""


def _lines(items: AnyItems, values: Iterable[str]) -> bytes:
    records = (
        {"task": items.name, "id": key, "prediction": value} for key, value in zip(items.ids, values, strict=True)
    )
    return msgspec.json.Encoder().encode_lines(records)
