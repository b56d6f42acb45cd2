"""A board's public copies of the organisers' own tasks, and the gate that they and the site pass."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evalkit.authoring.gate import LeakError, find_leaks
from evalkit.authoring.release import MARKER, write_releases
from evalkit.authoring.stages import Stage
from evalkit.board.board import COPIES, Board
from evalkit.board.cache import Cache, digest
from evalkit.errors import FileError
from evalkit.files.outputs import MANIFEST, check_folder, output_folder, written_files
from evalkit.files.swap import file_names
from evalkit.notices import notify
from evalkit.tasks.definition import DEFINITION, Task
from evalkit.tasks.registry import current_folder, get_task, split_version


def write_copies(board: Board, tasks: Sequence[Task], stage: Stage, draft: Path) -> list[str]:
    """Write a release of each corpus into a draft of the board. Returns the board's files that these supersede."""
    own = [task for task in tasks if not task.is_built_in]
    for task in own:
        if board.holds(task.folder):
            raise FileError.at(task.folder, None, _why_not_inside(task))
    if own:
        _write_with_manifests(board, own, stage, draft)
    superseded = []
    for folder in {task.folder for task in board.copies.values()}:
        superseded += [f"{COPIES}/{folder.name}/{name}" for name in [*written_files(folder), MANIFEST]]
    return superseded


def _write_with_manifests(board: Board, tasks: list[Task], stage: Stage, draft: Path) -> None:
    releases = draft / "releases"
    write_releases(tasks, releases, stage)
    for release in sorted(releases.iterdir()):
        owner = f"release of {release.name}"
        check_folder(board.folder / COPIES / release.name, owner, names=file_names(release))
        with output_folder(draft / COPIES / release.name, owner) as copy:
            for path in list(release.iterdir()):
                path.rename(copy / path.name)
        release.rmdir()
    releases.rmdir()


def check_site(board: Board, tasks: Sequence[Task], cache: Path | None) -> None:
    """Refuse a site for tasks that give hidden gold away. A board of 0.1.0 has published them, and is only told."""
    own = [task for task in tasks if not task.is_built_in]
    passed = Cache(cache, bool)
    key = digest(board.stage, [_what_the_gate_reads(task) for task in own])
    if passed.get(key):
        return
    # A build's log may be public, so no value is quoted.
    leaks = [leak._replace(means=leak.means.partition(", such as ")[0]) for leak in find_leaks(own, board.stage)]
    if leaks and board.history:
        raise LeakError(leaks)
    for leak in leaks:
        notify(f"{leak}. The site does not show it, but a release or a board's copy of these tasks does.")
    if not leaks:
        passed.put(key, True)
        passed.drop_unused()


def _what_the_gate_reads(task: Task) -> list[object]:
    """A definition has the digests of its parts."""
    beside = sorted(current_folder(task).resolve().parent.glob(f"[!.]*/{DEFINITION}"))
    return [task.name, task.corpus, task.card, [path.read_bytes() for path in beside]]


def _why_not_inside(task: Task) -> str:
    if (task.folder / MARKER).is_file():
        return (
            f"this is only the board's copy of {task.name}; give its private folder with --tasks-dir or EVALKIT_TASKS"
        )
    return "the task's gold is inside the board, whose folder may be made public; move it out"


def copy_notices(board: Board) -> Iterator[str]:
    """Where the board lags behind its tasks."""
    follow = f"`evalkit leaderboard update {board.folder}`"
    held = {split_version(reference)[0] for reference in board.rules.tasks if "@" in reference}
    for name, task in board.tasks.items():
        version = task.definition.version
        current = get_task(name, board.places).definition.version
        copy = board.copies.get(name)
        if version != current and name not in held:
            lagging = "The board and its copy stay" if copy else "The board stays"
            yield f"{name} has a version {current}. {lagging} at {version} until {follow}."
        elif not task.is_built_in and board.history and name not in board.history.versions:
            yield f"{name} is new to the board: {follow} records its version, and puts a copy in {COPIES}/."
        elif copy and copy.definition.version != version:
            yield f"{name} is scored at version {version}, but the board's copy is older; {follow} renews it."
