"""Data in and out: importing a user's copy of a corpus, and exporting a split."""

from typing import Any

from evalkit.corpora.splits import split_documents
from evalkit.corpora.store import load_split, part_path
from evalkit.corpora.user_files import DocumentsLike, Layout, read_collection
from evalkit.errors import FileError, UsageError
from evalkit.files.tables import key_of
from evalkit.files.write import write_file
from evalkit.kinds.qa.labels import answered_documents
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, encode_documents, without_gold
from evalkit.tasks.registry import TasksDir, get_task


def attribute_names(task: Task) -> dict[str, str]:
    """Every name by which a user's file may call one of the task's attributes."""
    asked = {
        key_of(question): name for questions in task.corpus.questions.values() for name, question in questions.items()
    }
    return asked | task.corpus.aliases | {key_of(name): name for name in task.questions}


def import_data(
    source: DocumentsLike,
    task: str | Task,
    *,
    split: str | None = None,
    replace: bool = False,
    tasks_dir: TasksDir = None,
    **layout: Any,
) -> dict[str, int]:
    """Store the user's own copy of a task's data, split by the task's rule or all in `split`. Returns the sizes."""
    task = get_task(task, tasks_dir)
    if task.definition.shares is None:
        raise UsageError(f"{task.name} has data of its own. To make a task of your files, use `evalkit task new`.")
    documents = answered_documents(read_collection(source, Layout(**layout), find_labels=True), attribute_names(task))
    splits = split_documents(documents, {split: 1} if split else task.definition.shares)
    store_splits(task, splits, replace)
    return {name: len(documents) for name, documents in splits.items()}


def store_splits(task: Task, splits: dict[str, list[Document]], replace: bool) -> None:
    files = {part_path(task, task.part(name)): encode_documents(documents) for name, documents in splits.items()}
    for path, data in files.items():
        if not replace and path.is_file() and path.read_bytes() != data:
            raise FileError.at(path, None, f"{task.name} already has other data here; give --replace to lose it")
    for path, data in files.items():
        write_file(path, data)


def export_data(
    task: str | Task, split: str = "test", *, gold: bool = True, format: str = "jsonl", tasks_dir: TasksDir = None
) -> bytes:
    """A split as `jsonl`, `squad` or `tsv`. A dating gold's TSV has DaDoEval's form: no header, no text."""
    task = get_task(task, tasks_dir)
    documents = load_split(task, split) if gold else without_gold(load_split(task, split))
    return kind_of(task).exports().encode(task, documents, format)
