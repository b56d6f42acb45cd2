"""What a method is given, and what it gives back.

A method is a module with a `Settings` struct and `train(job) -> Dater | Extractor`. One whose models can be saved
also has `load(folder, job)`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, cast, runtime_checkable

import msgspec

from evalkit.errors import ModelError, UsageError, unknown
from evalkit.kinds.qa.extraction import Extraction, as_prediction
from evalkit.plugins import broken, load_plugin, plugin_names
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.submission import Prediction, SettingsTable


class Method(NamedTuple):
    module: str
    is_trained: bool = True
    is_neural: bool = False


METHODS = {
    "majority": Method("dating.majority"),
    "median-year": Method("dating.median_year"),
    "tfidf-lr": Method("dating.tfidf_lr"),
    "svm-ngrams": Method("dating.svm_ngrams"),
    "sbert-entities": Method("dating.sbert_entities", is_neural=True),
    "ordinal-dater": Method("dating.ordinal"),
    "empty": Method("qa.empty", is_trained=False),
    "qa-crf": Method("qa.crf_tagger"),
    "qa-zero-shot": Method("qa.zero_shot", is_trained=False, is_neural=True),
    "qa-finetune": Method("qa.per_question", is_neural=True),
    "qa-one-pass": Method("qa.one_pass", is_neural=True),
    "qa-one-pass-frozen": Method("qa.frozen.method", is_neural=True),
    "oneie-style": Method("qa.oneie", is_neural=True),
    "prompted": Method("qa.prompted", is_trained=False, is_neural=True),
    "llm": Method("llm.recipe", is_trained=False),
}


def require_extra(extra: str, user: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ModelError(f'{user} needs the {extra} extra. In the folder of the kit, run: pip install ".[{extra}]"')


def require_neural(user: str) -> None:
    require_extra("neural", user, "torch", "transformers", "accelerate")


@runtime_checkable
class MethodModule(Protocol):
    Settings: type["BaseSettings"]

    def train(self, job: "AnyJob") -> "Model": ...


@runtime_checkable
class LoadsModels(Protocol):
    """A method whose models can be saved."""

    def load(self, folder: Path, job: "AnyJob") -> "Model": ...


def method_of(name: str) -> Method:
    if name in METHODS:
        return METHODS[name]
    if name not in plugin_names("methods"):
        raise unknown("method", name, [*METHODS, *plugin_names("methods")])
    return Method("")


def method_module(name: str) -> MethodModule:
    method = method_of(name)
    if method.is_neural:
        require_neural(name)
    if method.module:
        return cast(MethodModule, import_module(f"evalkit.baselines.{method.module}"))
    plugin = load_plugin("methods", name)
    if not isinstance(plugin, MethodModule):
        raise broken("methods", name, "is not a module with `Settings` and `train`")
    return plugin


def checked_settings(method: str, settings: SettingsTable) -> "BaseSettings":
    """The method's `Settings`, from a recipe's table."""
    shape = method_module(method).Settings
    for name in settings:
        if name not in shape.__struct_fields__:
            raise unknown(f"{method} setting", name, shape.__struct_fields__)
    try:
        return msgspec.convert(settings, shape)
    except msgspec.ValidationError as error:
        raise UsageError(f"A setting of {method} is wrong: {error}.") from None


class BaseSettings(msgspec.Struct, frozen=True, kw_only=True):
    """A method's settings. Their values are in the recipes."""


S = TypeVar("S", bound=BaseSettings, covariant=True)


@dataclass(frozen=True)
class Job(Generic[S]):
    """All that a training depends on. `task` is the task of the training documents.

    `dev` has labelled documents on which to set a threshold. It is empty where they are what will be predicted, where
    the task has none, and where the number of labelled documents is limited.
    """

    task: Task
    settings: S
    model: str = ""
    seed: int = 0
    device: str = "auto"
    train: Sequence[Document] = ()
    unlabelled: Sequence[Document] = ()
    dev: Sequence[Document] = ()


AnyJob = Job[Any]  # the settings are each method's own business


class Model(ABC):
    device_name = "cpu"

    @abstractmethod
    def predict(self, task: Task, documents: Sequence[Document]) -> list[Prediction]: ...

    def save(self, folder: Path) -> None:
        raise NotImplementedError


class Dater(Model):
    @abstractmethod
    def codes(self, task: Task, texts: Sequence[str]) -> Sequence[int]:
        """The code of each text's label on the task's scale."""

    def predict(self, task: Task, documents: Sequence[Document]) -> list[Prediction]:
        scale, codes = task.dating_scale, self.codes(task, [document.text for document in documents])
        return [Prediction(d.id, scale.label(int(code)), task.name) for d, code in zip(documents, codes, strict=True)]


class Extractor(Model):
    @abstractmethod
    def extract(self, texts: Sequence[str], questions: dict[str, str]) -> list[dict[str, Extraction]]: ...

    def predict(self, task: Task, documents: Sequence[Document]) -> list[Prediction]:
        predictions = []
        for document, found in zip(documents, self.extract([d.text for d in documents], task.questions), strict=True):
            for attribute, extraction in found.items():
                is_many = attribute in task.definition.many
                predictions.append(as_prediction(document, attribute, extraction, is_many=is_many))
        return predictions
