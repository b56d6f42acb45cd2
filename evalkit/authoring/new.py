"""From a corpus to a task, and from a corrected corpus to a new version of all its tasks."""

import gc
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import Unpack, cast

from msgspec.structs import replace

from evalkit.authoring.card import UNSTATED, new_card, revised_card
from evalkit.authoring.cutting import Identified, cut_corpus, identify
from evalkit.authoring.defining import check_name, checked, choose_splits, define, find_part, is_name, not_a_name
from evalkit.authoring.earlier import Earlier, copy_files, older_files, own_files, read_earlier
from evalkit.authoring.folder import write_folder
from evalkit.authoring.gold import metadata_headers, public_headers, with_gold_from, with_metadata
from evalkit.authoring.options import NewOptions, TaskOptions, given
from evalkit.authoring.provenance import Provenance, write_source
from evalkit.authoring.soundness import check_releasable, check_roles, check_scorable
from evalkit.corpora.account import Account
from evalkit.corpora.layout import Layout, LayoutOptions
from evalkit.corpora.splits import SHARES, Splits
from evalkit.corpora.user_files import Collection, DocumentsLike, read_collection
from evalkit.errors import UsageError
from evalkit.files.outputs import check_folder, output_folder
from evalkit.files.source import PathLike
from evalkit.files.stored import format_of
from evalkit.files.swap import locked
from evalkit.tasks.definition import UNLABELLED, Corpus, Part, Task, TaskDefinition
from evalkit.tasks.document import Document
from evalkit.tasks.registry import VERSIONS, read_tasks

Definitions = dict[str, TaskDefinition]


def new_task(folder: PathLike, kind: str | None, source: DocumentsLike, **options: Unpack[NewOptions]) -> Task:
    """Write a corpus and its first task, which is named after the folder.

    A folder that has tasks takes a new `version` of them all, and keeps the old one. The new one inherits whatever is
    not given, `kind` too, and each document keeps its id and its part.
    """
    folder = Path(folder)
    options = given(options, NewOptions)
    version = options.get("version") or "1"
    if not is_name(version):
        raise UsageError(f"{not_a_name(version, 'version')}.")
    with ExitStack() as stack:
        if folder.is_dir():
            stack.enter_context(locked(folder))
        if gc.isenabled():  # a large corpus is millions of small objects, and none of them is garbage
            gc.disable()
            stack.callback(gc.enable)
        check_folder(folder, "task")
        _make(folder, kind, source, options, read_earlier(folder, version))
    return read_tasks(folder)[0]


def _make(folder: Path, kind: str | None, source: DocumentsLike, options: NewOptions, earlier: Earlier | None) -> None:
    provenance = _provenance(options, earlier)
    layout = Layout(**provenance.layout, labels=options.get("labels"))
    name, kind = _first_task(folder, kind, earlier)
    collection = read_collection(source, layout, find_labels=True)
    provenance = replace(provenance, roles=dict(collection.roles), questions=collection.questions)
    definitions, documents = _define_all(collection, name, kind, options, earlier)
    collection.report()

    headers = metadata_headers(collection, documents)
    documents = with_metadata(documents, collection, headers)
    identified = identify(documents, collection, provenance.keep_ids, earlier)
    if identified.marked and "shares" in options:
        raise UsageError(f"The column {collection.roles['split']} fixes the parts; leave out --shares, or rename it.")

    corpus = _corpus(definitions, _part_names(identified, provenance, earlier), options, earlier)
    columns = options.get("public_columns", corpus.public_columns) or ()
    corpus = replace(corpus, public_columns=public_headers(columns, collection, headers))
    check_roles(corpus, earlier.tasks[0].corpus if earlier else None)
    made = cut_corpus(identified, Task(name, corpus.tasks[name], corpus, folder), provenance, collection)

    tasks = _tasks(_fitted(corpus, made.parts), folder)
    for task in tasks:
        check_scorable(task, made.parts, collection.name, "add some, or choose other parts")
    if earlier or provenance.keep_ids or corpus.public_columns:
        check_releasable(tasks, made.parts, made.cluster_of)
    with output_folder(folder, "task", editable=own_files(earlier.tasks[0]) if earlier else ()) as draft:
        _write(draft, tasks, made.parts, bool(identified.marked), earlier)
        write_source(draft, provenance, collection, identified.ids)


def _provenance(options: NewOptions, earlier: Earlier | None) -> Provenance:
    inherited = earlier.provenance if earlier else Provenance()
    shares = options.get("shares")
    if shares is not None and (len(shares) != len(SHARES) or min(shares) < 0 or not shares[0] or not shares[-1]):
        raise UsageError("--shares takes three numbers, for train, dev and test, such as 60,10,30; only dev may be 0.")
    names = LayoutOptions.__annotations__.keys() - {"labels"}  # that table is an input, as the source is
    layout = inherited.layout | {name: str(value) for name, value in options.items() if name in names}
    return Provenance(
        layout={name: value for name, value in sorted(layout.items()) if value},
        shares=tuple(shares or inherited.shares),
        keep_ids=bool(options.get("keep_ids", inherited.keep_ids)),
    )


def _first_task(folder: Path, kind: str | None, earlier: Earlier | None) -> tuple[str, str]:
    """Its name and kind."""
    if earlier is None:
        if kind is None:
            raise UsageError("A new task needs its --kind: dating, qa, or one that a plug-in adds.")
        check_name(folder.resolve().name)
        return folder.resolve().name, kind
    first = earlier.tasks[0]
    if kind not in (None, first.kind):
        raise UsageError(f"{first.name} is of the kind {first.kind}; for one of another, use `evalkit task add`.")
    return first.name, first.kind


def _define_all(
    collection: Collection, name: str, kind: str, options: NewOptions, earlier: Earlier | None
) -> tuple[Definitions, list[Document]]:
    """The options are the first task's. Its siblings stay as they are, on the corrected gold."""
    version = options.get("version") or "1"
    first, *siblings = earlier.tasks if earlier else [None]
    definition, documents = define(collection, kind, version, cast(TaskOptions, options), first)
    title = options.get("title") or (first.definition.title if first else name)
    definitions = {name: replace(definition, title=title)}
    kinds = {kind}
    for task in filter(None, siblings):
        account = Account() if task.kind in kinds else collection.account  # each problem is told once
        defined = define(replace_fields(collection, account=account), task.kind, version, {}, task)
        documents = with_gold_from(documents, defined.documents, task.name)
        definitions[task.name] = defined.definition
        kinds.add(task.kind)
    return definitions, documents


def _part_names(identified: Identified, provenance: Provenance, earlier: Earlier | None) -> list[str]:
    """The parts that the corpus may come to have."""
    names = list(earlier.tasks[0].corpus.parts) if earlier else []
    if identified.marked:
        names += sorted({part for key, part in identified.marked.items() if key not in identified.settled})
    elif earlier is None:
        names += [split for split, share in zip(SHARES, provenance.shares, strict=True) if share]
    return list(dict.fromkeys([*names, UNLABELLED]))


def _corpus(definitions: Definitions, parts: list[str], options: NewOptions, earlier: Earlier | None) -> Corpus:
    """A new version keeps what the organiser wrote in the last one's definition."""
    tasks: Definitions = {}
    for name, definition in definitions.items():
        inherited: Mapping[str, str] = earlier.tasks[0].corpus.tasks[name].splits if earlier else {}
        chosen = {} if tasks else cast(TaskOptions, options)
        tasks[name] = replace(definition, splits=choose_splits(parts, chosen, inherited))
    title = next(iter(tasks.values())).title
    blank = Corpus(format=format_of(Corpus), title=title, licence=UNSTATED, parts={}, tasks={})
    corpus = earlier.tasks[0].corpus if earlier else blank
    public = [*corpus.public, *(find_part(part, parts) for part in options.get("public") or ())]
    corpus = replace(
        corpus,
        licence=options.get("licence") or corpus.licence,
        questions={},
        public=tuple(dict.fromkeys(public)),
        parts=dict.fromkeys(parts, Part()),
        tasks=tasks,
    )
    return checked(corpus, Corpus)


def _fitted(corpus: Corpus, parts: Splits) -> Corpus:
    """The definition without the parts that got no document."""
    tasks = {}
    for name, definition in corpus.tasks.items():
        splits = {split: part for split, part in definition.splits.items() if part in parts}
        tasks[name] = replace(definition, splits=splits)
    return replace(corpus, parts=dict.fromkeys(parts, Part()), tasks=tasks)


def _tasks(corpus: Corpus, folder: Path) -> list[Task]:
    return [Task(name, definition, corpus, folder) for name, definition in corpus.tasks.items()]


def _write(draft: Path, tasks: list[Task], parts: Splits, has_split_column: bool, earlier: Earlier | None) -> None:
    card = ""
    if earlier:
        before = earlier.tasks[0]
        copy_files(before.folder, older_files(before.folder), draft)
        copy_files(before.folder, own_files(before), draft / VERSIONS / before.definition.version)
        card = revised_card(before, tasks, parts)
    write_folder(draft, tasks[0].corpus, parts, card or new_card(tasks, parts, has_split_column))
