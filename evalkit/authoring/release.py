"""A copy of a task for participants: all that they need, and no test gold."""

from pathlib import Path

from evalkit.authoring.folder import write_folder
from evalkit.corpora.store import load_part
from evalkit.errors import FileError, UsageError
from evalkit.files.source import PathLike
from evalkit.files.write import new_folder, write_file
from evalkit.tasks.document import without_gold
from evalkit.tasks.registry import read_tasks

MARKER = "RELEASE.md"


def release_task(folder: PathLike, output: PathLike) -> Path:
    """Write the definition, card, schema and splits to `output`. Test has ids and texts alone."""
    tasks, output = read_tasks(folder), Path(output)
    task = tasks[0]
    if task.corpus.reader or not all(part.sha256 for part in task.corpus.parts.values()):
        raise UsageError(
            f"{task.name} is not made by `evalkit task new`; use `evalkit data export --no-gold` for its inputs."
        )
    if output.resolve() == task.folder.resolve():
        raise FileError.at(output, None, "this is the task itself, whose gold would be lost; name another folder")
    hidden = {part for one in tasks for split, part in one.definition.splits.items() if split.startswith("test")}
    used = dict.fromkeys(part for one in tasks for part in one.definition.splits.values())
    parts = {part: without_gold(load_part(task, part)) if part in hidden else load_part(task, part) for part in used}
    with new_folder(output, MARKER) as draft:
        write_folder(draft, task.corpus, parts, task.card)
        write_file(
            draft / MARKER,
            f"# Taking part in {task.name}\n\nThe splits are in `splits/`; test has no gold. "
            f"`{task.name}.schema.json` defines a "
            "line of a run. In this folder:\n\n    evalkit validate run.jsonl --tasks-dir .\n"
            "    evalkit score dev-run.jsonl --split dev --tasks-dir .\n",
        )
    return output
