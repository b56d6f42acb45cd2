"""Loading a split: from the task's folder, or from the cache, which is filled on first use. Every load is verified."""

from hashlib import sha256
from importlib import import_module
from pathlib import Path

import msgspec

from evalkit.corpora.views import seen_by
from evalkit.errors import DataError, FileError
from evalkit.files.source import Source, read_source
from evalkit.files.write import write_file
from evalkit.notices import notify
from evalkit.places import home
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, encode_documents
from evalkit.tasks.registry import TasksDir, current_folder, get_task, read_tasks

_DECODER = msgspec.json.Decoder(Document)


def load_split(task: str | Task, split: str = "test", *, tasks_dir: TasksDir = None) -> list[Document]:
    """A split's documents, with whatever gold this copy of the task has. Data is fetched on first use."""
    task = get_task(task, tasks_dir)
    return seen_by(task, load_part(task, task.part(split)))


def load_part(task: Task, part: str) -> list[Document]:
    documents = cached_part(task, part)
    if documents is not None:
        return documents
    from filelock import FileLock

    folder = part_path(task, part).parent
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock", is_singleton=True):  # whoever waits here finds the work done
        return cached_part(task, part) or _build(task, part)


def cached_part(task: Task, part: str) -> list[Document] | None:
    """The part if it is on disk and sound; None where a reader can still make it."""
    path = part_path(task, part)
    expected = task.corpus.parts[part]
    if not path.is_file():
        if task.corpus.reader:
            return None
        raise DataError(expected.missing or f"{path} is missing; get the whole folder of {task.name} again.")
    data = read_source(path).data.replace(b"\r\n", b"\n")  # git on Windows rewrites line ends
    digest = sha256(data).hexdigest()
    if expected.sha256 not in (None, digest):
        if task.corpus.reader:
            notify(f"{path} is damaged, and is made again.")
            return None
        if read_tasks(task.folder)[0].corpus.parts.get(part) != expected:
            raise DataError(f"{task.folder} has changed since this Task was read; get it again with `get_task`.")
        fix = "A released split never changes: restore it, or make a new version with `evalkit task new --version`"
        raise FileError.at(path, None, f"its digest is {digest}, but the task's is {expected.sha256}. {fix}")
    return parse_part(Source(str(path), data))


def read_part(task: Task, part: str) -> list[Document]:
    """The part's file as it is, even if someone has edited it. No score is ever made from this."""
    return parse_part(read_source(part_path(task, part)))


def parse_part(source: Source) -> list[Document]:
    try:
        return _DECODER.decode_lines(source.data)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise FileError.at(source.name, None, f"not a split ({error}); fetch or import it again") from None


def part_path(task: Task, part: str) -> Path:
    digest = task.corpus.parts[part].sha256
    cache = home() / current_folder(task).name  # versions share it, and the digest tells their files apart
    if not digest:
        return cache / f"{part}.jsonl"
    if task.corpus.reader:
        return cache / f"{part}-{digest[:12]}.jsonl"
    return task.folder / "splits" / f"{part}.jsonl"


def fetch_data(task: str | Task, *, tasks_dir: TasksDir = None) -> dict[str, int | DataError]:
    """Fetch every split of a task. Returns each one's size or, for one with no pinned digest, why it is absent."""
    task = get_task(task, tasks_dir)
    sizes: dict[str, int | DataError] = {}
    for split, part in task.definition.splits.items():
        try:
            sizes[split] = len(load_part(task, part))
        except DataError as error:
            if task.corpus.parts[part].sha256:
                raise
            sizes[split] = error
    if not any(isinstance(size, int) for size in sizes.values()):
        raise DataError("\n".join(dict.fromkeys(map(str, sizes.values()))))
    return sizes


def _build(task: Task, part: str) -> list[Document]:
    notify(f"Preparing {task.corpus.title} ({part}). Licence: {task.corpus.licence} {task.corpus.warning}".strip())
    try:
        reader = import_module(f"evalkit.corpora.readers.{task.corpus.reader}")
        parts: dict[str, list[Document]] = reader.read(task, part)
    except (DataError, FileError, LookupError, ValueError) as error:
        cause = error if isinstance(error, DataError) else f"The source is not {task.corpus.title} as pinned: {error}"
        raise DataError(f"{task.corpus.parts[part].missing or ''} {cause}".strip()) from None
    for name, documents in parts.items():
        data = encode_documents(documents)
        digest = sha256(data).hexdigest()
        expected = task.corpus.parts[name].sha256
        if expected not in (None, digest):
            raise DataError(
                f"{task.corpus.title} ({name}) is not the pinned data: expected the digest {expected}, got {digest}. "
                "It was not kept. Check EVALKIT_MIRROR, or try again."
            )
        write_file(part_path(task, name), data)
    return parts[part]
