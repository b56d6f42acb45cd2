"""A board's runs: adding one, and reading them all. A run is a folder with the original file and `entry.json`."""

import re
import unicodedata
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from filelock import FileLock

from evalkit.board.rules import RULES, Rules, moment_of, read_rules, task_places
from evalkit.errors import Fault, FileError, UsageError, quoted
from evalkit.files.source import RECORD_SUFFIX, PathLike, Source, folder_files, read_source
from evalkit.files.stored import FORMAT, read_stored, write_stored
from evalkit.files.write import new_folder
from evalkit.submissions.read import official_name, parse_submission, run_digest, run_files, run_info
from evalkit.submissions.validate import Validation, Validator
from evalkit.tasks.document import hashed
from evalkit.tasks.registry import TasksDir, get_task
from evalkit.tasks.submission import RunInfo

ENTRY = "entry.json"


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The file `entry.json`. `task` is given where the run does not say; `tasks` are those that it was valid for."""

    format: int
    team: str
    file: Annotated[str, msgspec.Meta(pattern=r"^[\w-][\w.-]*$")]
    sha256: str
    name: str = ""
    submitted: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    task: str | None = None
    tasks: list[str] = []
    encoding: str = "utf-8"
    baseline: bool = False
    transductive: bool = False
    info: dict[str, RunInfo] | None = None

    @property
    def team_key(self) -> str:
        return " ".join(unicodedata.normalize("NFKC", self.team).casefold().split())

    def is_late(self, rules: Rules) -> bool:
        return not self.baseline and self.submitted is not None and rules.is_late(self.submitted)


class Stored(NamedTuple):
    """A run on a board. `key` names it in the site's paths; `faults` say why it cannot even be read."""

    key: str
    entry: Entry
    path: Path
    faults: tuple[Fault, ...] = ()


class Added(NamedTuple):
    added: list[Stored]
    refused: list[Fault]
    notices: list[str]


def slug(text: str) -> str:
    return (
        re.sub(r"[^a-z0-9]+", "-", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())[
            :40
        ].strip("-")
        or "run"
    )


def board_validator(board: Path, rules: Rules, tasks_dir: TasksDir) -> Validator:
    places = task_places(board, tasks_dir)
    return Validator(tasks_dir=places, offered=[get_task(name, places) for name in rules.tasks])


def check_run(entry: Entry, source: Source, validator: Validator) -> Validation:
    """The run against the board's tasks. Faults name the file alone, never a path."""
    try:
        if run_digest(source.data) != entry.sha256:
            raise FileError.at(entry.file, None, "the file has changed since it was added")
        submission = parse_submission(Source(entry.file, source.data).unpacked(), entry.encoding, entry.info)
    except (FileError, UsageError) as error:
        return Validation([], getattr(error, "faults", [Fault(entry.file, None, str(error))]))
    names = [task.name for task in validator.offered]
    if (
        names
        and entry.task is None
        and (stray := next((p for p in submission.predictions if p.task and p.task not in names), None))
    ):
        return Validation(
            [],
            [Fault(entry.file, stray.line, f"{quoted(stray.task)} is not a task of this board ({', '.join(names)})")],
        )
    number = official_name(entry.file) and not official_name(submission.name)  # a zip may bear the official name
    validation = validator.check(replace(submission, name=entry.file) if number else submission, entry.task)
    strays = [m.items.name for m in validation.matches if names and m.items.name not in names]
    return (
        Validation([], [Fault(entry.file, None, f"{strays[0]} is not a task of this board")]) if strays else validation
    )


def add_runs(
    board: PathLike,
    run: PathLike,
    team: str | None = None,
    *,
    name: str | None = None,
    task: str | None = None,
    submitted: str | datetime | None = None,
    baseline: bool = False,
    transductive: bool = False,
    keep_invalid: bool = False,
    encoding: str = "utf-8",
    tasks_dir: TasksDir = None,
) -> Added:
    """Add a run, or each file in a folder of runs. Without `team`, the file's official name or its record gives one."""
    board, rules = Path(board), read_rules(Path(board))
    validator, outcome = board_validator(board, rules, tasks_dir), Added([], [], [])
    paths = run_files(Path(run)) if Path(run).is_dir() else [Path(run)]
    moment = moment_of(submitted).replace(microsecond=0)
    for path in paths:
        try:
            source = read_source(path)
            found = _entry_of(source, team)
            if not found.team and Path(run).is_dir():
                outcome.notices.append(
                    f"{path} is passed over: its name does not say whose run it is, as 1_team_1 does."
                )
                continue
            if not found.team:
                raise FileError.at(path, None, "its name does not say whose run it is; give --team")
            entry = msgspec.structs.replace(
                found, name=name or found.name, task=task, encoding=encoding, baseline=baseline or found.baseline,
                transductive=transductive, submitted=None if baseline or found.baseline else moment,
            )  # fmt: skip
            validation = check_run(entry, source, validator)
            if validation.faults and not keep_invalid:
                raise FileError(
                    [
                        fault._replace(file=source.name + fault.file.removeprefix(entry.file))
                        for fault in validation.faults
                    ]
                )
            entry = msgspec.structs.replace(
                entry, tasks=[matched.items.name for matched in validation.matches if validation.is_valid]
            )
            outcome.added.append(_store(board, rules, entry, source))
            outcome.notices.extend([f"{path} is late: it is shown, and takes no rank."] * entry.is_late(rules))
            outcome.notices.extend(
                f"{path} is invalid: it is listed, and takes no rank. {fault}" for fault in validation.faults[:1]
            )
        except FileError as error:
            if not Path(run).is_dir():
                raise
            outcome.refused.extend(error.faults)
    return outcome


def _store(board: Path, rules: Rules, entry: Entry, source: Source) -> Stored:
    key = f"{slug(entry.team)}-{hashed(f'{entry.team_key} {entry.file} {entry.task} {entry.sha256}')[:10]}"
    folder = board / "runs" / key
    with FileLock(board / "runs/.lock"):  # the count and the write are one step
        if folder.exists():
            raise FileError.at(source.name, None, f"this run is already on the board, as {folder}")
        others = [
            run.entry
            for run in stored_runs(board)
            if run.entry.team_key == entry.team_key and _counts(run.entry, rules)
        ]
        for task in entry.tasks if _counts(entry, rules) else ():
            if sum(task in other.tasks for other in others) >= rules.runs_per_team:
                raise FileError.at(
                    source.name,
                    None,
                    f"{quoted(entry.team)} has already sent the {rules.runs_per_team} runs that {task} allows",
                )
        with new_folder(folder, ENTRY) as draft:
            (draft / entry.file).write_bytes(source.data)
            write_stored(draft / ENTRY, entry)
    return Stored(key, entry, folder / entry.file)


def _counts(entry: Entry, rules: Rules) -> bool:
    return bool(rules.runs_per_team) and not entry.baseline and not entry.is_late(rules)


def _entry_of(source: Source, team: str | None) -> Entry:
    """What a file says of itself."""
    path, info = Path(source.name), run_info(source)
    official, recipe = official_name(path.name), next(iter(info.values())).recipe if info else ""
    file = re.sub(r"[^\w.-]", "_", path.name, flags=re.ASCII)[-100:].lstrip(".")
    return Entry(
        format=FORMAT,
        team=" ".join((team or (official.team if official else recipe)).split()),
        file=f"run-{file}" if file.lower() in ("", ENTRY) else file,
        sha256=run_digest(source.data),
        name=f"run {official.run}" if official else "",
        baseline=bool(recipe and not team and not official),
        info=info,
    )


def _board_files(folder: Path) -> list[Path]:
    sites = [marker.parent for marker in folder.glob("**/.nojekyll")]
    return [
        path
        for path in folder_files(folder)
        if not path.name.endswith((RECORD_SUFFIX, ".md")) and not any(map(path.is_relative_to, sites))
    ]


def stored_runs(board: Path) -> list[Stored]:
    """Every run, oldest first. A plain file among them is a run too, named after its folder or itself."""
    folder = board / "runs" if (board / RULES).is_file() or (board / "runs").is_dir() else board
    runs = [
        _stored(path, folder)
        for path in _board_files(folder)
        if path.name == ENTRY or not (path.parent / ENTRY).is_file()
    ]
    return sorted(
        runs, key=lambda run: (run.entry.submitted.timestamp() if run.entry.submitted else 0, run.entry.file, run.key)
    )


def _stored(path: Path, folder: Path) -> Stored:
    relative = path.relative_to(folder)
    owner = relative.parts[0] if len(relative.parts) > 1 else path.name.partition(".")[0]
    key = f"{slug(owner)}-{hashed(relative.as_posix())[:6]}"
    try:
        if path.name == ENTRY:
            entry = read_stored(path, Entry)
            run = path.parent / entry.file
            if run.is_symlink() or not run.is_file():  # a link in a pull request could point at the private gold
                raise FileError.at(path, None, "the run's file is missing, or is a link")
            return Stored(
                path.parent.name if re.fullmatch("[a-z0-9-]+", relative.parent.as_posix()) else key, entry, run
            )
        if not path.resolve().is_relative_to(folder.resolve()):
            raise FileError.at(path, None, "the run's file is a link to something outside the board")
        entry = _entry_of(read_source(path), owner if len(relative.parts) > 1 else None)
        return Stored(key, msgspec.structs.replace(entry, team=entry.team or owner), path)
    except FileError as error:
        faults = tuple(fault._replace(file=relative.as_posix()) for fault in error.faults)
        return Stored(key, Entry(format=FORMAT, team=owner, file="run", sha256=""), path, faults)
