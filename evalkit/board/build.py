"""Building a board's site, verifying a published one, and checking runs without gold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from evalkit.board.entries import board_validator, stored_runs
from evalkit.board.rules import RULES, Rules, moment_of, read_rules
from evalkit.board.site import MARKER, RESULTS, site_files
from evalkit.board.standings import Row, Standings, compute_standings
from evalkit.errors import FileError, UsageError
from evalkit.files.source import PathLike, folder_files
from evalkit.files.stored import FORMAT, read_stored
from evalkit.files.write import check_replaceable, new_folder
from evalkit.tasks.registry import TasksDir


class Built(NamedTuple):
    """`moves` tells how the ranks changed on each task whose gold or metrics changed since the site was last built."""

    standings: Standings
    front_page: Path
    moves: list[str]


def build_board(
    board: PathLike, site: PathLike = "site", *, preview: bool = False, tasks_dir: TasksDir = None
) -> Built:
    """Score every run of a board, or of a plain folder of runs. `preview` shows the scores before the deadline."""
    board, site = Path(board), Path(site)
    if board.resolve().is_relative_to(site.resolve()):
        raise UsageError("The site needs a folder of its own, not the board's.")
    check_replaceable(site, MARKER)
    if (site / MARKER).is_file():
        check_replaceable(site, RESULTS)  # other sites on GitHub Pages have the marker too
    rules = _rules(board)
    standings, files = _site(
        board,
        rules,
        tasks_dir,
        is_sealed=rules.deadline is not None and not preview and not rules.is_late(moment_of(None)),
    )
    moves = []
    with suppress(FileError):  # there is no earlier site
        moves = list(_moves(read_stored(site / RESULTS, Standings), standings))
    with new_folder(site, MARKER, replaces=("tasks",)) as draft:
        for path, content in files.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(content)
    return Built(standings, site / "index.html", moves)


def verify_board(board: PathLike, site: PathLike = "site", *, tasks_dir: TasksDir = None) -> list[str]:
    """Score the board again. Returns every way in which the published site differs: nothing, if it holds."""
    board, site = Path(board), Path(site)
    published = read_stored(site / RESULTS, Standings)
    standings, files = _site(board, _rules(board), tasks_dir, is_sealed=published.is_sealed)
    then, now = _rows(published), _rows(standings)
    differences = [
        f"{key[0]}: {row.label} is published as {old}, and is {new}"
        for key, row in (then | now).items()
        if (old := _summary(then.get(key))) != (new := _summary(now.get(key)))
    ]
    extra = [
        path for file in folder_files(site, "tasks/**/*") if (path := file.relative_to(site).as_posix()) not in files
    ]
    changed = [path for path, content in files.items() if path != MARKER and not _holds(site / path, content)]
    return differences or [f"{site / path} is not what the board gives" for path in changed + extra]


def check_board(
    board: PathLike, new: Sequence[PathLike] = (), *, received: str | datetime | None = None, tasks_dir: TasksDir = None
) -> list[str]:
    """Why runs cannot be ranked; no gold is needed. `new` names runs that arrived at `received`."""
    board, rules = Path(board), read_rules(Path(board))
    standings, _ = compute_standings(board, rules, board_validator(board, rules, tasks_dir), is_sealed=True)
    places = {Path(place).resolve() for place in new}
    runs = {
        run.key: run
        for run in stored_runs(board)
        if not new or {run.path.resolve(), run.path.resolve().parent} & places
    }
    problems = [
        f"{task or 'no task'}: {row.label} is {row.status}{f': {row.note}' if row.note else ''}"
        for (task, key), row in _rows(standings).items()
        if key in runs and row.status in ("invalid", "over the limit")
    ]
    for run in runs.values() if new else ():
        if run.entry.baseline:
            problems.append(
                f"{run.key} is marked as a baseline, which only the organisers add; give `leaderboard add` a --team"
            )
        elif rules.is_late(moment_of(received)) and not run.entry.is_late(rules):
            problems.append(f"{run.key} arrived after the deadline, but its entry does not say so; add it again")
    return problems + ["the change holds no run; add one with `evalkit leaderboard add`"] * (bool(new) and not runs)


def _rules(board: Path) -> Rules:
    if not board.is_dir():
        raise FileError.at(board, None, "this is not a folder; give a board, or a folder of runs")
    if (board / RULES).is_file():
        return read_rules(board)
    if not stored_runs(board):
        raise FileError.at(board, None, f"the folder has no {RULES} and no runs; start with `evalkit leaderboard init`")
    return Rules(FORMAT, "Leaderboard", [])


def _site(board: Path, rules: Rules, tasks_dir: TasksDir, *, is_sealed: bool) -> tuple[Standings, dict[str, bytes]]:
    standings, tasks = compute_standings(board, rules, board_validator(board, rules, tasks_dir), is_sealed=is_sealed)
    return standings, site_files(standings, tasks, rules)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == content


def _rows(standings: Standings) -> dict[tuple[str, str], Row]:
    rows = {(task.task, row.key): row for task in standings.tasks for row in task.rows}
    return rows | {("", row.key): row for row in standings.unplaced}


def _summary(row: Row | None) -> str:
    if row is None:
        return "absent"
    return (f"rank {row.rank}" if row.rank else row.status) + ("" if row.value is None else f" with {row.value:.9g}")


def _moves(before: Standings, after: Standings) -> Iterator[str]:
    signatures, earlier = {task.task: task.signature for task in before.tasks}, _rows(before)
    for task in after.tasks:
        if signatures.get(task.task) not in (None, task.signature) and not after.is_sealed:
            moved = [
                (old, row) for row in task.rows if (old := earlier.get((task.task, row.key))) and old.rank != row.rank
            ]
            yield f"{task.task}: the gold or the metrics have changed, and {len(moved) or 'no'} ranks moved."
            yield from (f"  {row.label}: {old.rank or old.status} -> {row.rank or row.status}" for old, row in moved)
