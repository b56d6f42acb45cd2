"""A split as a DataFrame, and folds of its rows."""

from typing import TYPE_CHECKING

import numpy as np

from evalkit.corpora import splits
from evalkit.corpora.store import load_split
from evalkit.errors import UsageError
from evalkit.kinds.base import FrameRow
from evalkit.kinds.registry import kind_of
from evalkit.metrics.base import Array
from evalkit.notices import notify
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import TasksDir, get_task

if TYPE_CHECKING:
    from pandas import DataFrame


def load_frame(task: str | Task, split: str = "train", *, tasks_dir: TasksDir = None) -> "DataFrame":
    """A split, with a row for each item that is scored. Where the gold is hidden, there are no columns of gold.

    Dating has `id`, `text`, `label` and `year`. QA has the columns of Hugging Face's `squad_v2`, and `attribute`.
    Then come `group` and the metadata.
    """
    import pandas

    task = get_task(task, tasks_dir)
    documents = load_split(task, split)
    rows = _rows(task, documents)
    if left_out := len(documents) - len({document.id for document, _ in rows}):
        notify(f"{left_out:,} documents of {task.name} ({split}) have no gold that fits the task, and get no row.")
    records = []
    for document, row in rows:
        own = row | {"group": document.group_key}
        metadata = {f"source_{key}" if key in own else key: value for key, value in (document.metadata or {}).items()}
        records.append(own | metadata)
    return pandas.DataFrame(records)


def folds(
    task: str | Task, k: int = 5, *, split: str = "train", seed: int = 0, tasks_dir: TasksDir = None
) -> list[tuple[Array, Array]]:
    """For each fold, the positions in `load_frame` to train on and to test on: usable as `cv=`. Groups stay whole."""
    task = get_task(task, tasks_dir)
    owners = [document for document, _ in _rows(task, load_split(task, split))]
    groups = len({document.group_key for document in owners})
    if not 2 <= k <= groups:
        raise UsageError(f"{task.name} has {groups:,} groups in {split}; give from 2 to that many folds, not {k}.")
    fold_of = np.array(splits.folds(owners, k, seed))
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(k)]


def _rows(task: Task, documents: list[Document]) -> list[tuple[Document, FrameRow]]:
    kind = kind_of(task)
    kept = [document for document in documents if document.has_gold] or documents
    rows = [(document, row) for document in kept for row in kind.rows(task, document)]
    if documents and not rows:
        raise UsageError(f"These documents have no gold that fits {task.name}; `load_split` gives them as they are.")
    return rows
