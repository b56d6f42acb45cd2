"""Cross-validation of a recipe on its training set, and a Bayesian search over its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, NamedTuple, Unpack

import msgspec

from evalkit.baselines.dating.vocabulary import reusing_counts
from evalkit.baselines.job import Training, plan
from evalkit.baselines.method import AnyJob, Model, require_extra
from evalkit.baselines.recipes import Recipe, get_recipe
from evalkit.baselines.run import train
from evalkit.corpora.splits import folds, passage
from evalkit.errors import UsageError
from evalkit.kinds.registry import task_metrics
from evalkit.notices import notify
from evalkit.scoring.result import Result, figure
from evalkit.scoring.score import score_documents
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, without_gold
from evalkit.tasks.registry import TasksDir, get_task
from evalkit.tasks.submission import SettingsTable

if TYPE_CHECKING:
    import optuna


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


def cross_validate(
    recipe: str | Path | Recipe,
    task: str | Task,
    *,
    folds: int = 5,
    passages: bool = False,
    tasks_dir: TasksDir = None,
    **training: Unpack[Training],
) -> CrossValidation:
    """Each training document is predicted by a model that has not seen its group. No test split is scored."""
    recipe, task = get_recipe(recipe), get_task(task, tasks_dir)
    job = plan(recipe, task, training, tasks_dir)
    if not job.train:
        raise UsageError(f"{recipe.name} learns nothing, so there is nothing to cross-validate; score it on dev.")
    if passages and any(document.answers is not None for document in job.train):
        raise UsageError(f"A passage may lack the answers of {task.name}; leave out --passages.")
    whole, short = [], []
    for model, held_out in _fold_models(recipe, job, folds):
        whole += model.predict(task, without_gold(held_out))
        if passages:
            short += model.predict(task, without_gold(_as_passages(held_out)))
    on_passages = score_documents(short, task, job.train) if passages else None
    return CrossValidation(score_documents(whole, task, job.train), on_passages)


def tune(
    recipe: str | Path | Recipe,
    task: str | Task,
    *,
    trials: int = 30,
    folds: int = 5,
    passages: bool = False,
    tasks_dir: TasksDir = None,
    **training: Unpack[Training],
) -> Tuning:
    """Search the recipe's `search` ranges with Optuna's TPE. The first trial is the recipe as it stands.

    With `passages`, the aim is the mean of the scores on whole texts and on passages.
    """
    require_extra("tune", "Tuning", "optuna")
    chosen, target = get_recipe(recipe), get_task(task, tasks_dir)
    start = chosen.settings | training.get("settings", {})
    _check_search(chosen, start)
    metric = target.definition.primary

    def aim(trial: "optuna.Trial") -> float:
        how = training.copy()
        how["settings"] = start | _drawn(trial, chosen, start)
        results = cross_validate(chosen, target, folds=folds, passages=passages, tasks_dir=tasks_dir, **how)
        value = mean(result.value for result in results if result)
        notify(f"Trial {trial.number + 1} of {trials}: {metric} {figure(metric, value)}")
        return value

    study = _study(task_metrics(target)[metric].better > 0, trials, training.get("seed", 0))
    study.enqueue_trial({name: start[name] for name in chosen.search})
    with reusing_counts():
        study.optimize(aim, n_trials=trials)
    best = f"{folds}-fold {metric} {figure(metric, study.best_value)}"
    model = training.get("model")
    tuned = msgspec.structs.replace(
        chosen,
        name=f"{chosen.name}-tuned",
        description=f"{chosen.name}, tuned on {target.name}: {best}, best of {trials} trials",
        extends=None,
        published={},
        quick=False,
        models={"other": model} if model else chosen.models,
        settings=start | study.best_params,
    )
    return Tuning(tuned, metric, study.best_value, study.trials[0].values[0])


def _fold_models(recipe: Recipe, job: AnyJob, count: int) -> Iterator[tuple[Model, list[Document]]]:
    """For each fold, a model trained without it, and its documents."""
    if not 2 <= count <= len({document.group_key for document in job.train}):
        raise UsageError(
            f"Cannot make {count} folds of these documents; give at least 2, and no more than there are groups."
        )
    placed = list(zip(job.train, folds(job.train, count, job.seed), strict=True))
    for fold in range(count):
        kept = [document for document, one in placed if one != fold]
        held_out = [document for document, one in placed if one == fold]
        yield train(recipe, replace(job, train=kept)), held_out


def _as_passages(documents: Sequence[Document]) -> list[Document]:
    return [msgspec.structs.replace(document, text=passage(document, seed=-1)) for document in documents]


def _check_search(recipe: Recipe, start: SettingsTable) -> None:
    if not recipe.search:
        raise UsageError(f"{recipe.name} has nothing to tune: its recipe has no [search] table.")
    for name, (low, high) in recipe.search.items():
        if name not in start or not 0 < low <= high:
            raise UsageError(f"[search] needs a positive range, and a value under [settings], for {name}.")


def _drawn(trial: "optuna.Trial", recipe: Recipe, start: SettingsTable) -> SettingsTable:
    """Whether a setting is a whole number is read from the recipe, since `--set C=1` looks like one too."""
    drawn: SettingsTable = {}
    for name, (low, high) in recipe.search.items():
        if type(recipe.settings.get(name, start[name])) is int:
            drawn[name] = trial.suggest_int(name, round(low), round(high), log=True)
        else:
            drawn[name] = trial.suggest_float(name, low, high, log=True)
    return drawn


def _study(higher_is_better: bool, trials: int, seed: int) -> "optuna.Study":
    import optuna

    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=min(10, trials // 3))
    return optuna.create_study(direction="maximize" if higher_is_better else "minimize", sampler=sampler)
