"""Data in and out: importing a user's copy of a corpus, and exporting a split."""

from pathlib import Path
from typing import Unpack

from evalkit.authoring.parts import marked_parts
from evalkit.corpora.splits import split_documents
from evalkit.corpora.store import load_split, part_path
from evalkit.corpora.user_files import Collection, DocumentsLike, Layout, LayoutOptions, read_collection
from evalkit.errors import FileError, UsageError, unknown
from evalkit.files.outputs import output_folder, write_output
from evalkit.files.source import PathLike, Source
from evalkit.files.write import write_file
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.submissions.match import match
from evalkit.submissions.read import RunLike, read_submission
from evalkit.submissions.validate import Validation
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, encode_documents, without_gold
from evalkit.tasks.registry import TasksDir, get_task, split_version


def import_data(
    source: DocumentsLike,
    task: str | Task,
    *,
    split: str | None = None,
    replace: bool = False,
    tasks_dir: TasksDir = None,
    **layout: Unpack[LayoutOptions],
) -> dict[str, int]:
    """Store the user's own copy of a task's data, and return the splits' sizes.

    All goes to `split` if it is given, or else where `split_column` says, or else where the task's rule does.
    """
    task = get_task(task, tasks_dir)
    if task.definition.shares is None:
        raise UsageError(f"{task.name} has data of its own. To make a task of your files, use `evalkit task new`.")
    collection = read_collection(source, Layout(**layout), find_labels=True)
    documents = kind_of(task).authoring().label_for(task, collection)
    if collection.layout.split_column and not split:
        splits = _by_column(task, collection, documents)
    else:
        splits = split_documents(documents, {split: 1} if split else task.definition.shares)
    collection.report()
    store_splits(task, splits, replace)
    return {name: len(documents) for name, documents in splits.items()}


def _by_column(task: Task, collection: Collection, documents: list[Document]) -> dict[str, list[Document]]:
    marked = marked_parts(collection, {document.id for document in documents})
    if not marked:
        raise FileError.at(collection.name, None, "the column of splits is empty; fill it, or leave out --split-column")
    if strange := sorted(set(marked.values()) - set(task.definition.splits)):
        raise unknown(f"split of {task.name}", strange[0], task.definition.splits)
    splits: dict[str, list[Document]] = {}
    for document in documents:
        splits.setdefault(marked[document.id], []).append(document)
    return splits


def store_splits(task: Task, splits: dict[str, list[Document]], replace: bool) -> None:
    files = {part_path(task, task.part(name)): encode_documents(documents) for name, documents in splits.items()}
    for path, data in files.items():
        if not replace and path.is_file() and path.read_bytes() != data:
            raise FileError.at(path, None, f"{task.name} already has other data here; give --replace to lose it")
    for path, data in files.items():
        write_file(path, data)


def export_data(
    task: str | Task,
    split: str = "test",
    *,
    gold: bool = True,
    format: str = "jsonl",
    run: RunLike | None = None,
    output: PathLike | None = None,
    tasks_dir: TasksDir = None,
) -> bytes:
    """A split as `jsonl`, `tsv`, `label-studio` or, for QA, `squad` or `brat`; it is also written to `output`.

    With `run`, its predictions take the place of the gold, to be corrected. brat's files come as a zip, and are written
    as a folder unless `output` ends in .zip. A dating gold's TSV has DaDoEval's form: no header, no text.
    """
    task = get_task(task, tasks_dir)
    exports = kind_of(task).exports()
    documents = load_split(task, split)
    model = None
    if run is not None or not gold:
        documents = without_gold(documents)
    if run is not None:
        if format not in ("brat", "label-studio"):
            raise UsageError("A run is exported for correction in a tool; give --format brat or label-studio.")
        model, documents = _with_predictions(task, split, documents, run)
    content = exports.encode(task, documents, format, model)
    if output is not None:
        _write(output, content, is_folder=format == "brat" and Path(output).suffix.lower() != ".zip")
    if format == "label-studio":
        interface = f'<View>{exports.label_studio_controls(task)}<Text name="text" value="$text"/></View>'
        notify(f"Give the Label Studio project this labelling interface:\n{interface}")
    return content


def _with_predictions(task: Task, split: str, documents: list[Document], run: RunLike) -> tuple[str, list[Document]]:
    """The run's name, and the documents as it labels them."""
    kind = kind_of(task)
    submission = read_submission(run)
    given = [one for one in submission.predictions if one.task is None or split_version(one.task)[0] == task.name]
    if not given and not submission.faults:
        raise FileError.at(submission.name, None, f"the run has no predictions for {task.name}")
    items = kind.items(task, split, documents)
    (matched,) = Validation.of([match(submission, given, items, allow_missing=True)], submission.faults).checked()
    return Path(submission.name).name, kind.exports().predicted(items, matched.values, given)


def _write(output: PathLike, content: bytes, *, is_folder: bool) -> None:
    if not is_folder:
        write_output(output, content)
        return
    with output_folder(output, "export for brat") as draft:
        for name, member in Source(str(output), content).members().items():
            (draft / name).write_bytes(member.data)
