"""What must hold of a private folder before it is written."""

from evalkit.authoring.gate import LeakError, own_leaks, side_of
from evalkit.authoring.giveaways import IDS
from evalkit.corpora.splits import Splits
from evalkit.errors import FileError, UsageError
from evalkit.kinds.registry import check_ranks, kind_of, task_metrics
from evalkit.notices import notify
from evalkit.tasks.definition import TEACHING, UNLABELLED, Corpus, Task


def check_scorable(task: Task, parts: Splits, source: str, way_out: str) -> None:
    """Each split has gold for the task, and its metric can rank."""
    check_ranks(task.definition.primary, task_metrics(task))
    authoring = kind_of(task).authoring()
    splits = {split: parts[part] for split, part in task.definition.splits.items() if split != UNLABELLED}
    authoring.check_gold(task, [document for documents in splits.values() for document in documents], source)
    for split, documents in splits.items():
        if split.startswith("train") and any(document.has_gold for document in documents):
            continue
        if not any(authoring.can_score(task, document) for document in documents):
            raise FileError.at(source, None, f"no document of {split} has gold that {task.name} can use; {way_out}")


def check_roles(corpus: Corpus, before: Corpus | None) -> None:
    """No part is public for one task and hidden for another, now or in what may have been released."""
    for name, task in corpus.tasks.items():
        for split, part in task.splits.items():
            was_public = before is not None and part in before.parts and before.is_public(part)
            if (was_public or split in TEACHING) and not corpus.is_public(part):
                raise UsageError(
                    f"The part {part} is the {split} of {name}, but it would be both released with its gold and held "
                    f"out: a leak. Choose another part or, if its gold is no secret, give --public {part}."
                )


def check_releasable(tasks: list[Task], parts: Splits, cluster_of: dict[str, int] | None = None) -> None:
    """Kept ids are the user's own affair until they are published; the gate then refuses those that tell."""
    leaks = own_leaks(side_of(tasks, parts, "test"), cluster_of)
    if others := [leak for leak in leaks if not leak.means.startswith(IDS)]:
        raise LeakError(others)
    if leaks:
        notify(f"{leaks[0]}. It can be scored, but not released until a new version is made with --opaque-ids.")
