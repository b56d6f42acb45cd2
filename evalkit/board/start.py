"""Starting a board, and giving one a key for sealed runs."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from evalkit.authoring.stages import Stage
from evalkit.board.board import Board, open_board
from evalkit.board.copies import write_copies
from evalkit.board.entries import RUNS
from evalkit.board.github import workflow_files
from evalkit.board.history import HISTORY, History
from evalkit.board.names import slug
from evalkit.board.rules import RULES, Rules
from evalkit.board.sealing import new_key
from evalkit.errors import FileError, UsageError
from evalkit.files.outputs import check_output
from evalkit.files.source import PathLike, read_source
from evalkit.files.stored import format_of, write_stored
from evalkit.files.swap import change_folder, file_names, locked, recover
from evalkit.files.write import write_file
from evalkit.notices import notify
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import TasksDir, current_folder, get_task, search_path


def init_board(
    board: PathLike,
    tasks: Sequence[str | Task],
    *,
    title: str | None = None,
    runs_per_team: int = 2,
    deadline: str | None = None,
    stage: Stage = "test",
    install: str = "",
    workflow: bool = False,
    seal: bool | None = None,
    tasks_dir: TasksDir = None,
) -> Rules:
    """Start a board. It gets a release of each of the organiser's own tasks, at `stage`, so that it can be public.

    With `seal`, runs are encrypted to a new key. That is the default with a workflow and a task of the organiser's own.
    """
    folder = Path(board)
    recover(folder)
    if (folder / RULES).exists():
        raise FileError.at(folder / RULES, None, "the board exists; edit this file to change its rules")
    chosen = {}
    references = {}
    for given in tasks:
        task = get_task(given, tasks_dir)
        chosen[task.name] = task
        references[task.name] = given if isinstance(given, str) else task.name
    try:
        rules = Rules(
            format_of(Rules), title or folder.resolve().name, list(references.values()), runs_per_team, deadline
        )
    except ValueError as error:
        raise UsageError(f"--deadline: {error}.") from None
    rules = replace(rules, install=install)
    if stage == "gold" and deadline:
        raise UsageError("A board with a deadline cannot start with its gold; release that later, with `update`.")
    history = History(
        format=format_of(History), versions={n: t.definition.version for n, t in chosen.items()}, stage=stage
    )
    opened = Board(folder, rules, history, search_path(tasks_dir))
    if seal is None:
        seal = workflow and not all(task.is_built_in for task in chosen.values())
    with change_folder(folder) as draft:
        write_copies(opened, list(chosen.values()), stage, draft)
        (draft / RUNS).mkdir()
        write_stored(draft / HISTORY, history)
        for name, content in workflow_files().items() if workflow else ():
            write_file(draft / name, content)
        for name in file_names(draft):
            check_output(folder / name)
        if seal:
            rules = replace(rules, public_key=_new_key(opened, list(chosen.values())))
        write_stored(draft / RULES, rules)
    return rules


def seal_board(board: PathLike, *, tasks_dir: TasksDir = None) -> Rules:
    """Give a board a key, to which `add` encrypts each run from now on. The private half is written beside the gold."""
    with locked(Path(board)):
        opened = open_board(board, tasks_dir)
        if opened.rules.public_key:
            raise UsageError("The board has a key already, and its runs could not be opened with another.")
        public = _new_key(opened, list(opened.tasks.values()))
        path = opened.folder / RULES
        write_file(path, f'public_key = "{public}"\n{read_source(path).text()}')  # the organisers' comments stay
    return replace(opened.rules, public_key=public)


def _new_key(board: Board, tasks: list[Task]) -> str:
    """In the private folder that holds the gold, or else in the first one."""
    golds = [current_folder(task).resolve() for task in tasks if not task.is_built_in]
    holding = [place for place in board.private if any(gold.is_relative_to(place.resolve()) for gold in golds)]
    places = [place for place in [*holding, *(gold.parent for gold in golds), *board.private] if not board.holds(place)]
    if not places:
        raise UsageError("The key of sealed runs needs a private folder outside the board: give one with --tasks-dir.")
    public = new_key(places[0], slug(board.folder.resolve().name))
    notify(f"The key that opens the runs is in {places[0]}. Keep a copy: without it no sealed run can be scored.")
    return public
