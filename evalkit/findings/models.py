"""The model that a user names: a saved one, a recipe to train on a task, or a recipe that needs only questions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypedDict

import msgspec

from evalkit.authoring.provenance import read_rows
from evalkit.baselines.job import Training, plan
from evalkit.baselines.method import method_of
from evalkit.baselines.recipes import Recipe, get_recipe, list_recipes
from evalkit.baselines.run import train
from evalkit.baselines.saved import MANIFEST, calibrate, load_model
from evalkit.errors import FileError, UsageError
from evalkit.files.source import PathLike, folder_files
from evalkit.files.stored import format_of
from evalkit.files.tables import key_of
from evalkit.kinds.columns import AnyColumns
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Corpus, Task, TaskDefinition
from evalkit.tasks.document import hashed
from evalkit.tasks.registry import TasksDir, get_task
from evalkit.tasks.submission import SettingsTable


class ModelOptions(TypedDict, total=False):
    task: str | Task | None  # whose questions to ask, or on which to train a recipe
    questions: Mapping[str, str] | None  # by attribute, in place of a task's
    language: str  # of the texts, where there is no task
    pretrained: str | None
    settings: SettingsTable
    device: str
    tasks_dir: TasksDir


class Ready(NamedTuple):
    """A model that is ready to read. `key` is the same wherever it would give the same answers."""

    columns: AnyColumns
    made_by: str
    warning: str
    key: str


def ready_model(model: PathLike, options: ModelOptions) -> Ready:
    named = options.get("task")
    task = get_task(named, options.get("tasks_dir")) if named else None
    if (Path(model) / MANIFEST).is_file():
        return _saved(Path(model), task, options)
    if not str(model).endswith(".toml") and str(model) not in [recipe.name for recipe in list_recipes()]:
        fix = "make one with `evalkit baseline run --save`, or name a recipe of `evalkit baseline list`"
        raise FileError.at(model, None, f"not a saved model (no {MANIFEST}); {fix}")
    return _from_recipe(get_recipe(model), task, options)


def _saved(folder: Path, task: Task | None, options: ModelOptions) -> Ready:
    if options.get("pretrained") or options.get("settings"):
        raise UsageError("A saved model has its own encoder and settings; leave out --model and --set.")
    model, learnt, manifest = load_model(folder, options.get("device", "auto"))
    if task and task.kind != learnt.kind:
        raise UsageError(f"{folder} is a {learnt.kind} model, and {task.name} is a {task.kind} task.")
    asked = _asking(learnt, options.get("questions") or (task.questions if task and learnt.questions else None))
    is_as_learnt = asked.questions.items() <= learnt.questions.items()
    columns = kind_of(asked).columns(model, asked, manifest.calibration if is_as_learnt else None)
    columns.source_ids = _source_ids(learnt.name, options)
    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in folder_files(folder.resolve())]
    made_by = _name(manifest.run.recipe, manifest.run.model, learnt.name)
    return Ready(columns, made_by, (task or learnt).corpus.warning, _key(files, asked.questions, columns.source_ids))


def _from_recipe(recipe: Recipe, task: Task | None, options: ModelOptions) -> Ready:
    questions = options.get("questions")
    is_trained = method_of(recipe.method).is_trained
    if is_trained and (task is None or questions):
        raise UsageError(
            f"{recipe.name} must learn from labelled documents: give --task, and no --question. "
            "With no labels, use qa-zero-shot or llm with --question."
        )
    if task is None and not questions:
        raise UsageError(f'Say what {recipe.name} is to find, with --question "ATTRIBUTE=A question?" or with --task.')
    asked = _asking(task or _bare_task(options.get("language", "en")), questions)
    how = Training(model=options.get("pretrained"), settings=options.get("settings", {}))
    how["device"] = options.get("device", "auto")
    job = plan(recipe, asked, how, options.get("tasks_dir"))
    model = train(recipe, job)
    columns = kind_of(asked).columns(model, asked, calibrate(model, job) if is_trained else None)
    columns.source_ids = _source_ids(asked, options) if is_trained else {}
    key = _key(recipe.method, job.settings, job.model, asked.definition, asked.questions, asked.corpus.parts)
    return Ready(columns, _name(recipe.name, job.model, task.name if task else None), asked.corpus.warning, key)


def _source_ids(task: str | Task, options: ModelOptions) -> dict[str, str]:
    """A model knows its training documents by their opaque ids. The user's own are in the task's private folder."""
    try:
        folder = get_task(task, options.get("tasks_dir")).folder
    except UsageError:
        return {}
    return {row.id: row.source_id for row in read_rows(folder)}


def _bare_task(language: str) -> Task:
    """A task with no documents, to hold a user's questions."""
    definition = TaskDefinition("qa", "1", "Your questions", language, "f1", {}, "historical")
    corpus = Corpus(format=format_of(Corpus), title=definition.title, licence="", parts={}, tasks={})
    return Task("your-questions", definition, corpus, Path())


def _asking(task: Task, questions: Mapping[str, str] | None) -> Task:
    if not questions:
        return task
    if task.definition.splits and not task.questions:
        raise UsageError(f"{task.name} asks no questions; leave out --question.")
    by_attribute = {key_of(attribute): question for attribute, question in questions.items()}
    if "" in by_attribute or len(by_attribute) < len(questions):
        raise UsageError("Each question needs an attribute with a name of its own, such as place=Where is it?")
    return replace(task, definition=msgspec.structs.replace(task.definition, questions={task.language: by_attribute}))


def _name(recipe: str, pretrained: str | None, task: str | None) -> str:
    return recipe + (f" ({pretrained})" if pretrained else "") + (f", for {task}" if task else "")


def _key(*parts: object) -> str:
    return hashed(msgspec.json.encode(parts).decode())[:24]
