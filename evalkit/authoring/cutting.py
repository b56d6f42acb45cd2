"""From labelled documents to parts: their ids, the sources that they share, the cut, and what to say of it."""

from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from evalkit.authoring.earlier import Earlier, Placed, recognise
from evalkit.authoring.ids import opaque_ids
from evalkit.authoring.parts import Cut, Plan, cut, marked_parts
from evalkit.authoring.provenance import Provenance
from evalkit.corpora.splits import SHARES
from evalkit.corpora.user_files import Collection
from evalkit.errors import Fault, FileError, quoted, some
from evalkit.files.cells import key_of
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.tasks.definition import UNLABELLED, Task
from evalkit.tasks.document import Document

FEWEST_SOURCES = 12
FAR_OFF = 0.1  # of the corpus, by which a part may miss its share without a word
SOURCE_COLUMNS = ("author", "writer", "source", "book", "volume", "work", "novel", "manuscript")


@dataclass(frozen=True)
class Identified:
    """Documents under their public ids, which `ids` gives by source id. `settled` and `marked` are as in `Plan`."""

    documents: list[Document]
    ids: dict[str, str]
    settled: dict[str, str]
    marked: dict[str, str]
    placed: list[Placed]

    def source_ids(self, ids: list[str]) -> list[str]:
        """The organiser knows documents by these."""
        by_id = {key: source_id for source_id, key in self.ids.items()}
        return [by_id[key] for key in ids]


def identify(documents: list[Document], collection: Collection, keep_ids: bool, earlier: Earlier | None) -> Identified:
    placed = earlier.placed if earlier else []
    known = recognise(documents, placed) if earlier else {}
    if keep_ids:
        ids = {document.id: document.id for document in documents}
    else:
        inherits = earlier is not None and not earlier.provenance.keep_ids
        kept = {key: one.document.id for key, one in known.items() if inherits and one.document.id != one.source_id}
        ids = opaque_ids(documents, kept, placed if inherits else [])
    settled = {key: one.part for key, one in known.items() if one.part != UNLABELLED}
    needing = {document.id for document in documents if document.has_gold and document.id not in settled}
    marked = marked_parts(collection, needing) if "split" in collection.roles else {}
    if moved := [key for key, part in settled.items() if marked.get(key, part) != part]:
        notify(f"{len(moved):,} documents stay in the parts that they had, whatever their split says ({some(moved)}).")
    renamed = {one.document.id: ids[key] for key, one in known.items()}
    identified = []
    for document in documents:
        group = document.group
        if "group" not in collection.roles and document.id in known and (former := known[document.id].document.group):
            group = renamed.get(former, former)
        identified.append(replace(document, id=ids[document.id], group=group))
    return Identified(identified, ids, _by_id(settled, ids), _by_id(marked, ids), placed)


def _by_id(parts: dict[str, str], ids: dict[str, str]) -> dict[str, str]:
    return {ids[source_id]: part for source_id, part in parts.items() if source_id in ids}


def cut_corpus(identified: Identified, first: Task, provenance: Provenance, collection: Collection) -> Cut:
    """The shares are those of the first task's splits, and count the documents that it can score."""
    documents = identified.documents
    if not identified.marked and not identified.placed and not any(document.group for document in documents):
        documents = _with_sources(documents, first, collection)
    plan = _plan(identified, first, provenance)
    made = cut(documents, plan)
    _refuse_clashes(made, identified, collection)
    for task in first.siblings():
        for split, part in task.definition.splits.items():
            if part not in made.parts and split != UNLABELLED:
                cause = f"there are too few distinct documents or groups with gold to fill {split}"
                raise FileError.at(collection.name, None, f"{cause}; add some, or change --shares")
    _tell(made, plan, identified)
    return made


def _plan(identified: Identified, first: Task, provenance: Provenance) -> Plan:
    splits = first.definition.splits
    shares = dict(zip(SHARES, provenance.shares, strict=True))
    public = [part for part in [*splits.values(), *first.corpus.parts] if first.corpus.is_public(part)]
    texts = {document.text for document in identified.documents} if identified.placed else set()
    gone = [one for one in identified.placed if one.part in public and one.document.text not in texts]
    authoring = kind_of(first).authoring()
    return Plan(
        shares={splits[split]: share for split, share in shares.items() if share and split in splits},
        public=list(dict.fromkeys(public)),
        can_score=lambda document: authoring.can_score(first, document),
        settled=identified.settled,
        marked=identified.marked,
        former=[(one.document.text, one.part) for one in gone],
    )


def _with_sources(documents: list[Document], first: Task, collection: Collection) -> list[Document]:
    """Texts of one source on both sides of a split flatter a model. Nobody has named the sources, so find or ask."""
    grouped = kind_of(first).authoring().sources(documents)
    sources = Counter(document.group for document in grouped if document.group)
    likely = [header for header in collection.headers if _may_name_sources(header, collection)]
    advice = f"--group-column {quoted(likely[0])}" if likely else "--group-column, naming the author or the volume"
    seem = f"{sources.total():,} texts seem to come from {len(sources):,} sources"
    if len(sources) >= FEWEST_SOURCES:
        notify(f"{seem}, which are kept whole. If you know the real ones, give {advice}.")
        return grouped
    if sources:
        notify(f"{seem}, too few to keep whole, so the test score will flatter. Add sources, or give {advice}.")
    elif likely:
        notify(f"Texts with one {quoted(likely[0])} lie in train and in test. To score on unseen ones, give {advice}.")
    return documents


def _may_name_sources(header: str, collection: Collection) -> bool:
    if key_of(header) not in SOURCE_COLUMNS or header in collection.label_columns:
        return False
    values = [value for entry in collection.entries if (value := entry.columns.get(header))]
    return len(SHARES) <= len(set(values)) < len(values)


def _refuse_clashes(made: Cut, identified: Identified, collection: Collection) -> None:
    if not made.clashes:
        return
    hidden = identified.source_ids([key for key, _ in made.clashes])
    shown = iter(identified.source_ids([key for _, key in made.clashes if key]))
    faults = []
    for source_id, (_, public) in zip(hidden, made.clashes, strict=True):
        other = quoted(next(shown)) if public else "a document of an earlier version"
        cause = f"the hidden {quoted(source_id)} now has the text of {other}, or nearly, whose gold is public"
        faults.append(Fault(collection.name, None, f"leak: {cause}; mend its text, or remove its row"))
    raise FileError(faults)


def _tell(made: Cut, plan: Plan, identified: Identified) -> None:
    if made.repeats:
        repeats = identified.source_ids(made.repeats)
        notify(f"{len(repeats):,} documents are left out, as they repeat a text of another part ({some(repeats)}).")
    if UNLABELLED in made.parts:
        notify(f"{len(made.parts[UNLABELLED]):,} documents have no gold, and are kept in the split {UNLABELLED}.")
    if identified.placed:
        for part, documents in made.parts.items():
            added = [document.id for document in documents if document.id not in plan.settled]
            if added and part != UNLABELLED:
                notify(f"{len(added):,} documents are new in {part} ({some(identified.source_ids(added))}).")
    elif not identified.marked:
        _tell_of_shares(made, plan)


def _tell_of_shares(made: Cut, plan: Plan) -> None:
    sizes = {part: len(made.parts[part]) for part in plan.shares}
    total = sum(sizes.values())
    asked = sum(plan.shares.values())
    if all(abs(sizes[part] - total * plan.shares[part] / asked) <= FAR_OFF * total for part in sizes):
        return
    largest = max(Counter(d.group_key for part in sizes for d in made.parts[part]).values())
    if largest > 1:
        notify(f"The splits are far from their shares, since groups stay whole, and one has {largest:,} documents.")
