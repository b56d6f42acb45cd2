"""Exporting a board: pass the gate, make the bundle, rehearse it, and only then write it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, get_args

from evalkit.authoring.gate import check_public
from evalkit.board.board import Board, open_board
from evalkit.bundles import codabench, evalai
from evalkit.bundles.archive import unzip, zipped
from evalkit.bundles.rehearsal import Rehearsal
from evalkit.bundles.rounds import Round, rounds_of
from evalkit.errors import FileError, UsageError, unknown
from evalkit.files.outputs import check_output, owners_of, write_output
from evalkit.files.source import PathLike
from evalkit.files.write_table import check_suffix
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import TasksDir

Platform = Literal["codabench", "evalai"]

_PUBLIC_OWNERS = ("site", "board", "demo", "release of ")


class Bundle(NamedTuple):
    """A written bundle. `notices` says what is left for the organiser to know or to do."""

    path: Path
    rehearsals: list[Rehearsal]
    notices: list[str]


def export_board(
    board: PathLike,
    output: PathLike,
    *,
    to: Platform,
    tasks: Sequence[str] = (),
    docker_image: str | None = None,
    tasks_dir: TasksDir = None,
) -> list[Bundle]:
    """Write a bundle of the board's tasks, or of those named. It holds their gold.

    On Codabench each of several tasks gets a bundle, whose name has the task's added. `docker_image` names an image
    that has the kit's libraries, which the bundle then does not carry.
    """
    if to not in get_args(Platform):
        raise unknown("platform", to, get_args(Platform))
    if docker_image and to != "codabench":
        raise UsageError("--docker-image is for Codabench; EvalAI runs the scoring on its own workers.")
    opened = open_board(board, tasks_dir)
    plan = _plan(Path(output), _chosen(opened, tasks), to)
    for path in plan:
        _check_private(path, opened)
    check_public(opened.tasks.values(), opened.stage)
    now = datetime.now(UTC)
    made = []
    for path, its_tasks in plan.items():
        rounds = [one for task in its_tasks for one in rounds_of(opened, task, now)]
        made.append(_rehearsed(path, opened, rounds, to, docker_image))
    for bundle, content in made:
        write_output(bundle.path, content)
        bundle.path.chmod(0o600)
    return [bundle for bundle, _ in made]


def _chosen(board: Board, names: Sequence[str]) -> list[Task]:
    if not board.tasks:
        raise UsageError(f"{board.folder} lists no tasks; name them in its rules.")
    for name in names:
        if name not in board.tasks:
            raise unknown("task on the board", name, board.tasks)
    return [task for name, task in board.tasks.items() if name in names or not names]


def _plan(output: Path, tasks: list[Task], to: Platform) -> dict[Path, list[Task]]:
    check_suffix(output, [".zip"])
    if to == "evalai" or len(tasks) == 1:
        return {output: tasks}
    return {output.with_stem(f"{output.stem}-{task.name}"): [task] for task in tasks}


def _check_private(path: Path, board: Board) -> None:
    for folder in path.resolve().parents:
        is_public = any(owner.startswith(_PUBLIC_OWNERS) for owner in owners_of(folder))
        if is_public or folder == board.folder.resolve():
            cause = f"a bundle holds the gold, and {folder} is made to be public"
            raise FileError.at(path, None, f"{cause}; write it elsewhere, such as beside the private tasks")
    check_output(path)


def _rehearsed(
    path: Path, board: Board, rounds: list[Round], to: Platform, docker_image: str | None
) -> tuple[Bundle, bytes]:
    notices = _notices(board, rounds)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        if to == "codabench":
            content = zipped(codabench.bundle_files(board, rounds, docker_image))
            rehearsals = codabench.rehearse_bundle(unzip(content, scratch / "bundle"), rounds, scratch)
            notices += codabench.notices(rounds)
        else:
            content = zipped(evalai.bundle_files(board, rounds))
            rehearsals = evalai.rehearse_bundle(unzip(content, scratch / "bundle"), rounds, scratch)
            notices += evalai.notices(rounds)
    return Bundle(path, rehearsals, notices), content


def _notices(board: Board, rounds: list[Round]) -> list[str]:
    hidden = [one for one in rounds if one.is_gold_hidden]
    notices = []
    if hidden:
        notices.append("A bundle holds the hidden gold. Upload it to the platform only; never commit or publish it.")
    if hidden and board.stage == "train":
        notices.append("The board is at the stage `train`, so the public data has no test inputs yet.")
    if any(not one.phase.runs_per_team for one in hidden):
        notices.append("A phase on hidden gold has no limit on runs, so its gold can be probed; set `runs_per_team`.")
    return notices
