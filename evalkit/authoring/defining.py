"""From an organiser's options and documents to one task's definition and gold."""

import re
from collections.abc import Collection as Names
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple, TypeVar

import msgspec

from evalkit.authoring.options import TaskOptions
from evalkit.corpora.user_files import Collection
from evalkit.errors import UsageError, quoted, some, unknown
from evalkit.kinds.authoring import Request
from evalkit.kinds.registry import get_kind
from evalkit.tasks.definition import UNLABELLED, Task, TaskDefinition
from evalkit.tasks.document import Document, GoldField
from evalkit.tasks.registry import built_in_tasks

T = TypeVar("T")

FLAGS = {"step": "--slices", "periods": "--period", "questions": "--question", "many": "--many"}
_NAME = re.compile(r"\w[\w.-]{0,79}")
_SAME_PART = {"validation": "dev", "valid": "dev"}


class Defined(NamedTuple):
    """A task whose splits are yet to be named, and the documents with its gold."""

    definition: TaskDefinition
    documents: list[Document]


def define(collection: Collection, kind: str, version: str, options: TaskOptions, model: Task | None = None) -> Defined:
    """What the options leave open is as in `model`: the task's earlier version, or the first task of its folder."""
    authoring = get_kind(kind).authoring()
    if unread := [flag for name, flag in FLAGS.items() if options.get(name) and name not in authoring.reads]:
        raise UsageError(f"{unread[0]} means nothing for a task of the kind {kind}; leave it out, or change --kind.")
    like = model if model and model.kind == kind else None
    request = _request(options, like)
    labelled = authoring.label(collection, request)
    language = options.get("language") or (model.language if model else "en")
    fields: dict[str, object] = {"title": "", "splits": {}}
    if like and _same_labels(request, _request({}, like)):
        fields |= msgspec.to_builtins(like.definition) | authoring.widened(like.definition, labelled)
        fields |= {"many": labelled.fields.get("many", ())} if "many" in options or "questions" in options else {}
    else:
        fields |= labelled.fields
    fields |= {"kind": kind, "version": version, "language": language, "gold": gold_fields(labelled.documents)}
    if labelled.questions:
        wordings = (like.definition.questions or like.corpus.questions) if like and "questions" not in options else {}
        fields["questions"] = wordings | {language: labelled.questions}
    if metric := options.get("metric"):
        fields["primary"] = metric
    return Defined(checked(fields, TaskDefinition), labelled.documents)


def _request(options: TaskOptions, like: Task | None) -> Request:
    step = options.get("step")
    periods, questions, many = options.get("periods"), options.get("questions"), options.get("many")
    if like and step is None and not periods:
        step = like.definition.step
        periods = like.definition.periods
    if like and not questions:
        questions = like.questions
        many = like.definition.many if many is None else many
    return Request(step=1 if step is None else step, periods=periods or None, questions=questions or None, many=many)


def _same_labels(first: Request, second: Request) -> bool:
    """A question's wording, and whether it takes several values, leave it the same task."""
    labels = [asdict(one) | {"questions": set(one.questions or ()), "many": None} for one in (first, second)]
    return labels[0] == labels[1]


def gold_fields(documents: Sequence[Document]) -> tuple[GoldField, ...]:
    names: tuple[GoldField, ...] = ("years", "answers", "label")
    return tuple(name for name in names if any(getattr(document, name) is not None for document in documents))


def checked(content: object, shape: type[T]) -> T:
    """Checked as a definition that is read from a file is."""
    try:
        return msgspec.convert(msgspec.to_builtins(content), shape)
    except msgspec.ValidationError as error:
        raise UsageError(f"The task cannot be defined so: {error}.") from None


def is_name(name: str) -> bool:
    """Tasks, parts and versions are named as files and folders."""
    return _NAME.fullmatch(name) is not None


def not_a_name(name: str, of: str) -> str:
    return f"{quoted(name)} cannot name a {of}; use up to 80 letters, digits, dots and dashes"


def check_name(name: str) -> None:
    if not is_name(name):
        raise UsageError(f"{not_a_name(name, 'task')}.")
    if any(task.name == name for task in built_in_tasks()):
        raise UsageError(f"{name} is a built-in task; give yours another name.")


def part_name(value: str) -> str:
    """A part is a file, so its name has one case and no spaces."""
    name = "-".join(value.casefold().split())
    return _SAME_PART.get(name, name)


def find_part(value: str, parts: Names[str]) -> str:
    for name in (value, part_name(value)):
        if name in parts:
            return name
    raise unknown("part", value, parts)


def choose_splits(parts: Names[str], options: TaskOptions, inherited: Mapping[str, str]) -> dict[str, str]:
    """Each split's part: the one that the options name, or else the inherited one, or else the one of its own name."""
    named = {"train": options.get("train"), "dev": options.get("dev"), "test": options.get("test")}
    chosen = {split: find_part(part, parts) for split, part in named.items() if part}
    if len(set(chosen.values())) < len(chosen):
        raise UsageError("--train, --dev and --test must name different parts.")
    defaults = dict(inherited) or {split: split for split in named}
    splits = {}
    for split in dict.fromkeys([*named, *defaults, UNLABELLED]):
        default = defaults.get(split, split if split == UNLABELLED else None)
        if split in chosen:
            splits[split] = chosen[split]
        elif named.get(split) == "":  # the task does without it
            continue
        elif default is not None and default in parts and default not in chosen.values():
            splits[split] = default
    spare = [part for part in parts if part not in splits.values()]
    if "test" not in splits or ("train" not in splits and spare and not inherited):
        lacking = "train" if "test" in splits else "test"
        raise UsageError(f"No part serves as {lacking}; choose one of {some(list(parts), 12)} with --{lacking}.")
    return splits
