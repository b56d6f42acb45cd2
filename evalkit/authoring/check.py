"""What can be wrong with a task: leaks, duplicates, spans that do not match, and labels that train lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evalkit.corpora.duplicates import clusters
from evalkit.corpora.splits import Splits
from evalkit.corpora.store import load_part, parse_part, part_path
from evalkit.errors import DataError, FileError, some
from evalkit.files.source import PathLike, read_source
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import read_tasks


class Finding(NamedTuple):
    """An error makes scores wrong or misleading; a warning is for the organiser to weigh."""

    task: str
    is_error: bool
    message: str

    def __str__(self) -> str:
        return f"{self.task}: {'error' if self.is_error else 'warning'}: {self.message}"


def check_task(folder: PathLike) -> list[Finding]:
    """Every finding on the tasks in a folder."""
    return [Finding(task.name, *found) for task in read_tasks(folder) for found in _findings(task)]


def _findings(task: Task) -> Iterator[tuple[bool, str]]:
    splits: Splits = {}
    for part, split in {part: split for split, part in reversed(task.definition.splits.items())}.items():
        try:
            splits[split] = load_part(task, part)
        except DataError as error:
            yield bool(task.corpus.parts[part].sha256), f"{split}: {error}"
        except FileError as error:  # a changed file is still looked through
            yield True, str(error)
            splits[split] = parse_part(read_source(part_path(task, part)))
    splits = {
        name: splits[name]
        for name in task.definition.splits
        if name in splits and not (name.startswith("train-") and "train" in splits)
    }
    yield from _repeats(splits)
    yield from kind_of(task).authoring().flaws(task, splits)


def _repeats(splits: Splits) -> Iterator[tuple[bool, str]]:
    placed = [(name, document) for name, documents in splits.items() for document in documents]
    if twice := [key for key, count in Counter(document.id for _, document in placed).items() if count > 1]:
        yield True, f"{len(twice):,} ids stand twice ({some(twice)})"
    alike = clusters([document.text for _, document in placed])
    for what, keys in (("group", [document.group_key for _, document in placed]), ("text, or nearly,", alike)):
        first: dict[object, str] = {}
        leaks = defaultdict(list)
        for key, (name, document) in zip(keys, placed, strict=True):
            if first.setdefault(key, name) != name:
                leaks[first[key], name].append(document.id)
        for (earlier, name), ids in leaks.items():
            yield True, f"leak: {len(ids):,} documents of {name} have the {what} of one in {earlier} ({some(ids)})"
    for name, documents in splits.items():
        originals: dict[str, str] = {}
        if copies := [
            document.id for document in documents if originals.setdefault(document.text, document.id) != document.id
        ]:
            yield False, f"{len(copies):,} documents of {name} are duplicates of another there ({some(copies)})"
