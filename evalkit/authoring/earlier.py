"""The versions that a task's folder has already: what a new one inherits, and where it must leave each document."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from evalkit.authoring.provenance import SOURCE_IDS, Provenance, read_provenance, read_rows
from evalkit.corpora.duplicates import clusters
from evalkit.corpora.splits import SHARES
from evalkit.corpora.store import read_part
from evalkit.errors import FileError, UsageError
from evalkit.files.outputs import written_files
from evalkit.files.swap import file_names
from evalkit.tasks.definition import CARD, DEFINITION, Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import VERSIONS, read_tasks

RENUMBERED = 0.1  # the share of documents with another source id, above which an id says nothing


class Placed(NamedTuple):
    """A document of an earlier version, in its part."""

    document: Document
    part: str
    source_id: str


@dataclass(frozen=True)
class Earlier:
    """`placed` has the documents of every version, those of the current one first."""

    tasks: list[Task]
    provenance: Provenance
    placed: list[Placed]


def read_earlier(folder: Path, version: str) -> Earlier | None:
    """None where the folder has no task yet."""
    if not (folder / DEFINITION).is_file():
        return None
    tasks = own_tasks(folder)
    if any(task.definition.version == version for task in tasks) or (folder / VERSIONS / version).exists():
        way_out = "give another --version for a correction, or use `evalkit task add` for another task"
        raise FileError.at(folder, None, f"it already has version {version}, which never changes; {way_out}")
    older = sorted(folder.glob(f"{VERSIONS}/[!.]*/{DEFINITION}"), reverse=True)
    placed = list(_placed(tasks[0]))
    for path in older:
        placed += _placed(read_tasks(path.parent)[0])
    return Earlier(tasks, provenance_of(tasks[0]), placed)


def own_tasks(folder: Path) -> list[Task]:
    """The tasks of a folder that holds all its data."""
    tasks = read_tasks(folder)
    if not tasks or tasks[0].corpus.reader or not all(part.sha256 for part in tasks[0].corpus.parts.values()):
        raise UsageError(f"{folder} is not a private folder that `evalkit task new` made.")
    return tasks


def provenance_of(task: Task) -> Provenance:
    """Of a folder that keeps no source, what its files show."""
    if provenance := read_provenance(task.folder):
        return provenance
    sizes = {split: task.corpus.parts[part].documents or 0 for split, part in task.definition.splits.items()}
    shares = tuple(float(sizes.get(split, 0)) for split in SHARES)
    return Provenance(shares=shares, keep_ids=not (task.folder / SOURCE_IDS).is_file())


def _placed(task: Task) -> Iterator[Placed]:
    """A file that has been edited is read all the same: a new version is the way to mend that."""
    source_ids = {row.id: row.source_id for row in read_rows(task.folder)}
    for part in task.corpus.parts:
        for document in read_part(task, part):
            yield Placed(document, part, source_ids.get(document.id, document.id))


def recognise(documents: Sequence[Document], placed: Sequence[Placed]) -> dict[str, Placed]:
    """By source id, which earlier document each one is. The text counts first, since rows may be numbered anew."""
    known: dict[str, Placed] = {}

    def match(key_of: Callable[[str, str], Hashable]) -> None:
        taken = {one.document.id for one in known.values()}
        waiting: dict[Hashable, list[Placed]] = defaultdict(list)
        for one in reversed(placed):
            waiting[key_of(one.source_id, one.document.text)].append(one)
        for document in documents:
            candidates = [] if document.id in known else waiting.get(key_of(document.id, document.text), [])
            while candidates and candidates[-1].document.id in taken:
                candidates.pop()
            if candidates:
                known[document.id] = candidates[-1]
                taken.add(candidates[-1].document.id)

    match(lambda source_id, text: (source_id, text))
    match(lambda source_id, text: text)
    if len(known) < len(documents):
        cluster_of = _clusters_of_the_rest(documents, placed, known)
        match(lambda source_id, text: (source_id, cluster_of.get(text, text)))
        match(lambda source_id, text: cluster_of.get(text, text))
        renumbered = sum(one.source_id != source_id for source_id, one in known.items())
        if renumbered <= RENUMBERED * len(known):
            match(lambda source_id, text: source_id)
    return known


def _clusters_of_the_rest(
    documents: Sequence[Document], placed: Sequence[Placed], known: dict[str, Placed]
) -> dict[str, int]:
    taken = {one.document.id for one in known.values()}
    texts = [document.text for document in documents if document.id not in known]
    texts += [one.document.text for one in placed if one.document.id not in taken]
    return dict(zip(texts, clusters(texts), strict=True))


def own_files(task: Task) -> list[str]:
    """The files of the folder's current version. Any others there are the user's."""
    names = {DEFINITION, CARD, *written_files(task.folder)}
    names |= {f"splits/{part}.jsonl" for part in task.corpus.parts}
    return sorted(name for name in names if not name.startswith(f"{VERSIONS}/") and (task.folder / name).is_file())


def copy_files(folder: Path, names: Sequence[str], draft: Path) -> None:
    for name in names:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, draft / name)


def older_files(folder: Path) -> list[str]:
    return [f"{VERSIONS}/{name}" for name in file_names(folder / VERSIONS)]
