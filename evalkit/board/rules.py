"""A board's rules: the file `board.toml`."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec

from evalkit.authoring.release import release_task
from evalkit.errors import FileError, UsageError
from evalkit.files.source import PathLike
from evalkit.files.stored import FORMAT, read_stored, write_stored
from evalkit.files.write import write_file
from evalkit.tasks.definition import Task
from evalkit.tasks.registry import TasksDir, get_task, search_path

RULES = "board.toml"


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`runs_per_team` is for each task, and 0 is no limit. `deadline` reads like `2027-03-01 23:59 AoE`."""

    format: int
    title: str
    tasks: list[str]
    runs_per_team: Annotated[int, msgspec.Meta(ge=0)] = 0
    deadline: Any = None
    about: str = ""  # Markdown for the overview

    def __post_init__(self) -> None:
        if self.deadline is not None:
            parse_time(str(self.deadline))

    def is_late(self, moment: datetime) -> bool:
        return self.deadline is not None and moment > parse_time(str(self.deadline), last_instant=True)


def parse_time(text: str, *, last_instant: bool = False) -> datetime:
    """A date, a time and a zone. With `last_instant`, a day or a minute counts to its end, as a deadline's does."""
    match = re.fullmatch(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? *(\S+)", text.strip())
    try:
        if not match:
            raise ValueError
        day, minute, second, zone = match.groups()
        usual_minute, usual_second = ("23:59", ":59.999999") if last_instant else ("00:00", "")
        local = f"{day}T{minute or usual_minute}{second or usual_second}"
        if zone[0] in "+-" or zone == "Z":
            return datetime.fromisoformat(local + zone).astimezone(UTC)
        where = timezone(timedelta(hours=-12)) if zone.lower() == "aoe" else ZoneInfo(zone)
        return datetime.fromisoformat(local).replace(tzinfo=where).astimezone(UTC)
    except (ValueError, LookupError, OSError, OverflowError):
        raise ValueError(
            f'"{text}" is not a time with a zone, such as "2027-03-01 23:59 AoE" (or UTC, +01:00, Europe/Rome)'
        ) from None


def moment_of(time: str | datetime | None) -> datetime:
    """A time that a user gives, or now."""
    try:
        return datetime.now(UTC) if time is None else parse_time(str(time))
    except ValueError as error:
        raise UsageError(f"{error}.") from None


def read_rules(board: Path) -> Rules:
    if not (board / RULES).is_file():
        raise FileError.at(
            board, None, f"this is not a board: it has no {RULES}; make one with `evalkit leaderboard init`"
        )
    return read_stored(board / RULES, Rules)


def task_places(board: Path, tasks_dir: TasksDir) -> list[Path]:
    """The private folders with the gold first, then the board's own copies, which have none."""
    return [*search_path(tasks_dir), *([board / "tasks"] if (board / "tasks").is_dir() else [])]


def init_board(
    board: PathLike,
    tasks: Sequence[str | Task],
    *,
    title: str | None = None,
    runs_per_team: int = 2,
    deadline: str | None = None,
    workflow: bool = False,
    tasks_dir: TasksDir = None,
) -> Rules:
    """Start a board. It gets a gold-free copy of each of the organiser's own tasks, so that it can be public."""
    board, chosen = Path(board), [get_task(task, tasks_dir) for task in tasks]
    if (board / RULES).exists():
        raise FileError.at(board / RULES, None, "the board exists; edit this file to change its rules")
    try:
        rules = Rules(
            FORMAT,
            title or board.resolve().name,
            list(dict.fromkeys(task.name for task in chosen)),
            runs_per_team,
            deadline,
        )
    except ValueError as error:
        raise UsageError(f"--deadline: {error}.") from None
    own = {task.folder.resolve(): task for task in chosen if not task.is_built_in}
    for folder, task in own.items():
        if folder.is_relative_to(board.resolve()):
            raise FileError.at(
                task.folder, None, "the task's gold is inside the board, whose folder may be made public; move it out"
            )
    for folder, task in own.items():
        release_task(folder, board / "tasks" / task.name)
    (board / "runs").mkdir(parents=True, exist_ok=True)
    if workflow:
        write_file(
            board / ".github/workflows/leaderboard.yml", (files("evalkit") / "templates/workflow.yml").read_bytes()
        )
    write_stored(board / RULES, rules)
    return rules
