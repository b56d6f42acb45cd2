"""Why ids do not match: the split, the task or the spelling that they do match."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from evalkit.corpora.store import cached_part
from evalkit.errors import EvalkitError, quoted, some
from evalkit.kinds.items import AnyItems
from evalkit.kinds.registry import kind_of
from evalkit.tasks.definition import Task
from evalkit.tasks.submission import Prediction


def _bare(key: str) -> str:
    return key.replace("\\", "/").rpartition("/")[2]


def _stem(key: str) -> str:
    return _bare(key).casefold().removesuffix(".txt")


SPELLINGS: dict[str, Callable[[str], str]] = {
    "have a folder in front": _bare,
    "lack or add .txt": lambda key: key.removesuffix(".txt"),
    "differ in letter case": str.casefold,
    "have lost or gained leading zeros": lambda key: key.lstrip("0"),
    "differ in their folder and extension": _stem,
    "lack or misname the :attribute": lambda key: key.rpartition(":")[0] or key,
}


def explain_unknown(strangers: list[Prediction], items: AnyItems, is_whole_run: bool) -> str | None:
    """One cause for all the ids that the items lack, if there is one."""
    keys = [prediction.id for prediction in strangers]
    lead = f"{len(keys):,} {'id is' if len(keys) == 1 else 'ids are'} not in {items.name} ({items.split})"
    for cause, respell in SPELLINGS.items():
        right = {respell(key): key for key in reversed(items.ids)}
        if all(respell(key) in right for key in keys):
            return f"{lead}, but {cause}: {quoted(keys[0])} is not written like {quoted(right[respell(keys[0])])}"
    if items.task:
        for task, split in splits_with(keys, _nearest_first(items.task)):
            fix = f"--split {split}" if task.name == items.name else f"--task {task.name}"
            return f"{lead}, but in the {split} split of {task.name}; give {fix}, or send the run for this one"
    if len(keys) > 1 and is_whole_run:
        return f"{lead}: the run has {some(keys)}, where the gold has {some(items.ids)}; check the task and the split"
    return None


def _nearest_first(task: Task) -> list[Task]:
    """The task, then those on its corpus that take the same lines, then the others."""
    schema = kind_of(task).schema(task)
    alike = [other for other in task.siblings() if kind_of(other).schema(other) == schema]
    return list({one.name: one for one in [task, *alike, *task.siblings()]}.values())


def splits_with(keys: list[str], tasks: Iterable[Task]) -> Iterator[tuple[Task, str]]:
    """The splits on this machine that have all these ids. Nothing is downloaded for a hint."""
    for task in tasks:
        for split, part in task.definition.splits.items():
            with suppress(EvalkitError):
                wanted = set(map(kind_of(task).document_id, keys))
                if wanted <= {document.id for document in cached_part(task, part) or ()}:
                    yield task, split
