"""Another task on a corpus that has one: a view of the same parts, under the same ids."""

from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from evalkit.authoring.card import revised_card
from evalkit.authoring.defining import check_name, checked, choose_splits, define, find_part, gold_fields
from evalkit.authoring.earlier import copy_files, older_files, own_files, own_tasks, provenance_of
from evalkit.authoring.folder import write_folder
from evalkit.authoring.gold import metadata_headers, public_headers, with_gold_from, with_metadata
from evalkit.authoring.options import AddOptions, given
from evalkit.authoring.provenance import ROWS, SETTINGS, SOURCE_IDS, Provenance, stored_collection
from evalkit.authoring.soundness import check_releasable, check_roles, check_scorable
from evalkit.authoring.stages import used_parts
from evalkit.corpora.duplicates import clusters
from evalkit.corpora.layout import Layout
from evalkit.corpora.splits import Splits
from evalkit.corpora.store import load_part
from evalkit.corpora.user_files import Collection
from evalkit.errors import FileError, UsageError, some
from evalkit.files.outputs import check_folder, output_folder
from evalkit.files.source import PathLike
from evalkit.files.stored import write_stored
from evalkit.files.swap import locked
from evalkit.kinds.registry import kind_of
from evalkit.notices import notify
from evalkit.tasks.definition import UNLABELLED, Corpus, Task, TaskDefinition
from evalkit.tasks.document import Document
from evalkit.tasks.registry import read_tasks


def add_task(folder: PathLike, name: str, kind: str | None = None, **options: Unpack[AddOptions]) -> Task:
    """Add a task to a folder that `new_task` made. What is not given is as in the folder's first task."""
    folder = Path(folder)
    options = given(options, AddOptions)
    check_name(name)
    with locked(folder):
        first = own_tasks(folder)[0]
        check_folder(folder, "task")
        if name.casefold() in map(str.casefold, first.corpus.tasks):
            raise UsageError(f"{folder} has a task {name} already; give this one another name.")
        _add(first, name, kind or first.kind, options)
    return read_tasks(folder)[-1]


def _add(first: Task, name: str, kind: str, options: AddOptions) -> None:
    parts = {part: load_part(first, part) for part in first.corpus.parts}
    documents = [document for part in parts.values() for document in part]
    provenance = provenance_of(first)
    if year_column := options.get("year_column"):
        provenance = replace(provenance, layout=provenance.layout | {"year_column": year_column})
    collection = stored_collection(first.folder, provenance, Layout(**provenance.layout), documents)
    definition, labelled = _define(collection, first, name, kind, options)
    for line in [*collection.account.problems.lines(""), *collection.account.remarks]:
        notify(line)

    described = {header for document in documents for header in document.metadata or ()}
    headers = [header for header in metadata_headers(collection, labelled) if header in described]
    parts = {
        key: with_metadata(with_gold_from(part, labelled, name), collection, headers) for key, part in parts.items()
    }
    corpus = _corpus(first.corpus, documents, name, definition, options)
    columns = [*corpus.public_columns, *(options.get("public_columns") or ())]
    corpus = replace(corpus, public_columns=public_headers(columns, collection, headers))
    check_roles(corpus, first.corpus)

    task = Task(name, corpus.tasks[name], corpus, first.folder)
    check_scorable(task, parts, collection.name, 'choose other parts, or do without dev by --dev ""')
    texts = [document.text for document in documents]
    cluster_of = dict(zip(texts, clusters(texts), strict=True))
    parts = _without_repeats(parts, first, corpus, cluster_of)
    check_releasable(task.siblings(), parts, cluster_of)
    _write(first, task, parts, provenance)
    _tell_of_unused(task, parts)


def _define(
    collection: Collection, first: Task, name: str, kind: str, options: AddOptions
) -> tuple[TaskDefinition, list[Document]]:
    try:
        definition, labelled = define(collection, kind, first.definition.version, options, first)
    except (FileError, UsageError) as error:
        if (first.folder / ROWS).is_file():
            raise
        way_out = f"`evalkit task new {first.folder} --from FILE --version ...` reads them again"
        raise UsageError(f"{error}\nThis folder keeps its gold and no other column; {way_out}.") from None
    splits = choose_splits(first.corpus.parts, options, first.definition.splits)
    title = options.get("title") or name
    return replace(definition, title=title, splits=splits, number=None, same_genre=None), labelled


def _corpus(
    corpus: Corpus, documents: list[Document], name: str, definition: TaskDefinition, options: AddOptions
) -> Corpus:
    """A task that had the corpus's gold and questions to itself must now say that they are its own."""
    tasks = {}
    for key, other in corpus.tasks.items():
        gold = other.gold or gold_fields(documents)
        tasks[key] = replace(other, gold=gold, questions=other.questions or corpus.questions)
    public = [*corpus.public, *(find_part(part, corpus.parts) for part in options.get("public") or ())]
    corpus = replace(corpus, questions={}, public=tuple(dict.fromkeys(public)), tasks=tasks | {name: definition})
    return checked(corpus, Corpus)


def _without_repeats(parts: Splits, first: Task, corpus: Corpus, cluster_of: dict[str, int]) -> Splits:
    """A part that no task has used was never released, so it can still give up what it shares across the line."""
    used = [part for part in corpus.parts if any(part in task.splits.values() for task in corpus.tasks.values())]
    fixed = [part for part in used_parts(first.siblings()) if part != UNLABELLED]
    fresh = [part for part in used if part not in fixed and part != UNLABELLED]
    kept = dict(parts)
    for part in sorted(fresh, key=lambda part: not corpus.is_public(part)):
        across = [other for other in fixed if corpus.is_public(other) != corpus.is_public(part)]
        taken = {cluster_of[document.text] for other in across for document in kept[other]}
        kept[part] = [document for document in parts[part] if cluster_of[document.text] not in taken]
        if repeats := [document.id for document in parts[part] if cluster_of[document.text] in taken]:
            cause = "as they repeat a text of another part"
            notify(f"{len(repeats):,} documents of {part} are left out, {cause} ({some(repeats)}).")
        fixed.append(part)
    return kept


def _write(first: Task, task: Task, parts: Splits, provenance: Provenance) -> None:
    folder = first.folder
    with output_folder(folder, "task", editable=own_files(first)) as draft:
        unchanged = [name for name in (ROWS, SOURCE_IDS) if (folder / name).is_file()]
        copy_files(folder, [*older_files(folder), *unchanged], draft)
        write_stored(draft / SETTINGS, provenance)
        write_folder(draft, task.corpus, parts, revised_card(first, task.siblings(), parts))


def _tell_of_unused(task: Task, parts: Splits) -> None:
    authoring = kind_of(task).authoring()
    if count := sum(authoring.can_score(task, document) for document in parts.get(UNLABELLED, ())):
        notify(f"{count:,} documents in {UNLABELLED} have gold for {task.name}. A new --version gives them parts.")
