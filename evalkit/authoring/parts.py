"""Cutting a corpus into parts: by its `split` column or by shares, and never moving a document that has a part."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from collections.abc import Collection as Names
from dataclasses import dataclass, field

from msgspec.structs import replace

from evalkit.authoring.defining import is_name, not_a_name, part_name
from evalkit.corpora.duplicates import clusters
from evalkit.corpora.splits import Splits, neediest
from evalkit.corpora.user_files import Collection
from evalkit.errors import Fault, FileError, quoted, some
from evalkit.kinds.labels import field_text
from evalkit.tasks.definition import UNLABELLED
from evalkit.tasks.document import Document, hashed

MOST_PARTS = 50


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How to cut. `settled` and `marked` give parts by id: from an earlier version, and from the `split` column.

    `shares` has the parts that take the other documents, the training one first. `former` has, with their parts, the
    public texts that earlier versions had and this one lacks.
    """

    shares: Mapping[str, float]
    public: Names[str]
    can_score: Callable[[Document], bool]
    settled: Mapping[str, str] = field(default_factory=dict)
    marked: Mapping[str, str] = field(default_factory=dict)
    former: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Cut:
    """`repeats` are the ids that are left out. `clashes` are settled ones that repeat a public text, with its id."""

    parts: Splits
    repeats: list[str]
    clashes: list[tuple[str, str]]
    cluster_of: dict[str, int]


def marked_parts(collection: Collection, needing: Names[str]) -> dict[str, str]:
    """By source id, the parts that the `split` column names. The documents in `needing` must have one."""
    marked, faults = {}, []
    for entry in collection.entries:
        if name := part_name(field_text(entry, "split")):
            marked[entry.id] = name
        if name and not is_name(name):
            faults.append(Fault(entry.file, entry.line, not_a_name(name, "part")))
        elif not name and entry.id in needing:
            faults.append(Fault(entry.file, entry.line, "its split is empty; name its part, such as train or test"))
    if faults and marked:
        raise FileError(faults)
    if len(names := sorted(set(marked.values()))) > MOST_PARTS:
        cause = f"the column {quoted(collection.roles['split'])} would make {len(names):,} parts ({some(names)})"
        raise FileError.at(collection.name, None, f"{cause}; rename it, or choose another with --split-column")
    return marked


def cut(documents: Sequence[Document], plan: Plan) -> Cut:
    documents = sorted(documents, key=lambda document: hashed(document.id))
    cluster_of = _clustered(documents, plan)
    part_of = _deal(documents, cluster_of, plan)
    repeats: list[str] = []
    while found := _repeats(documents, part_of, cluster_of, plan):
        repeats += sorted(found)
        documents = [document for document in documents if document.id not in found]
        cluster_of = _clustered(documents, plan)  # what is a formula depends on the texts, and the gate sees these
    parts: Splits = {name: [] for name in plan.shares}
    leaders: dict[tuple[str, int], str] = {}
    for document in documents:
        part = part_of[document.id]
        key = document.group or leaders.setdefault((part, cluster_of[document.text]), document.id)
        parts.setdefault(part, []).append(document if key == document.group_key else replace(document, group=key))
    filled = {name: parts[name] for name in [*plan.shares, *sorted(parts)] if parts[name]}
    clashes = _clashes(documents, part_of, cluster_of, plan) if plan.settled else []
    return Cut(filled, repeats, clashes, cluster_of)


def _clustered(documents: Sequence[Document], plan: Plan) -> dict[str, int]:
    texts = [document.text for document in documents] + [text for text, _ in plan.former]
    return dict(zip(texts, clusters(texts), strict=True))


def _deal(documents: Sequence[Document], cluster_of: dict[str, int], plan: Plan) -> dict[str, str]:
    """Each group joins the part of its like or else, in hash order, the one that is furthest below its share."""
    part_of = {**plan.marked, **plan.settled}
    part_of_like: dict[str | int, str] = {cluster_of[text]: part for text, part in plan.former}
    sizes = Counter[str]()
    groups: dict[str, list[Document]] = defaultdict(list)
    leaders: dict[int, str] = {}
    for document in documents:
        cluster = cluster_of[document.text]
        if part := part_of.get(document.id):
            part_of_like.setdefault(cluster, part)
            part_of_like.setdefault(document.group_key, part)
            sizes[part] += plan.can_score(document)
        elif not document.has_gold:
            part_of[document.id] = UNLABELLED
        else:
            groups[document.group or leaders.setdefault(cluster, document.id)].append(document)
    for key in sorted(groups, key=hashed):
        members = groups[key]
        size = sum(map(plan.can_score, members))
        part = part_of_like.get(key) or (None if members[0].group else part_of_like.get(cluster_of[members[0].text]))
        if part in (None, UNLABELLED):
            part = neediest(sizes, plan.shares) if size else next(iter(plan.shares))
        sizes[part] += size
        for document in members:
            part_of[document.id] = part
    return part_of


def _repeats(
    documents: Sequence[Document], part_of: dict[str, str], cluster_of: dict[str, int], plan: Plan
) -> set[str]:
    """A text that is public in one part stands in no other. A settled part keeps it, or else the first public one."""
    sizes = Counter(cluster_of[document.text] for document in documents)
    sizes.update(cluster_of[text] for text, _ in plan.former)
    placed = [d for d in documents if sizes[cluster_of[d.text]] > 1 and part_of[d.id] != UNLABELLED]
    claims = [(cluster_of[text], part) for text, part in plan.former]
    claims += [(cluster_of[d.text], part_of[d.id]) for d in placed if d.id in plan.settled]
    for public in plan.public:
        claims += [(cluster_of[d.text], public) for d in placed if part_of[d.id] == public]
    owner = dict(reversed(claims))
    repeats = set()
    for document in placed:
        part = part_of[document.id]
        first = owner.get(cluster_of[document.text], part)
        if first != part and document.id not in plan.settled and (first in plan.public or part in plan.public):
            repeats.add(document.id)
    return repeats


def _clashes(
    documents: Sequence[Document], part_of: dict[str, str], cluster_of: dict[str, int], plan: Plan
) -> list[tuple[str, str]]:
    shown = {cluster_of[text]: "" for text, _ in plan.former}
    shown |= {cluster_of[d.text]: d.id for d in documents if part_of[d.id] in plan.public}
    hidden = [d for d in documents if part_of[d.id] not in plan.public and part_of[d.id] != UNLABELLED]
    return [(d.id, shown[cluster_of[d.text]]) for d in hidden if cluster_of[d.text] in shown]
