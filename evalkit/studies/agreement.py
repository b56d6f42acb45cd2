"""Agreement between annotators, as pairwise F1 (Borenstein et al. 2023, section 3.2)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Unpack

import numpy as np

from evalkit.corpora.store import load_part
from evalkit.corpora.user_files import DocumentsLike, Layout, LayoutOptions, read_collection
from evalkit.errors import DataError, UsageError
from evalkit.kinds.qa.answers import Answers
from evalkit.kinds.qa.labels import answered_documents
from evalkit.metrics.base import Array
from evalkit.tasks.definition import Normaliser, Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir, get_task

ALL = "all"
Pair = tuple[tuple[str, ...], tuple[str, ...]]


class Agreement(NamedTuple):
    """`f1` is over all questions; `answered_f1` leaves out those that both annotators left empty."""

    attribute: str
    questions: int
    f1: float
    answered: int
    answered_f1: float | None


def agreement(
    annotators: Sequence[DocumentsLike] = (),
    task: str | Task | None = None,
    *,
    language: str = "en",
    tasks_dir: TasksDir = None,
    **layout: Unpack[LayoutOptions],
) -> list[Agreement]:
    """For each attribute, then for all: over two or more annotators' files, or over a task's doubly labelled documents.

    Each span of one annotator is scored against the other's spans, and the other way round; the two means are averaged.
    """
    normaliser: Normaliser = "historical"
    if task is not None:
        task = get_task(task, tasks_dir)
        language, normaliser = task.language, task.definition.normaliser
    if annotators:
        sets = [_annotated(source, Layout(**layout)) for source in annotators]
    else:
        sets = [load_part(task, part) for part in task.corpus.parts if part.startswith("labelled-")] if task else []
    if len(sets) < 2:
        raise UsageError("Give two or more annotators' files, or a --task that has doubly labelled documents.")
    pairs = _pairs(sets)
    if not pairs:
        raise DataError("The annotators share no document: their ids must be the same.")
    scores = {attribute: _scores(found, normaliser, language) for attribute, found in pairs.items()}
    scores[ALL] = np.hstack(list(scores.values()))
    return [_summary(name, f1, is_answered) for name, (f1, is_answered) in scores.items()]


def _annotated(source: DocumentsLike, layout: Layout) -> list[Document]:
    collection = read_collection(source, layout)
    documents = answered_documents(collection, keep_unanswered=True)
    collection.report()
    return [document for document in documents if document.has_gold]


def _summary(attribute: str, f1: Array, is_answered: Array) -> Agreement:
    answered = f1[is_answered > 0]
    answered_f1 = 100 * float(answered.mean()) if len(answered) else None
    return Agreement(attribute, len(f1), 100 * float(f1.mean()), len(answered), answered_f1)


def _pairs(sets: list[list[Document]]) -> dict[str, list[Pair]]:
    pairs = defaultdict(list)
    for first, second in combinations(sets, 2):
        first_uses, second_uses = _attributes(first), _attributes(second)
        others = {document.id: document for document in second}
        for document in first:
            if document.id not in others:
                continue
            for name in first_uses | second_uses:
                own = _answers(document, name, first_uses)
                other = _answers(others[document.id], name, second_uses)
                if own is not None and other is not None:
                    pairs[name].append((own, other))
    return pairs


def _attributes(documents: list[Document]) -> dict[str, None]:
    return {name: None for document in documents for name in document.answers or ()}


def _answers(document: Document, attribute: str, used: dict[str, None]) -> tuple[str, ...] | None:
    """An attribute that an annotator never used in any document counts as unanswered by them."""
    if attribute not in used:
        return ()
    spans = (document.answers or {}).get(attribute)
    return None if spans is None else tuple(span.text for span in spans)


def _scores(pairs: list[Pair], normaliser: Normaliser, language: str) -> Array:
    """[F1, or whether either answered; question]"""
    numbers, predictions, golds, weights = [], [], [], []
    for number, (first, second) in enumerate(pairs):
        for spans, gold in [(first, second), (second, first)]:
            for span in spans or [""]:
                numbers.append(number)
                predictions.append(span)
                golds.append(gold)
                weights.append(0.5 / max(len(spans), 1))
    f1 = Answers(golds, normaliser, language).outcomes(predictions).f1
    return np.array([np.bincount(numbers, f1 * weights), [bool(a or b) for a, b in pairs]])
