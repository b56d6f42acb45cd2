"""The one check on all that leaves a private folder: no hidden text may be public with what gives its gold away."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import msgspec

from evalkit.authoring.giveaways import OPAQUE, by_columns, by_gold
from evalkit.authoring.stages import Stage, all_parts, by_corpus, public_parts
from evalkit.corpora.duplicates import clusters
from evalkit.corpora.splits import Splits
from evalkit.corpora.store import read_part
from evalkit.corpora.views import with_gold_of
from evalkit.errors import EvalkitError, some
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.tasks.definition import DEFINITION, UNLABELLED, Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import current_folder, read_tasks

QUOTATION = 60  # so many characters of a hidden text in a card are a quotation of it
SHOWN_COPIES = 20  # of one text, which stand for all

WAY_OUT = (
    "Make tasks that share texts in one folder, with `evalkit task add`: they then hide the same documents. "
    "Use --opaque-ids, and no --public-column that tells the gold. If the gold is no secret any more, list its "
    f"part under `public` in its {DEFINITION}, or move that task's folder elsewhere."
)


class Leak(NamedTuple):
    """Hidden documents of `task`, by their ids, whose gold `source` would give away by `means`."""

    task: str
    split: str
    documents: list[str]
    source: str
    means: str

    def __str__(self) -> str:
        hidden = f"{len(self.documents):,} documents of {self.task}'s {self.split} ({some(self.documents)})"
        return f"leak: {self.source} gives away the gold of {hidden}, by {self.means}"


class LeakError(EvalkitError):
    """Hidden gold would become public."""

    SHOWN = 6

    def __init__(self, leaks: Sequence[Leak]) -> None:
        super().__init__(leaks)
        self.leaks = list(leaks)

    def __str__(self) -> str:
        lines = [str(leak) for leak in self.leaks[: self.SHOWN]]
        if len(self.leaks) > self.SHOWN:
            lines.append(f"... and {len(self.leaks) - self.SHOWN:,} more")
        return "\n".join([*lines, f"Nothing was written. {WAY_OUT}"])


@dataclass(eq=False)
class Side:
    """One corpus as the gate sees it: the parts that it holds, what is public of them, and whose gold is to be kept."""

    held: Splits
    shown: Sequence[Task]
    public: Splits
    guarded: Sequence[Task]
    is_published: bool = True


def check_public(tasks: Iterable[Task], stage: Stage = "test") -> None:
    """Raise `LeakError` if these tasks may not be published together at this stage."""
    if leaks := find_leaks(tasks, stage):
        raise LeakError(leaks)


def find_leaks(tasks: Iterable[Task], stage: Stage = "test", cluster_of: dict[str, int] | None = None) -> list[Leak]:
    """What publishing the tasks would give away: of their own gold, their siblings', and that of the folders beside.

    The stage `train` is judged as `test`, which must follow it: a leak is better found before anything is out.
    """
    stage = "test" if stage == "train" else stage
    corpora = by_corpus(task for task in tasks if not task.is_built_in)
    published = [side_of(shown, all_parts(shown[0]), stage) for shown in corpora]
    own = [task for shown in corpora for task in shown]
    beside = _beside(own) + _newer(own)
    leaks = [leak for side in published for leak in own_leaks(side, cluster_of)]
    pairs = [*combinations(published, 2), *product(published, beside)]
    together = _clustered(*published, *beside) if pairs else {}
    for first, second in pairs:
        leaks += _leaks(first, second, together)
        leaks += _leaks(second, first, together)
    return leaks


def side_of(shown: Sequence[Task], held: Splits, stage: Stage) -> Side:
    opened = {task.name for task in shown if stage == "gold"}
    guarded = [task for task in shown[0].siblings() if task.name not in opened]
    return Side(held, shown, public_parts(shown, held, stage), guarded)


def own_leaks(side: Side, cluster_of: dict[str, int] | None = None) -> list[Leak]:
    """The leaks within one corpus. `cluster_of` numbers its texts, where the caller has compared them already."""
    if not side.guarded:
        return []
    return [*_leaks(side, side, cluster_of or _clustered(side)), *_quotations(side)]


def _beside(tasks: Sequence[Task]) -> list[Side]:
    """The corpora in the folders next to the tasks' own. They may be public already, so their labels count as that."""
    names = {sibling.name for task in tasks for sibling in task.siblings()}
    places = dict.fromkeys(current_folder(task).resolve().parent for task in tasks)
    sides = []
    for path in [path for place in places for path in sorted(place.glob(f"[!.]*/{DEFINITION}"))]:
        try:
            others = read_tasks(path.parent)
            if others and names.isdisjoint(task.name for task in others):  # else it is a release or a copy of ours
                sides.append(_unpublished(others, others))
        except EvalkitError as error:
            notify(f"{path.parent} cannot be read, so its texts are not compared: {error}")
    return sides


def _newer(tasks: Sequence[Task]) -> list[Side]:
    """The current versions of those that are published at an older one, for the tasks that have joined them since."""
    names = {task.name for task in tasks}
    sides = []
    for folder in dict.fromkeys(current_folder(task) for task in tasks if current_folder(task) != task.folder):
        current = read_tasks(folder)
        if guarded := [task for task in current if task.name not in names]:
            sides.append(_unpublished(current, guarded))
    return sides


def _unpublished(tasks: Sequence[Task], guarded: Sequence[Task]) -> Side:
    for task in guarded:
        kind_of(task)  # a plug-in may be missing
    first = tasks[0]
    pinned = [name for name, part in first.corpus.parts.items() if part.sha256 and not first.corpus.reader]
    held = {name: read_part(first, name) for name in pinned}
    return Side(held, tasks, public_parts(tasks, held, "train"), guarded, is_published=False)


def _clustered(*sides: Side) -> dict[str, int]:
    texts = [document.text for side in sides for documents in side.held.values() for document in documents]
    return dict(zip(texts, clusters(texts), strict=True))


def _secrets(side: Side) -> Iterator[tuple[Task, str, list[Document]]]:
    """Each task's hidden splits, with the documents that have its gold."""
    for task in side.guarded:
        for split, part in task.definition.splits.items():
            if split != UNLABELLED and not task.corpus.is_public(part):
                documents = with_gold_of([task], side.held.get(part, []))
                yield task, split, [document for document in documents if document.has_gold]


def _leaks(owner: Side, teller: Side, cluster_of: dict[str, int]) -> Iterator[Leak]:
    """What the public documents of `teller` give away of the hidden ones of `owner`."""
    public = [document for documents in teller.public.values() for document in documents]
    labelled = [document for document in public if document.has_gold]
    copies: dict[int, list[Document]] = defaultdict(list)
    for document in [*labelled, *(document for document in public if not document.has_gold)]:
        if len(own := copies[cluster_of[document.text]]) < SHOWN_COPIES:
            own.append(document)
    for task, split, documents in _secrets(owner):
        pairs = [(hidden, copy) for hidden in documents for copy in copies[cluster_of[hidden.text]]]
        found = by_gold(task, pairs)
        if teller.is_published:  # a neighbour's ids and columns meet the gate when it is published itself
            found |= by_columns(task, pairs, labelled)
        for means, ids in found.items():
            yield Leak(task.name, split, list(dict.fromkeys(ids)), teller.shown[0].name, means)


def _quotations(side: Side) -> Iterator[Leak]:
    """A card's example comes with its answer, and a definition has no cause to hold a text or an id."""
    first = side.shown[0]
    prose = " ".join(f"{first.card} {msgspec.json.encode(first.corpus).decode()}".split())
    texts = {document.id: _one_line(document.text) for part in side.held.values() for document in part}
    openings = Counter(text[:QUOTATION] for text in set(texts.values()))

    def is_quoted(document: Document) -> bool:
        """An opening that several texts have is a formula."""
        text = texts[document.id]
        if len(text) >= QUOTATION and (text[:QUOTATION] if openings[text[:QUOTATION]] == 1 else text) in prose:
            return True
        return bool(OPAQUE.fullmatch(document.id)) and document.id in prose

    for task, split, documents in _secrets(side):
        if ids := [document.id for document in documents if is_quoted(document)]:
            yield Leak(task.name, split, ids, first.name, "quoting them in its card or definition")


def _one_line(text: str) -> str:
    return " ".join(text[: 5 * QUOTATION].split())
