"""A copy of a corpus's tasks for participants: all that they need at a stage of the campaign, and nothing more."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from evalkit.authoring.folder import write_folder
from evalkit.authoring.gate import check_public
from evalkit.authoring.stages import Stage, by_corpus, held_parts, public_parts, used_parts
from evalkit.corpora.splits import Splits
from evalkit.errors import FileError, UsageError
from evalkit.files.outputs import check_folder, output_folder
from evalkit.files.source import PathLike
from evalkit.files.write import write_file
from evalkit.tasks.definition import UNLABELLED, Corpus, Part, Task
from evalkit.tasks.registry import read_tasks

MARKER = "RELEASE.md"

_NOT_YET = "The test inputs are not released yet. Work with --split dev until the organisers release them."
_HOLDS = {
    "train": "the test inputs come later",
    "test": "test has no gold",
    "gold": "the campaign is over, and test has its gold",
}


def release_task(folder: PathLike, output: PathLike, *, stage: Stage = "test") -> Path:
    """Write the definition, card, schemas and splits of a folder's tasks to `output`.

    The stage `train` leaves out the test inputs, `test` has them without their gold, and `gold` has that too.
    """
    tasks = read_tasks(folder)
    output = Path(output)
    first = tasks[0]
    if not all(part.sha256 for part in first.corpus.parts.values()):
        raise UsageError(
            f"{first.name} is not made by `evalkit task new`; use `evalkit data export --no-gold` for its inputs."
        )
    if output.resolve() == first.folder.resolve():
        raise FileError.at(output, None, "this is the task itself, whose gold would be lost; name another folder")
    owner = f"release of {first.name}"
    check_folder(output, owner)
    with output_folder(output, owner) as draft:
        write_release(tasks, draft, stage)
    return output


def write_release(tasks: Sequence[Task], draft: Path, stage: Stage = "test", alongside: Iterable[Task] = ()) -> None:
    """Pass the gate, and write the release of these tasks of one corpus into an empty folder.

    The tasks `alongside` are published at the same stage, in releases of their own.
    """
    if len(by_corpus(tasks)) != 1:
        raise UsageError("A release is of the tasks of one folder, at one version.")
    check_public(dict.fromkeys([*tasks, *alongside]), stage)
    _write(tasks, draft, stage)


def write_releases(tasks: Iterable[Task], draft: Path, stage: Stage = "test") -> None:
    """Pass the gate with all the tasks, and write each corpus's release to a folder named after its first task."""
    tasks = list(tasks)
    check_public(tasks, stage)
    for shown in by_corpus(tasks):
        names = [name for name in shown[0].corpus.tasks if any(task.name == name for task in shown)]
        _write(shown, draft / names[0], stage)


def _write(tasks: Sequence[Task], draft: Path, stage: Stage) -> None:
    held = held_parts(tasks)
    parts = public_parts(tasks, held, stage)
    if stage == "gold":
        _check_has_gold(tasks[0], held)
    corpus = _public_corpus(tasks, stage)
    later = {}
    for part in used_parts(tasks):
        if part not in parts:
            later[part] = Part(len(held[part]), missing=_NOT_YET) if part in held else corpus.parts[part]
    write_folder(draft, corpus, parts, tasks[0].card, absent=later)
    write_file(draft / MARKER, _instructions(tasks, stage))


def _check_has_gold(task: Task, held: Splits) -> None:
    for part, documents in held.items():
        if part != UNLABELLED and not any(document.has_gold for document in documents):
            raise UsageError(f"{task.folder} has no gold for {part}; the gold stage needs the private folder.")


def _public_corpus(tasks: Sequence[Task], stage: Stage) -> Corpus:
    corpus = tasks[0].corpus
    names = {task.name for task in tasks}
    definitions = {name: definition for name, definition in corpus.tasks.items() if name in names}
    public = [part for part in used_parts(tasks) if stage == "gold" or part in corpus.public]
    return replace(corpus, reader=None, sources={}, public=tuple(public), tasks=definitions)


def _instructions(tasks: Sequence[Task], stage: Stage) -> str:
    name = tasks[0].name
    choice = f" --task {name}" if len(tasks) > 1 else ""
    commands = [] if stage == "train" else [f"evalkit validate run.jsonl{choice} --tasks-dir ."]
    if "dev" in tasks[0].definition.splits:
        commands.append(f"evalkit score dev-run.jsonl{choice} --split dev --tasks-dir .")
    commands.append(f"evalkit task show {name} --tasks-dir .")
    listing = "".join(f"    {command}\n" for command in commands)
    return (
        f"# Taking part in {', '.join(task.name for task in tasks)}\n\n"
        f"The splits are in `splits/`; {_HOLDS[stage]}. `{name}.schema.json` defines a line of a run. "
        f"In this folder:\n\n{listing}"
    )
