"""What can be wrong with a task: leaks, duplicates, spans that do not match, and labels that train lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evalkit.corpora.duplicates import clusters
from evalkit.corpora.labelling import is_in_place
from evalkit.corpora.splits import Splits
from evalkit.corpora.store import load_part, parse_part, part_path
from evalkit.errors import DataError, FileError, some
from evalkit.files.source import PathLike, read_source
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
    yield from _dates(task, splits) if task.scale else _answers(task, splits)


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


def _dates(task: Task, splits: Splits) -> Iterator[tuple[bool, str]]:
    scale = task.dating_scale
    taught = {
        document.years
        for name, documents in splits.items()
        if name.startswith("train")
        for document in documents
        if document.years
    }
    for name, documents in splits.items():
        if name.startswith("train") or not any(document.has_gold for document in documents):
            continue
        codes = {document.id: scale.code_of_years(document.years) if document.years else None for document in documents}
        if unfit := [key for key, code in codes.items() if code is None]:
            yield True, f"{len(unfit):,} documents of {name} have dates that fit no one label ({some(unfit)})"
        used = sorted({code for code in codes.values() if code is not None})
        if absent := [
            scale.label(code)
            for code in used
            if not any(a <= scale.span(code)[1] and scale.span(code)[0] <= b for a, b in taught)
        ]:
            yield False, f"{len(absent):,} classes of {name} are absent from train ({some(absent)})"


def _answers(task: Task, splits: Splits) -> Iterator[tuple[bool, str]]:
    answered = set()
    for name, documents in splits.items():
        answers = [(d, attribute, spans) for d in documents for attribute, spans in (d.answers or {}).items()]
        answered |= {attribute for _, attribute, spans in answers if spans and name == "train"}
        if wrong := [
            f"{d.id}:{a}"
            for d, a, spans in answers
            if not all(is_in_place(s, d.text) or (s.start is None and s.text in d.text) for s in spans)
        ]:
            yield True, f"{len(wrong):,} spans of {name} do not match their text ({some(wrong)})"
        if strange := sorted({attribute for _, attribute, _ in answers} - set(task.questions)):
            yield True, f"{name} has answers to attributes that the task does not ask ({some(strange)})"
    if absent := [attribute for attribute in task.questions if attribute not in answered and "train" in splits]:
        yield False, f"{len(absent):,} attributes are absent from train ({some(absent)})"
