"""Planning a training: the documents that a method is handed, and what that means for the honesty of its run."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypedDict, cast

import msgspec

from evalkit.baselines.method import AnyJob, Job, checked_settings, method_of
from evalkit.baselines.recipes import Recipe
from evalkit.corpora.duplicates import clusters
from evalkit.corpora.layout import Layout, LayoutOptions
from evalkit.corpora.splits import few_shot
from evalkit.corpora.store import load_split
from evalkit.corpora.user_files import DocumentsLike, read_collection
from evalkit.errors import DataError, FileError, UsageError, some
from evalkit.files.source import PathLike
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, without_gold
from evalkit.tasks.registry import TasksDir, get_task
from evalkit.tasks.submission import SettingsTable

ADDED = {"source": "also"}  # the metadata of a user's own training documents


class Training(TypedDict, total=False):
    """How to train."""

    model: str | None
    train_task: str | Task | None  # another task than the one predicted
    train_split: str
    train_size: int | None  # in documents
    also: DocumentsLike | Sequence[PathLike] | None  # the user's own labelled documents, to add to the training set
    also_layout: LayoutOptions  # how to read them
    unlabelled: Sequence[Document] | None
    settings: SettingsTable
    seed: int
    device: str


def plan(recipe: Recipe, task: Task, how: Training, tasks_dir: TasksDir = None, split: str | None = None) -> AnyJob:
    """The job that trains a recipe for a task. `split` is the one that will be predicted."""
    source = get_task(how.get("train_task") or task, tasks_dir)
    for one in (task, source):
        if recipe.kind not in (None, one.kind):
            raise UsageError(f"{recipe.name} is for {recipe.kind} tasks, and {one.name} is a {one.kind} task.")
    job = bare_job(recipe, task, how, task.language if task.language == source.language else "other")
    if how.get("unlabelled") is not None and not _reads_unlabelled(job):
        raise UsageError(
            f"{recipe.name} reads no unlabelled text here; give --set semi=..., or leave out --unlabelled."
        )
    if not method_of(recipe.method).is_trained:
        if _shows_examples(job) and "train" in source.definition.splits:
            return replace(with_documents(replace(job, task=source), task, how, split), unlabelled=(), dev=())
        if how.get("also") is not None:
            raise UsageError(f"{recipe.name} learns nothing; leave out --also.")
        return job
    job = with_documents(replace(job, task=source), task, how, split)
    if how.get("unlabelled") is None and source.name != task.name and _reads_unlabelled(job):
        job = replace(job, unlabelled=without_gold(load_split(task, "train")))  # cross-lingual: the target's text
    return job


def bare_job(recipe: Recipe, task: Task, how: Training, language: str) -> AnyJob:
    """A job with no documents."""
    settings = checked_settings(recipe.method, recipe.settings | how.get("settings", {}))
    if how.get("model") and not (method_of(recipe.method).is_neural or recipe.models):
        raise UsageError(f"{recipe.name} uses no pretrained model; leave out --model.")
    model = how.get("model") or recipe.model_for(language)
    return Job(task, settings, model, how.get("seed", 0), how.get("device", "auto"))


def with_documents(job: AnyJob, target: Task, how: Training, split: str | None) -> AnyJob:
    """The job with its task's training documents. `split` is the one of `target` that will be predicted."""
    source = job.task
    train_split = how.get("train_split", "train")
    size = how.get("train_size")
    documents = load_split(source, train_split)
    labelled = [document for document in documents if document.has_gold]
    if not 0 < (len(labelled) if size is None else size) <= len(labelled):
        raise UsageError(
            f"{source.name} has {len(labelled):,} labelled documents in {train_split}; "
            "check --train-size and --train-split."
        )
    train, rest = few_shot(labelled, size, job.seed)
    unlabelled = how.get("unlabelled")
    if unlabelled is None:
        unlabelled = rest + [document for document in documents if not document.has_gold]
    dev = []
    if "dev" in source.definition.splits and "dev" not in (split, train_split) and size is None:
        dev = labelled_in(source, "dev")
    if (also := how.get("also")) is not None:
        layout = Layout(**how.get("also_layout", {}))
        held_out = _held_out(target, split)
        added = []
        for number, one in enumerate(_sources(also), 1):
            prefix = "also-" if number == 1 else f"also{number}-"  # two files may have the same ids
            for document in _added(one, layout, source, held_out):
                added.append(msgspec.structs.replace(document, id=prefix + document.id, metadata=ADDED))
        train, dev = train + added, _without_repeats(dev, added)
    return replace(job, train=train, unlabelled=without_gold(unlabelled), dev=dev)


def saw_gold(job: AnyJob, inputs: Sequence[Document]) -> bool:
    """Whether the job has the gold of more of these inputs than the odd repeated text of a corpus explains."""
    known = {document.text for document in (*job.train, *job.dev)}
    return sum(document.text in known for document in inputs) > len(inputs) / 10


def saw_inputs(job: AnyJob, inputs: Sequence[Document]) -> bool:
    """Whether the job learns from any of these inputs, without their gold."""
    if not job.unlabelled or not _reads_unlabelled(job):
        return False
    return len(_without_repeats(inputs, job.unlabelled)) < len(inputs)


def _reads_unlabelled(job: AnyJob) -> bool:
    return getattr(job.settings, "semi", "none") != "none"


def _shows_examples(job: AnyJob) -> bool:
    """Whether a method that needs no training is given training documents all the same, to choose examples from."""
    return bool(getattr(job.settings, "examples", 0))


def labelled_in(task: Task, split: str) -> list[Document]:
    with suppress(DataError):  # a copy of the task may lack the split
        return [document for document in load_split(task, split) if document.has_gold]
    return []


def _held_out(task: Task, split: str | None) -> list[Document]:
    """The texts that will be predicted, and the task's test texts."""
    documents = []
    for name in {split or "test", "test"} & set(task.definition.splits):
        with suppress(DataError):
            documents += load_split(task, name)
    return documents


def _sources(also: DocumentsLike | Sequence[PathLike]) -> Sequence[DocumentsLike]:
    if isinstance(also, list | tuple) and also and all(isinstance(one, str | os.PathLike) for one in also):
        return cast(Sequence[PathLike], also)
    return [cast(DocumentsLike, also)]


def _added(also: DocumentsLike, layout: Layout, task: Task, held_out: Sequence[Document]) -> list[Document]:
    """A user's labelled documents, without those that would give a test away."""
    collection = read_collection(also, layout, find_labels=True)
    labelled = [document for document in kind_of(task).authoring().label_for(task, collection) if document.has_gold]
    collection.report()
    kept = _without_repeats(labelled, held_out)
    if len(kept) < len(labelled):
        kept_ids = {document.id for document in kept}
        repeats = [document.id for document in labelled if document.id not in kept_ids]
        notify(f"{collection.name}: {len(repeats):,} documents repeat a test text, and are left out ({some(repeats)}).")
    if not kept:
        raise FileError.at(collection.name, None, "it has no checked or labelled document that can be added")
    return kept


def _without_repeats(documents: Sequence[Document], others: Sequence[Document]) -> list[Document]:
    """The documents that are neither one of the others, nor a near-duplicate of one."""
    cluster_of = clusters([document.text for document in (*documents, *others)])
    taken = set(cluster_of[len(documents) :])
    return [document for document, cluster in zip(documents, cluster_of, strict=False) if cluster not in taken]
