"""Agreement between annotators, as pairwise F1 (Borenstein et al. 2023, section 3.2)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from evalkit.corpora.store import load_part
from evalkit.corpora.user_files import DocumentsLike, Layout, read_collection
from evalkit.errors import DataError, UsageError
from evalkit.kinds.qa.answers import Answers
from evalkit.kinds.qa.labels import answered_documents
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
    **layout: Any,
) -> list[Agreement]:
    """For each attribute, then for all: over two or more annotators' files, or over a task's doubly labelled documents.

    Each span of one annotator is scored against the other's spans, and the other way round; the two means are averaged.
    """
    normaliser: Normaliser = "historical"
    if task is not None:
        task = get_task(task, tasks_dir)
        language, normaliser = task.language, task.definition.normaliser
    if annotators:
        sets = [
            answered_documents(read_collection(source, Layout(**layout)), keep_unanswered=True) for source in annotators
        ]
    else:
        sets = [load_part(task, part) for part in task.corpus.parts if part.startswith("labelled-")] if task else []
    if len(sets) < 2:
        raise UsageError("Give two or more annotators' files, or a --task that has doubly labelled documents.")
    pairs = _pairs(sets)
    if not pairs:
        raise DataError("The annotators share no document: their ids must be the same.")
    scores = {attribute: _scores(found, normaliser, language) for attribute, found in pairs.items()}
    scores[ALL] = np.hstack(list(scores.values()))
    return [
        Agreement(
            name,
            len(f1),
            100 * float(f1.mean()),
            int(used.sum()),
            100 * float(f1[used > 0].mean()) if used.any() else None,
        )
        for name, (f1, used) in scores.items()
    ]


def _pairs(sets: list[list[Document]]) -> dict[str, list[Pair]]:
    """An attribute that an annotator never used in any document counts as unanswered by them."""
    pairs = defaultdict(list)
    for first, second in combinations(sets, 2):
        used = [dict.fromkeys(name for document in one for name in document.answers or ()) for one in (first, second)]
        others = {document.id: document for document in second}
        for document in (document for document in first if document.id in others):
            for name in used[0] | used[1]:
                a, b = (
                    (d.answers or {}).get(name, None if name in names else ())
                    for d, names in zip((document, others[document.id]), used, strict=True)
                )
                if a is not None and b is not None:
                    pairs[name].append((tuple(span.text for span in a), tuple(span.text for span in b)))
    return pairs


def _scores(pairs: list[Pair], normaliser: Normaliser, language: str) -> Any:
    """[F1, or whether either answered; question]"""
    rows = [
        (n, span, gold, 0.5 / max(len(spans), 1))
        for n, pair in enumerate(pairs)
        for spans, gold in (pair, pair[::-1])
        for span in spans or [""]
    ]
    numbers, predictions, golds, weights = zip(*rows, strict=True)
    f1 = Answers(golds, normaliser, language).outcomes(predictions).f1
    return np.array([np.bincount(numbers, f1 * weights), [bool(a or b) for a, b in pairs]])
