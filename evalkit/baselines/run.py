"""Running a recipe: train once for each training set, predict each task, and record how."""

import os
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Unpack

import msgspec

from evalkit import __version__
from evalkit.baselines import estimator
from evalkit.baselines.estimator import Estimator
from evalkit.baselines.job import ADDED, Training, plan, saw_gold, saw_inputs, with_documents
from evalkit.baselines.method import AnyJob, BaseSettings, Job, Model, method_module, method_of
from evalkit.baselines.recipes import Recipe, get_recipe, list_recipes
from evalkit.baselines.saved import check_savable, save_model
from evalkit.corpora.store import load_split
from evalkit.errors import ModelError, UsageError
from evalkit.files.source import PathLike
from evalkit.files.stored import format_of
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, without_gold
from evalkit.tasks.registry import TasksDir, embedded_tasks, get_task, task_reference
from evalkit.tasks.submission import Prediction, RunInfo, Submission

Tasks = str | Task | Sequence[str | Task]


@dataclass(frozen=True)
class _System:
    """A recipe or an estimator, in the steps that a run takes. Jobs with equal keys would train the same model."""

    recipe: Recipe
    plan: Callable[[Task], AnyJob]
    train: Callable[[AnyJob], Model]
    serves_any_labels: bool = False

    def key(self, job: AnyJob) -> tuple[object, ...]:
        taught = [tuple((d.id, d.years) for d in documents) for documents in (job.train, job.unlabelled)]
        key = job.task.folder, job.task.language, job.model, *taught
        if self.serves_any_labels:
            return key
        return *key, tuple(kind_of(job.task).labels(job.task)), tuple(document.id for document in job.dev)


def run_baseline(
    recipe: str | Path | Recipe | Estimator,
    tasks: Tasks = (),
    *,
    split: str = "test",
    save: PathLike | None = None,
    tasks_dir: TasksDir = None,
    **training: Unpack[Training],
) -> Submission:
    """Predictions for the tasks, by default the embedded ones.

    They are made by a recipe, or by a copy of any scikit-learn estimator that maps texts to labels.
    """
    system = _system(recipe, split, training, tasks_dir)
    targets = _tasks(system.recipe, tasks, tasks_dir)
    inputs = {task.name: without_gold(load_split(task, split)) for task in targets}
    trainings: dict[tuple[object, ...], tuple[AnyJob, list[Task]]] = {}
    for task in targets:
        job = system.plan(task)
        trainings.setdefault(system.key(job), (job, []))[1].append(task)
    if save is not None:
        check_savable(system.recipe, Path(save), len(trainings))
    predictions: list[Prediction] = []
    info: dict[str, RunInfo] = {}
    for job, served in trainings.values():
        started = time.perf_counter()
        model = system.train(job)
        record = describe(system.recipe, job, training, model, time.perf_counter() - started)
        if not is_main_process():
            continue
        if save is not None:
            save_model(model, job, record, Path(save))
        for task in served:
            started = time.perf_counter()
            predictions += _predict(model, task, inputs[task.name])
            info[task.name] = msgspec.structs.replace(
                record,
                task_version=task.definition.version,
                split=split,
                predict_seconds=round(time.perf_counter() - started, 2),
                transductive=saw_inputs(job, inputs[task.name]),
                saw_gold=saw_gold(job, inputs[task.name]),
            )
    return Submission(system.recipe.name, predictions, info)


def run_quick(
    tasks: Sequence[str | Task] = (),
    *,
    split: str = "test",
    save: PathLike | None = None,
    tasks_dir: TasksDir = None,
    **training: Unpack[Training],
) -> Iterator[Submission]:
    """A run of each quick recipe on those of the tasks that it suits."""
    chosen = [get_task(task, tasks_dir) for task in tasks] or embedded_tasks()
    quick = [recipe for recipe in list_recipes() if recipe.quick]
    suited = {recipe.name: [task for task in chosen if task.kind == recipe.kind] for recipe in quick}
    if not any(suited.values()):
        raise UsageError(f"No quick recipe is for {chosen[0].name}; name one of `evalkit baseline list`.")
    for recipe in quick:
        if suited[recipe.name]:
            yield run_baseline(recipe, suited[recipe.name], split=split, save=save, tasks_dir=tasks_dir, **training)


def is_main_process() -> bool:
    """Under `accelerate launch`, every process trains and the first one alone predicts and writes."""
    return os.environ.get("RANK", "0") == "0" or "LOCAL_RANK" not in os.environ


def train(recipe: Recipe, job: AnyJob) -> Model:
    try:
        return method_module(recipe.method).train(job)
    except MemoryError:
        raise ModelError(f"{recipe.name} ran out of memory; try a smaller --train-size.") from None


def describe(recipe: Recipe, job: AnyJob, how: Training, model: Model, seconds: float) -> RunInfo:
    is_neural = recipe.method != estimator.METHOD and method_of(recipe.method).is_neural
    libraries = ["numpy", *(["torch", "transformers", "accelerate"] if is_neural else ["scipy", "scikit-learn"])]
    versions = {"evalkit": __version__, "python": platform.python_version()}
    record = RunInfo(
        recipe=recipe.name,
        method=recipe.method,
        model=job.model or None,
        settings=msgspec.to_builtins(job.settings),
        seed=job.seed,
        device=model.device_name,
        train_seconds=round(seconds, 2),
        versions=versions | {name: version(name) for name in libraries},
    )
    if not job.train:
        return record
    return msgspec.structs.replace(
        record,
        train_task=task_reference(job.task),
        train_split=how.get("train_split", "train"),
        train_size=len(job.train),
        train_labels=_gold_seen(job.train),
        added_documents=sum(document.metadata is ADDED for document in job.train),
    )


def _system(given: str | Path | Recipe | Estimator, split: str, how: Training, tasks_dir: TasksDir) -> _System:
    if isinstance(given, str | os.PathLike | Recipe):
        recipe = get_recipe(given)
        return _System(
            recipe,
            lambda task: plan(recipe, task, how, tasks_dir, split),
            partial(train, recipe),
            serves_any_labels=getattr(method_module(recipe.method), "ANY_SCALE", False),
        )
    if isinstance(given, type) or not isinstance(given, Estimator):
        raise UsageError(f"{given!r} is neither a recipe nor an estimator, which has `fit` and `predict`.")
    if how.get("model") or how.get("settings"):
        raise UsageError("An estimator has parameters of its own; leave out `model` and `settings`.")

    def plan_estimator(task: Task) -> AnyJob:
        job = Job(get_task(how.get("train_task") or task, tasks_dir), BaseSettings(), seed=how.get("seed", 0))
        return with_documents(job, task, how, split)

    recipe = Recipe(format=format_of(Recipe), name=estimator.estimator_name(given), method=estimator.METHOD)
    return _System(recipe, plan_estimator, partial(estimator.fit, given))


def _tasks(recipe: Recipe, tasks: Tasks, tasks_dir: TasksDir) -> list[Task]:
    named = [tasks] if isinstance(tasks, str | Task) else tasks
    chosen = [get_task(task, tasks_dir) for task in named] or [t for t in embedded_tasks() if t.kind == recipe.kind]
    if not chosen:
        raise UsageError(f"Name a task for {recipe.name} with --task; `evalkit task list` shows them.")
    by_name: dict[str, Task] = {}
    for task in chosen:
        if by_name.setdefault(task.name, task) != task:
            raise UsageError(f"A run is for one version of {task.name}; run the versions one at a time.")
    return list(by_name.values())


def _predict(model: Model, task: Task, documents: Sequence[Document]) -> list[Prediction]:
    """Lines for an older version name it, so that they are scored against it even without their record."""
    predictions = model.predict(task, documents)
    reference = task_reference(task)
    for prediction in predictions:
        prediction.task = reference
    return predictions


def _gold_seen(documents: Sequence[Document]) -> str | None:
    """What the training documents are labelled with."""
    seen = {
        "periods": any(document.earliest is not None for document in documents),
        "years": any(document.year is not None for document in documents),
        "spans": any(document.answers is not None for document in documents),
    }
    return " and ".join(name for name, is_seen in seen.items() if is_seen) or None
