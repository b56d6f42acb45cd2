"""The one check on all that leaves a private folder: no hidden text may be public with what gives its gold away."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from evalkit.authoring.giveaways import follows, spelling_out
from evalkit.authoring.stages import Stage, all_parts, by_corpus, public_parts
from evalkit.corpora.duplicates import clusters
from evalkit.corpora.splits import Splits
from evalkit.corpora.views import with_gold_of
from evalkit.errors import EvalkitError, quoted, some
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.tasks.definition import DEFINITION, UNLABELLED, Task
from evalkit.tasks.document import Document
from evalkit.tasks.registry import current_folder, read_tasks

QUOTATION = 60  # so many characters of a hidden text in a card are a quotation of it
SHOWN_COPIES = 20
IDS = "its ids"

_OPAQUE = re.compile(r"d[0-9a-f]{15}")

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
        return "\n".join([*map(str, self.leaks[: self.SHOWN]), f"Nothing was written. {WAY_OUT}"])


@dataclass(eq=False)
class Side:
    """One corpus as the gate sees it: the parts that it holds, what is public of them, and whose gold is to be kept."""

    held: Splits
    shown: Sequence[Task]
    public: Splits
    guarded: Sequence[Task]
    is_published: bool = True


Pair = tuple[Document, Document]  # a hidden document, and a public one with its text or nearly


def check_public(tasks: Iterable[Task], stage: Stage = "test") -> None:
    """Raise `LeakError` if these tasks may not be published together at this stage."""
    if leaks := find_leaks(tasks, stage):
        raise LeakError(leaks)


def find_leaks(tasks: Iterable[Task], stage: Stage = "test", cluster_of: dict[str, int] | None = None) -> list[Leak]:
    """What publishing the tasks would give away: of their own gold, their siblings', and that of the folders beside."""
    corpora = by_corpus(task for task in tasks if not task.is_built_in)
    published = [side_of(shown, all_parts(shown[0]), stage) for shown in corpora]
    beside = _beside([task for shown in corpora for task in shown])
    leaks = []
    for number, side in enumerate(published):
        leaks += own_leaks(side, cluster_of)
        for other in [*published[number + 1 :], *beside]:
            leaks += _mutual_leaks(side, other)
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
                for task in others:
                    kind_of(task)
                sides.append(side_of(others, all_parts(others[0]), "test"))
                sides[-1].is_published = False
        except EvalkitError as error:
            notify(f"{path.parent} cannot be read, so its texts are not compared: {error}")
    return sides


def _mutual_leaks(first: Side, second: Side) -> list[Leak]:
    cluster_of = _clustered(first, second)
    return [*_leaks(first, second, cluster_of), *_leaks(second, first, cluster_of)]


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
    copies: dict[int, list[Document]] = defaultdict(list)
    for documents in teller.public.values():
        for document in documents:
            copies[cluster_of[document.text]].append(document)
    source = teller.shown[0].name
    for task, split, documents in _secrets(owner):
        pairs = [pair for hidden in documents for pair in _pairs(hidden, copies[cluster_of[hidden.text]])]
        found = dict(_by_gold(task, pairs))
        if teller.is_published:  # a neighbour's ids and columns meet the gate when it is published itself
            found |= _by_columns(task, pairs)
        for means, ids in found.items():
            yield Leak(task.name, split, list(dict.fromkeys(ids)), source, means)


def _pairs(hidden: Document, copies: list[Document]) -> list[Pair]:
    """A few copies stand for all, the labelled first, since a text may be there thousands of times."""
    if len(copies) > SHOWN_COPIES:
        copies.sort(key=lambda copy: not copy.has_gold)
        del copies[SHOWN_COPIES:]
    return [(hidden, copy) for copy in copies]


def _by_gold(task: Task, pairs: Sequence[Pair]) -> Iterator[tuple[str, list[str]]]:
    authoring = kind_of(task).authoring()
    labelled = [(hidden, public) for hidden, public in pairs if public.has_gold]
    if told := [hidden.id for hidden, public in labelled if authoring.tells(task, hidden, public)]:
        yield "its labels on the same texts, or nearly the same", told
        return
    fields = [(hidden, _gold_values(public)) for hidden, public in labelled]
    yield from _by_values(task, fields)
    dated = [(hidden, str(public.year)) for hidden, public in labelled if public.year is not None]
    answers = [" ".join(authoring.clues(task, hidden)) for hidden, _ in dated]
    if told_at := spelling_out(answers, [[year] for _, year in dated]):
        yield "its years, which are part of that gold", [dated[n][0].id for n in told_at]


def _by_columns(task: Task, pairs: Sequence[Pair]) -> Iterator[tuple[str, list[str]]]:
    yield from _by_values(task, [(hidden, _column_values(public)) for hidden, public in pairs])


def _gold_values(document: Document) -> dict[str, str]:
    values = {}
    for attribute, spans in (document.answers or {}).items():
        values[f"its answers to {quoted(attribute)}"] = " ".join(span.text for span in spans)
    if document.label is not None:
        values["its labels"] = document.label
    if document.years:
        values["its years"] = str(document.years[0])
    return values


def _column_values(document: Document) -> dict[str, str]:
    values = {f"its column {quoted(name)}": value for name, value in (document.metadata or {}).items()}
    if not _OPAQUE.fullmatch(document.id):
        values[IDS] = document.id
    if document.group and not _OPAQUE.fullmatch(document.group):
        values["its groups"] = document.group
    return values


def _by_values(task: Task, shown: Sequence[tuple[Document, dict[str, str]]]) -> Iterator[tuple[str, list[str]]]:
    """The fields whose values, each public with a hidden document's text, spell its gold or follow it."""
    authoring = kind_of(task).authoring()
    for field in dict.fromkeys(field for _, values in shown for field in values):
        documents = [hidden for hidden, values in shown if values.get(field)]
        cells = [values[field] for _, values in shown if values.get(field)]
        if spelt := spelling_out(cells, [authoring.clues(task, document) for document in documents]):
            yield f"{field}, such as {quoted(cells[spelt[0]])}", [documents[n].id for n in spelt]
            continue
        classed = {d.id: (cell, authoring.rough_gold(task, d)) for d, cell in zip(documents, cells, strict=True)}
        known = {key: (cell, rough) for key, (cell, rough) in classed.items() if rough is not None}
        if follows([cell for cell, _ in known.values()], [rough for _, rough in known.values()]):
            yield f"{field}, whose order or values follow that gold", list(known)


def _quotations(side: Side) -> Iterator[Leak]:
    """A card's example comes with its answer, and a definition has no cause to hold a text or an id."""
    first = side.shown[0]
    prose = " ".join(f"{first.card} {msgspec.json.encode(first.corpus).decode()}".split())
    for task, split, documents in _secrets(side):
        quoted_ids = []
        for document in documents:
            opening = " ".join(document.text[: 2 * QUOTATION].split())[:QUOTATION]
            is_named = _OPAQUE.fullmatch(document.id) and document.id in prose
            if is_named or (len(opening) == QUOTATION and opening in prose):
                quoted_ids.append(document.id)
        if quoted_ids:
            yield Leak(task.name, split, quoted_ids, first.name, "quoting them in its card or definition")
