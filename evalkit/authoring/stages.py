"""What is public of a corpus at each stage of a campaign. Releases are written from this, and the gate judges it."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, get_args

from msgspec.structs import replace

from evalkit.corpora.splits import Splits
from evalkit.corpora.store import load_part
from evalkit.corpora.views import with_gold_of
from evalkit.errors import unknown
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, hashed

Stage = Literal["train", "test", "gold"]  # without the test inputs; with them; with their gold too
STAGES: tuple[Stage, ...] = get_args(Stage)


def by_corpus(tasks: Iterable[Task]) -> list[list[Task]]:
    """The tasks, in a list for each folder that they come from."""
    folders: dict[str, list[Task]] = {}
    for task in tasks:
        folders.setdefault(str(task.folder.resolve()), []).append(task)
    return list(folders.values())


def used_parts(tasks: Sequence[Task]) -> list[str]:
    return list(dict.fromkeys(part for task in tasks for part in task.definition.splits.values()))


def held_parts(tasks: Sequence[Task]) -> Splits:
    """The parts that these tasks of one corpus use, as its folder has them. One with no digest is not the folder's."""
    first = tasks[0]
    return {part: load_part(first, part) for part in used_parts(tasks) if first.corpus.parts[part].sha256}


def all_parts(task: Task) -> Splits:
    """Every part in the task's folder, those that no task uses yet among them."""
    return {name: load_part(task, name) for name, part in task.corpus.parts.items() if part.sha256}


def public_parts(tasks: Sequence[Task], held: Splits, stage: Stage) -> Splits:
    """What a release of these tasks of one corpus has of the `held` parts."""
    if stage not in STAGES:
        raise unknown("stage", stage, STAGES)
    corpus = tasks[0].corpus
    parts = {}
    for part in used_parts(tasks):
        if part not in held:
            continue
        if stage == "gold" or corpus.is_public(part):
            parts[part] = _labelled(with_gold_of(tasks, held[part]), corpus.public_columns)
        elif stage == "test":
            parts[part] = _inputs(held[part], corpus.public_columns)
    return parts


def _labelled(documents: list[Document], columns: Collection[str]) -> list[Document]:
    """Folds need to know which documents belong together, but a group's name is the organiser's."""
    ids = {document.id for document in documents}
    stand_ins: dict[str, str] = {}
    public = []
    for document in documents:
        group = document.group
        if group is not None and group not in ids and "group" not in columns:
            group = stand_ins.setdefault(group, document.id)
        public.append(replace(document, group=group, metadata=_metadata(document, columns)))
    return public


def _inputs(documents: list[Document], columns: Collection[str]) -> list[Document]:
    """Built up from nothing, so that no field goes out by oversight, and in an order that tells nothing."""
    public = []
    for document in sorted(documents, key=lambda document: hashed(document.id)):
        group = document.group if "group" in columns else None
        public.append(Document(document.id, document.text, group=group, metadata=_metadata(document, columns)))
    return public


def _metadata(document: Document, columns: Collection[str]) -> dict[str, str] | None:
    return {name: value for name, value in (document.metadata or {}).items() if name in columns} or None
