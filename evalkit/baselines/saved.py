"""Saved models: a folder of JSON and safetensors, which loads without running any code from it."""

from contextlib import suppress
from pathlib import Path
from typing import cast

import msgspec

from evalkit.baselines.estimator import METHOD
from evalkit.baselines.job import labelled_in
from evalkit.baselines.method import AnyJob, Job, LoadsModels, Model, checked_settings, method_module
from evalkit.baselines.recipes import Recipe
from evalkit.errors import EvalkitError, FileError, UsageError
from evalkit.files.outputs import check_folder, output_folder, written_files
from evalkit.files.stored import Content, format_of, migrations, read_stored, write_stored
from evalkit.kinds.registry import kind_of
from evalkit.metrics.calibration import Calibration
from evalkit.tasks.definition import Corpus, Task
from evalkit.tasks.submission import RunInfo

MANIFEST = "model.json"


def _without_unread_settings(content: Content) -> Content:
    """In format 1 the neural methods shared their settings, so a model lists some that its method never read."""
    run = content["run"]
    known = method_module(run["method"]).Settings.__struct_fields__
    settings = {name: value for name, value in run.get("settings", {}).items() if name in known}
    return content | {"run": run | {"settings": settings}}


@migrations(_without_unread_settings)
class Manifest(msgspec.Struct, frozen=True):
    """The file `model.json`: how the model was made, and the definition of the task that it learnt."""

    format: int
    run: RunInfo
    task: str
    corpus: Corpus
    calibration: Calibration | None = None


def check_savable(recipe: Recipe, folder: Path, models: int = 1) -> None:
    if recipe.method == METHOD or not isinstance(method_module(recipe.method), LoadsModels):
        raise UsageError(
            f"{recipe.name} is a reference for scores only; ordinal-dater, qa-crf and qa-one-pass make models to use."
        )
    if models > 1:
        raise UsageError("These tasks need different models, and --save keeps one; run them one at a time.")
    check_folder(folder, "model", names=written_files(folder))


def calibrate(model: Model, job: AnyJob) -> Calibration | None:
    """From the documents of dev that the model has not learnt from. The test gold never enters a model."""
    task = job.task
    learnt = {document.text for document in job.train}
    dev = labelled_in(task, "dev") if "dev" in task.definition.splits else []
    held_out = [document for document in dev if document.text not in learnt]
    with suppress(UsageError):  # the model makes runs only, and has no confidences
        return kind_of(task).columns(model, task).calibrate(held_out) if held_out else None
    return None


def save_model(model: Model, job: AnyJob, run: RunInfo, folder: Path) -> None:
    from safetensors import SafetensorError

    manifest = Manifest(format_of(Manifest), run, job.task.name, job.task.corpus, calibrate(model, job))
    with output_folder(folder, "model") as draft:
        try:
            model.save(draft)
        except Exception as error:
            # On a full disk, safetensors raises an error of its own, and tokenizers a bare Exception.
            if isinstance(error, SafetensorError) or type(error) is Exception:
                raise OSError(str(error)) from None
            raise
        write_stored(draft / MANIFEST, manifest)


def load_model(folder: Path, device: str = "auto") -> tuple[Model, Task, Manifest]:
    manifest = read_stored(folder / MANIFEST, Manifest)
    run = manifest.run
    try:
        task = Task(manifest.task, manifest.corpus.tasks[manifest.task], manifest.corpus, folder)
        job = Job(task, checked_settings(run.method, run.settings), str(folder / "encoder"), run.seed, device)
        return cast(LoadsModels, method_module(run.method)).load(folder, job), task, manifest
    except EvalkitError:
        raise
    except Exception as error:  # safetensors and torch each have errors of their own
        raise FileError.at(folder, None, f"the model is damaged ({error}); copy or save it again") from None
