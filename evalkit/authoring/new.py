"""From a corpus to a task."""

import re
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from evalkit.authoring.folder import write_folder
from evalkit.corpora.splits import SHARES, Splits, opaque_id, split_documents
from evalkit.corpora.user_files import DocumentsLike, Layout, read_collection
from evalkit.errors import FileError, UsageError
from evalkit.files.render import Cell, markdown_text, render
from evalkit.files.source import PathLike
from evalkit.files.stored import FORMAT
from evalkit.files.write import new_folder, write_file
from evalkit.kinds.authoring import Request
from evalkit.kinds.registry import check_ranks, get_kind, kind_of, task_metrics
from evalkit.notices import notify
from evalkit.tasks.definition import DEFINITION, Corpus, Part, Task, TaskDefinition
from evalkit.tasks.document import Document
from evalkit.tasks.registry import built_in_tasks, read_tasks

UNSTATED = "not stated."
_SIZES = re.compile(r"(?s)## Sizes\n.*?(?=\n## |\Z)")


def new_task(
    folder: PathLike,
    kind: str,
    source: DocumentsLike,
    *,
    step: int = 1,
    periods: Mapping[str, tuple[int, int]] | None = None,
    questions: Mapping[str, str] | None = None,
    many: Sequence[str] | None = None,
    title: str | None = None,
    language: str = "en",
    licence: str | None = None,
    metric: str | None = None,
    shares: Sequence[float] = tuple(SHARES.values()),
    version: str = "1",
    keep_ids: bool = False,
    **layout: Any,
) -> Task:
    """Write a task, named after its folder. A folder that has the task takes a new `version`, and keeps the old one.

    Dating is by years, by slices of `step` years, or by `periods`. `layout` takes the fields of `Layout`.
    """
    folder = Path(folder)
    name, earlier = folder.resolve().name, _earlier(folder, version)
    if any(task.name == name for task in built_in_tasks()):
        raise UsageError(f"{name} is a built-in task; give the folder another name.")
    if len(shares) != len(SHARES) or min(shares) < 0 or not shares[0] or not shares[-1]:
        raise UsageError("--shares takes three numbers, for train, dev and test, such as 60,10,30; only dev may be 0.")
    collection = read_collection(source, Layout(**layout), find_labels=True)
    fields: dict[str, Any] = {"kind": kind, "version": version, "title": title or name, "language": language}
    authoring = get_kind(kind).authoring()
    labelled = authoring.label(collection, Request(step=step, periods=periods, questions=questions, many=many))
    fields |= labelled.fields | ({"primary": metric} if metric else {})
    asked = {language: labelled.questions} if labelled.questions else {}
    documents, source_ids = (labelled.documents, {}) if keep_ids else _with_opaque_ids(labelled.documents)
    splits = split_documents(documents, {split: share for split, share in zip(SHARES, shares, strict=True) if share})
    fields["splits"] = {split: split for split in splits}
    corpus = _corpus(name, fields, asked, licence, earlier)
    task = Task(name, corpus.tasks[name], corpus, folder)
    check_ranks(task.definition.primary, task_metrics(task))
    splits = _scorable(task, splits, collection.name)
    if dropped := len(documents) - sum(map(len, splits.values())):
        notify(
            f"{dropped:,} documents are left out of dev and test: "
            "they repeat another split's text, or their dates fit no one label."
        )
    with new_folder(folder, DEFINITION, replaces=("splits", "source-ids.csv")) as draft:
        if earlier:
            shutil.copytree(
                folder, draft / "versions" / earlier.definition.version, ignore=shutil.ignore_patterns("versions", ".*")
            )
            if (folder / "versions").is_dir():
                shutil.copytree(folder / "versions", draft / "versions", dirs_exist_ok=True)
        write_folder(draft, corpus, splits, _card(task, splits, earlier))
        if source_ids:
            write_file(draft / "source-ids.csv", render(["id", "source_id"], list(source_ids.items()), "csv"))
    return read_tasks(folder)[0]


def _earlier(folder: Path, version: str) -> Task | None:
    if not (folder / DEFINITION).is_file():
        return None
    task = read_tasks(folder)[0]
    if task.definition.version == version or (folder / "versions" / version).exists():
        raise FileError.at(
            folder,
            None,
            f"it already has version {version}, which never changes; give another --version for a correction",
        )
    return task


def _corpus(
    name: str, fields: dict[str, Any], questions: dict[str, dict[str, str]], licence: str | None, earlier: Task | None
) -> Corpus:
    """The definition, checked as one read from a file is. A new version keeps what the organiser wrote in the last."""
    kept = msgspec.to_builtins(earlier.corpus) if earlier else {"title": fields["title"], "licence": UNSTATED}
    if earlier and fields["title"] == name:
        fields["title"] = earlier.definition.title
    parts = dict.fromkeys(fields["splits"], msgspec.to_builtins(Part()))
    content = kept | {"format": FORMAT, "questions": questions, "parts": parts, "tasks": {name: fields}}
    try:
        msgspec.convert(fields, TaskDefinition)
        return msgspec.convert(content | ({"licence": licence} if licence else {}), Corpus)
    except msgspec.ValidationError as error:
        raise UsageError(
            f"The task cannot be defined so: {error}. Names and versions are letters, digits, dots and dashes."
        ) from None


def _with_opaque_ids(documents: list[Document]) -> tuple[list[Document], dict[str, str]]:
    """A user's ids often hold the year."""
    copies, renamed, source_ids = Counter[str](), [], {}
    for document in sorted(documents, key=lambda document: document.id):
        renamed.append(replace(document, id=opaque_id(document.text + "\0" * copies[document.text])))
        source_ids[renamed[-1].id] = document.id
        copies[document.text] += 1
    return renamed, source_ids


def _scorable(task: Task, splits: Splits, source: str) -> Splits:
    splits = kind_of(task).authoring().scorable(task, splits, source)
    if empty := [name for name, split in splits.items() if not split]:
        raise FileError.at(
            source,
            None,
            f"there are too few distinct documents or groups to fill {empty[0]}; add some, or change --shares",
        )
    return splits


def _card(task: Task, splits: Splits, earlier: Task | None) -> str:
    rows: list[list[Cell]] = [
        [name, len(split), len({d.group_key for d in split}), sum(len(d.text.split()) for d in split)]
        for name, split in splits.items()
    ]
    table = render(["split", "documents", "groups", "words"], rows, "markdown")
    sizes = f"## Sizes\n\nVersion {task.definition.version}.\n\n{table}"
    if earlier and earlier.card:
        return _SIZES.sub(lambda _: sizes, earlier.card)
    asks = kind_of(task).authoring().asks(task)
    return (
        f"# {markdown_text(task.definition.title)}\n\n{markdown_text(asks)} Ranked by `{task.definition.primary}`.\n\n"
        f"## Source\n\n- Source and citation: {UNSTATED}\n- Licence: "
        f"{markdown_text(task.corpus.licence)}\n- Labelled by: {UNSTATED}\n"
        "- Content warning: "
        f"{UNSTATED}\n\n{sizes}\n## Split rule\n\nWhole groups go to the splits in the order of their hashes. "
        "Documents without a group are grouped with their near-duplicates, and what repeats an earlier split is "
        "dropped.\n\n"
        f"## Known flaws\n\n{UNSTATED.capitalize()}\n"
    )
