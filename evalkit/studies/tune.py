"""Cross-validation of a dating recipe on its training set, and a Bayesian search over its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evalkit.baselines.dating.vocabulary import reusing_counts
from evalkit.baselines.method import Job, Model
from evalkit.baselines.recipes import Recipe, get_recipe
from evalkit.baselines.run import Training, plan, train
from evalkit.corpora.splits import folds, passage
from evalkit.errors import UsageError
from evalkit.notices import notify
from evalkit.scoring.result import ALL_METRICS, Result, figure
from evalkit.scoring.score import score_documents
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, without_gold
from evalkit.tasks.registry import TasksDir, get_task


class CrossValidation(NamedTuple):
    """Scores of held-out predictions: on whole texts, and on a letter-length passage of each."""

    whole: Result
    passages: Result | None


class Tuning(NamedTuple):
    """The best recipe found, its cross-validated score, and that of the recipe as it was."""

    recipe: Recipe
    metric: str
    best: float
    before: float


def fold_models(recipe: Recipe, job: Job, count: int) -> Iterator[tuple[Model, list[Document]]]:
    """For each fold, a model trained without it, and its documents."""
    fold_of = folds(job.train, count, job.seed)
    if count < 2 or max(fold_of) < count - 1:
        raise UsageError(
            f"Cannot make {count} folds of these documents; give at least 2, and no more than there are groups."
        )
    for fold in range(count):
        kept = [document for document, one in zip(job.train, fold_of, strict=True) if one != fold]
        yield (
            train(recipe, replace(job, train=kept)),
            [d for d, one in zip(job.train, fold_of, strict=True) if one == fold],
        )


def as_passages(documents: Sequence[Document]) -> list[Document]:
    return [msgspec.structs.replace(document, text=passage(document, seed=-1)) for document in documents]


def cross_validate(
    recipe: str | Path | Recipe,
    task: str | Task,
    *,
    folds: int = 5,
    passages: bool = False,
    tasks_dir: TasksDir = None,
    **training: Any,
) -> CrossValidation:
    """No test split is read. `training` takes the fields of `Training`."""
    recipe, task = get_recipe(recipe), get_task(task, tasks_dir)
    if task.kind != "dating":
        raise UsageError(f"Cross-validation is for dating tasks; for {task.name}, use `evalkit baseline sweep` on dev.")
    job = plan(recipe, task, Training(**training), tasks_dir)
    whole, short = [], []
    for model, held_out in fold_models(recipe, job, folds):
        whole += model.predict(task, without_gold(held_out))
        short += model.predict(task, without_gold(as_passages(held_out))) if passages else []
    return CrossValidation(
        score_documents(whole, task, job.train), score_documents(short, task, job.train) if passages else None
    )


def tune(
    recipe: str | Path | Recipe,
    task: str | Task,
    *,
    trials: int = 30,
    folds: int = 5,
    passages: bool = False,
    tasks_dir: TasksDir = None,
    **training: Any,
) -> Tuning:
    """Search the recipe's `search` ranges with Optuna's TPE. The first trial is the recipe as it stands.

    With `passages`, the aim is the mean of the scores on whole texts and on passages.
    """
    import optuna

    recipe, task = get_recipe(recipe), get_task(task, tasks_dir)
    start, metric = recipe.settings | training.pop("settings", {}), task.definition.primary
    if not recipe.search:
        raise UsageError(f"{recipe.name} has nothing to tune: its recipe has no [search] table.")
    if unset := [name for name, (low, high) in recipe.search.items() if name not in start or not 0 < low <= high]:
        raise UsageError(f"[search] needs a positive range, and a value under [settings], for {unset[0]}.")

    def aim(trial: Any) -> float:
        drawn = {
            name: (trial.suggest_int if type(start[name]) is int else trial.suggest_float)(name, *bounds, log=True)
            for name, bounds in recipe.search.items()
        }
        results = cross_validate(
            recipe, task, folds=folds, passages=passages, tasks_dir=tasks_dir, settings=start | drawn, **training
        )
        value = sum(result.value for result in results if result) / (1 + passages)
        notify(f"Trial {trial.number + 1} of {trials}: {metric} {figure(metric, value)}")
        return value

    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    sampler = optuna.samplers.TPESampler(seed=training.get("seed", 0), n_startup_trials=min(10, trials // 3))
    study = optuna.create_study(direction="maximize" if ALL_METRICS[metric].better > 0 else "minimize", sampler=sampler)
    study.enqueue_trial({name: start[name] for name in recipe.search})
    with reusing_counts():
        study.optimize(aim, n_trials=trials)
    best = f"{folds}-fold {metric} {figure(metric, study.best_value)}"
    description = f"{recipe.name}, tuned on {task.name}: {best}, best of {trials} trials"
    models = {"other": training["model"]} if training.get("model") else recipe.models
    tuned = msgspec.structs.replace(
        recipe, name=f"{recipe.name}-tuned", description=description, extends=None, published={}, quick=False,
        models=models, settings=start | study.best_params,
    )  # fmt: skip
    return Tuning(tuned, metric, study.best_value, study.trials[0].values[0])
