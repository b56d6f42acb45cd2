"""Running a recipe: train once for each training set, predict each task, and record how."""

import os
import platform
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from evalkit import __version__
from evalkit.baselines.method import METHODS, Job, Model, checked_settings, method_module
from evalkit.baselines.recipes import Recipe, get_recipe, list_recipes
from evalkit.baselines.saved import check_savable, save_model
from evalkit.corpora.splits import few_shot
from evalkit.corpora.store import load_split
from evalkit.errors import ModelError, UsageError
from evalkit.files.source import PathLike
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, without_gold
from evalkit.tasks.registry import TasksDir, embedded_tasks, get_task, task_reference
from evalkit.tasks.submission import Prediction, RunInfo, Submission


@dataclass(frozen=True, kw_only=True)
class Training:
    """How to train. `train_size` counts documents; `train_task` trains on another task than the one predicted."""

    model: str | None = None
    train_task: str | Task | None = None
    train_split: str = "train"
    train_size: int | None = None
    unlabelled: Sequence[Document] | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    device: str = "auto"


def run_baseline(
    recipe: str | Path | Recipe,
    tasks: str | Task | Sequence[str | Task] = (),
    *,
    split: str = "test",
    save: PathLike | None = None,
    tasks_dir: TasksDir = None,
    **training: Any,
) -> Submission:
    """A recipe's predictions for the tasks, by default the embedded ones. `training` takes the fields of `Training`."""
    recipe, how = get_recipe(recipe), Training(**training)
    chosen = _tasks(recipe, [tasks] if isinstance(tasks, str | Task) else tasks, tasks_dir)
    jobs = [plan(recipe, task, how, tasks_dir, split) for task in chosen]
    inputs = [without_gold(load_split(task, split)) for task in chosen]
    keys = [_training_key(recipe, job) for job in jobs]
    if save is not None:
        check_savable(recipe, Path(save), len(set(keys)))
    predictions: list[Prediction] = []
    info: dict[str, RunInfo] = {}
    for key in dict.fromkeys(keys):
        job = jobs[keys.index(key)]
        started = time.perf_counter()
        model = train(recipe, job)
        record = describe(recipe, job, how, model, time.perf_counter() - started)
        if save is not None and is_main_process():
            save_model(model, job.task, record, Path(save))
        for task, documents in ((t, d) for t, d, k in zip(chosen, inputs, keys, strict=True) if k == key):
            started = time.perf_counter()
            predictions += _predict(model, task, documents) if is_main_process() else []
            info[task.name] = msgspec.structs.replace(
                record,
                task_version=task.definition.version,
                split=split,
                predict_seconds=round(time.perf_counter() - started, 2),
            )
    return Submission(recipe.name, predictions, info)


def run_quick(tasks: Sequence[str | Task] = (), *, tasks_dir: TasksDir = None, **options: Any) -> Iterator[Submission]:
    """A run of each quick recipe on those of the tasks that it suits."""
    chosen = [get_task(task, tasks_dir) for task in tasks] or embedded_tasks()
    for recipe in list_recipes():
        if recipe.quick and (suited := [task for task in chosen if task.kind == recipe.kind]):
            yield run_baseline(recipe, suited, tasks_dir=tasks_dir, **options)


def is_main_process() -> bool:
    """Under `accelerate launch`, every process trains and the first one alone predicts and writes."""
    return os.environ.get("RANK", "0") == "0" or "LOCAL_RANK" not in os.environ


def plan(recipe: Recipe, task: Task, how: Training, tasks_dir: TasksDir = None, split: str | None = None) -> Job:
    """The job that trains a recipe for a task. `split` is the one that will be predicted."""
    settings = checked_settings(recipe.method, recipe.settings | how.settings)
    source = get_task(how.train_task or task, tasks_dir)
    for one in (task, source):
        if recipe.kind not in (None, one.kind):
            raise UsageError(f"{recipe.name} is for {recipe.kind} tasks, and {one.name} is a {one.kind} task.")
    if how.model and not METHODS[recipe.method].is_neural:
        raise UsageError(f"{recipe.name} uses no pretrained model; leave out --model.")
    model = how.model or recipe.model_for(task.language if task.language == source.language else "other")
    if not METHODS[recipe.method].is_trained:
        return Job(task, settings, model, how.seed, how.device)
    labelled = [document for document in load_split(source, how.train_split) if document.has_gold]
    if not 0 < (len(labelled) if how.train_size is None else how.train_size) <= len(labelled):
        raise UsageError(
            f"{source.name} has {len(labelled):,} labelled documents in {how.train_split}; "
            "check --train-size and --train-split."
        )
    chosen, rest = few_shot(labelled, how.train_size, how.seed)
    if how.unlabelled is not None:
        rest = list(how.unlabelled)
    elif source.name != task.name and getattr(settings, "semi", "none") != "none":
        rest = load_split(task, "train")  # cross-lingual: the target's text
    may_use_dev = "dev" in source.definition.splits and "dev" not in (split, how.train_split) and not how.train_size
    dev = [document for document in load_split(source, "dev") if document.has_gold] if may_use_dev else []
    return Job(source, settings, model, how.seed, how.device, chosen, without_gold(rest), dev)


def train(recipe: Recipe, job: Job) -> Model:
    try:
        return method_module(recipe.method).train(job)
    except MemoryError:
        raise ModelError(f"{recipe.name} ran out of memory; try a smaller --train-size.") from None


def describe(recipe: Recipe, job: Job, how: Training, model: Model, seconds: float) -> RunInfo:
    method = METHODS[recipe.method]
    libraries = ["numpy", *(["torch", "transformers", "accelerate"] if method.is_neural else ["scipy", "scikit-learn"])]
    exact = {document.year is not None for document in job.train}
    labels = "spans" if job.task.kind == "qa" else " and ".join("years" if e else "periods" for e in sorted(exact))
    return RunInfo(
        recipe=recipe.name,
        method=recipe.method,
        model=job.model or None,
        settings=msgspec.to_builtins(job.settings),
        seed=job.seed,
        train_task=task_reference(job.task) if job.train else None,
        train_split=how.train_split if job.train else None,
        train_size=len(job.train) or None,
        train_labels=labels if job.train else None,
        transductive=bool(getattr(job.settings, "adapt", False)),
        device=model.device_name,
        train_seconds=round(seconds, 2),
        versions={"evalkit": __version__, "python": platform.python_version()}
        | {name: version(name) for name in libraries},
    )


def _predict(model: Model, task: Task, documents: Sequence[Document]) -> list[Prediction]:
    """Lines for an older version name it, so that they are scored against it even without their record."""
    predictions = model.predict(task, documents)
    reference = task_reference(task)
    for prediction in predictions:
        prediction.task = reference
    return predictions


def _tasks(recipe: Recipe, tasks: Sequence[str | Task], tasks_dir: TasksDir) -> list[Task]:
    chosen = [get_task(task, tasks_dir) for task in tasks] or [t for t in embedded_tasks() if t.kind == recipe.kind]
    if not chosen:
        raise UsageError(f"Name a task for {recipe.name} with --task; `evalkit task list` shows them.")
    by_name: dict[str, Task] = {}
    for task in chosen:
        if by_name.setdefault(task.name, task) != task:
            raise UsageError(f"A run is for one version of {task.name}; run the versions one at a time.")
    return list(by_name.values())


def _training_key(recipe: Recipe, job: Job) -> tuple[object, ...]:
    """Equal for jobs that would train the same model. A model of years serves any task's labels."""
    labels = None if getattr(method_module(recipe.method), "ANY_SCALE", False) else job.task.scale
    texts = (tuple((d.id, d.years) for d in documents) for documents in (job.train, job.unlabelled))
    return job.task.folder, job.task.language, job.model, labels, *texts
