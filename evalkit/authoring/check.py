"""What can be wrong with a task: leaks, duplicates, spans that do not match, and labels that train lacks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from evalkit.authoring.gate import find_leaks
from evalkit.corpora.duplicates import clusters
from evalkit.corpora.splits import Splits
from evalkit.corpora.store import load_part, read_part
from evalkit.corpora.views import seen_by
from evalkit.errors import DataError, FileError, some
from evalkit.files.source import PathLike
from evalkit.kinds.authoring import Flaw
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import UNLABELLED, Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import read_tasks


class Finding(NamedTuple):
    """An error makes scores wrong or misleading; a warning is for the organiser to weigh."""

    task: str
    is_error: bool
    message: str

    def __str__(self) -> str:
        return f"{self.task}: {'error' if self.is_error else 'warning'}: {self.message}"


def check_task(folder: PathLike) -> list[Finding]:
    """Every finding on the tasks in a folder, with all that the gate would refuse in their release."""
    tasks = read_tasks(folder)
    if not tasks:
        return []
    parts, troubles = _parts(tasks[0])
    texts = [document.text for documents in parts.values() for document in documents]
    cluster_of = dict(zip(texts, clusters(texts), strict=True))
    findings = []
    for task in tasks:
        splits = _splits(task, parts)
        flaws = [troubles[part] for part in dict.fromkeys(task.definition.splits.values()) if part in troubles]
        flaws += _repeats(splits, cluster_of)
        flaws += kind_of(task).authoring().flaws(task, splits)
        findings += [Finding(task.name, *flaw) for flaw in flaws]
    if not any(flaw.is_error for flaw in troubles.values()):
        for leak in find_leaks(tasks, cluster_of=cluster_of):
            findings.append(
                Finding(leak.task, True, f"{leak}. Tasks that share texts are made with `evalkit task add`")
            )
    return findings


def _parts(task: Task) -> tuple[Splits, dict[str, Flaw]]:
    """The parts that can be read, and what is wrong with the files of the others."""
    parts, troubles = {}, {}
    for name, part in task.corpus.parts.items():
        try:
            parts[name] = load_part(task, name)
        except DataError as error:
            troubles[name] = Flaw(bool(part.sha256), f"{name}: {error}")
        except FileError as error:  # a changed file is still looked through
            troubles[name] = Flaw(True, str(error))
            parts[name] = read_part(task, name)
    return parts, troubles


def _splits(task: Task, parts: Splits) -> Splits:
    """Each part once. A second training set, such as `train-periods`, has the texts of the first."""
    first_split: dict[str, str] = {}
    for split, part in task.definition.splits.items():
        if part in parts:
            first_split.setdefault(part, split)
    has_train = "train" in first_split.values()
    return {
        split: seen_by(task, parts[part])
        for part, split in first_split.items()
        if not (has_train and split.startswith("train-"))
    }


def _repeats(splits: Splits, cluster_of: dict[str, int]) -> Iterator[Flaw]:
    ids = Counter(document.id for documents in splits.values() for document in documents)
    if twice := [key for key, count in ids.items() if count > 1]:
        yield Flaw(True, f"{len(twice):,} ids stand twice ({some(twice)})")
    labelled = {name: documents for name, documents in splits.items() if name != UNLABELLED}
    yield from _shared(labelled, "group", lambda document: document.group_key)
    yield from _shared(labelled, "text, or nearly,", lambda document: cluster_of[document.text])
    for name, documents in labelled.items():
        originals: dict[str, str] = {}
        if copies := [d.id for d in documents if originals.setdefault(d.text, d.id) != d.id]:
            yield Flaw(False, f"{len(copies):,} documents of {name} are duplicates of another there ({some(copies)})")


def _shared(splits: Splits, what: str, key_of: Callable[[Document], Hashable]) -> Iterator[Flaw]:
    first: dict[Hashable, str] = {}
    for name, documents in splits.items():
        shared_with = defaultdict(list)
        for document in documents:
            if (earlier := first.setdefault(key_of(document), name)) != name:
                shared_with[earlier].append(document.id)
        for earlier, ids in shared_with.items():
            yield Flaw(
                True, f"leak: {len(ids):,} documents of {name} have the {what} of one in {earlier} ({some(ids)})"
            )
