"""What a public copy of a hidden text gives away of a task's gold: by its own gold, its id, its group or a column.

Each function returns the ids of the hidden documents, by the means that gives their gold away.
"""

import re
from collections.abc import Iterable, Sequence

from evalkit.authoring.telltales import Sample, follows, spelling_out
from evalkit.errors import quoted
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document

IDS = "its ids"
OPAQUE = re.compile(r"d[0-9a-f]{15}")

Pair = tuple[Document, Document]  # a hidden document, and a public one with its text or nearly
Shown = tuple[Document, dict[str, str]]  # a document with the task's gold, and the values that are public with its text


def by_gold(task: Task, pairs: Sequence[Pair]) -> dict[str, list[str]]:
    """One task's gold can be another's: an attribute may be the date, or a class."""
    authoring = kind_of(task).authoring()
    labelled = [(hidden, public) for hidden, public in pairs if public.has_gold]
    if told := [hidden.id for hidden, public in labelled if authoring.tells(task, hidden, public)]:
        return {"its labels on the same texts, or nearly the same": told}
    found = _by_values(task, [(hidden, _gold_values(public)) for hidden, public in labelled], [])
    dated = [(hidden, str(public.year)) for hidden, public in labelled if public.year is not None]
    golds = [" ".join(authoring.clues(task, hidden)) for hidden, _ in dated]
    if positions := spelling_out(golds, [[year] for _, year in dated]):
        found["its years, which are part of that gold"] = [dated[n][0].id for n in positions]
    return found


def by_columns(task: Task, pairs: Sequence[Pair], labelled: Sequence[Document]) -> dict[str, list[str]]:
    """From the public documents that are `labelled`, anyone can learn what a value means."""
    shown = [(hidden, values) for hidden, public in pairs if (values := _column_values(public))]
    if not shown:
        return {}
    return _by_values(task, shown, [(document, _column_values(document)) for document in labelled])


def _gold_values(document: Document) -> dict[str, str]:
    values = {}
    for attribute, spans in (document.answers or {}).items():
        values[f"its answers to {quoted(attribute)}"] = " ".join(span.text for span in spans)
    if document.label is not None:
        values["its labels"] = document.label
    if document.years:
        values["its years"] = str(document.years[0])
    return values


def _column_values(document: Document) -> dict[str, str]:
    values = {f"its column {quoted(name)}": value for name, value in (document.metadata or {}).items()}
    if not OPAQUE.fullmatch(document.id):
        values[IDS] = document.id
    if document.group and not OPAQUE.fullmatch(document.group):
        values["its groups"] = document.group
    return values


def _by_values(task: Task, hidden: Sequence[Shown], public: Sequence[Shown]) -> dict[str, list[str]]:
    authoring = kind_of(task).authoring()
    found = {}
    for field in dict.fromkeys(field for _, values in hidden for field in values):
        documents = [document for document, values in hidden if values.get(field)]
        cells = [values[field] for _, values in hidden if values.get(field)]
        if positions := spelling_out(cells, [authoring.clues(task, document) for document in documents]):
            found[f"{field}, such as {quoted(cells[positions[0]])}"] = [documents[n].id for n in positions]
        elif (samples := _samples(task, hidden, field)) and follows(samples, _samples(task, public, field)):
            found[f"{field}, whose order or values follow that gold"] = [document.id for document in documents]
    return found


def _samples(task: Task, shown: Iterable[Shown], field: str) -> list[Sample]:
    """One for each document: copies of a text would agree with each other."""
    authoring = kind_of(task).authoring()
    samples = {}
    for document, values in shown:
        if values.get(field) and (rough_gold := authoring.rough_gold(task, document)) is not None:
            samples[document.text] = Sample(values[field], rough_gold)
    return list(samples.values())
