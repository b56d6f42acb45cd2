"""A board's runs as they are stored. A run is a folder with the file that was sent, and `entry.json`."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace

from evalkit.board.names import shown, slug, team_key
from evalkit.board.rules import RULES
from evalkit.errors import Fault, FileError, UsageError, quoted, some
from evalkit.files.source import RECORD_SUFFIX, Source, folder_files, read_source
from evalkit.files.stored import format_of, read_stored
from evalkit.submissions.read import official_name, run_digest, run_info
from evalkit.tasks.document import hashed
from evalkit.tasks.submission import RunInfo

RUNS = "runs"
WITHDRAWN = "withdrawn"
OPENED = "opened"  # at the gold stage: each sealed run as it was sent
ENTRY = "entry.json"
SEALED_SUFFIX = ".sealed"

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Receipt(msgspec.Struct, frozen=True):
    """Where GitHub recorded a run."""

    account: str
    pull_request: int
    commit: str


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The file `entry.json`. `task` is given where the run does not say; `tasks` are those that it was valid for."""

    format: int
    team: str
    file: Annotated[str, msgspec.Meta(pattern=r"^[\w-][\w.-]*\Z")]
    sha256: str  # of a sealed run: of what the seal holds
    name: str = ""
    submitted: Moment | None = None
    number: int = 0  # of the runs that were on the board before it; `submitted` may be set to any time
    split: str = "test"
    task: str | None = None
    tasks: list[str] = []
    versions: dict[str, str] = {}  # of those tasks, when the run was added
    encoding: str = "utf-8"
    baseline: bool = False
    transductive: bool = False
    sealed: bool = False
    replaces: str | None = None  # the key of an earlier run of the team's
    receipt: Receipt | None = None
    info: dict[str, RunInfo] | None = None

    @property
    def team_key(self) -> str:
        return team_key(self.team)

    @property
    def stored_file(self) -> str:
        return self.file + SEALED_SUFFIX if self.sealed else self.file

    @property
    def key(self) -> str:
        """The name of the folder that `add` gives it."""
        parts = [self.team_key, self.file, str(self.task), self.sha256]
        if self.split != "test":
            parts.append(self.split)
        return f"{slug(self.team)}-{hashed(' '.join(parts))[:10]}"


class Withdrawal(msgspec.Struct, frozen=True):
    """The file `withdrawn/KEY.json`."""

    format: int
    reason: str
    time: Moment


class Stored(NamedTuple):
    """A run on a board. `key` names it in commands and in the site's paths; `faults` say why it cannot even be read."""

    key: str
    entry: Entry
    path: Path
    faults: tuple[Fault, ...] = ()
    withdrawal: Withdrawal | None = None


def entry_of(source: Source, team: str | None) -> Entry:
    """What a file says of itself."""
    name = Path(source.name).name
    info = run_info(source)
    official = official_name(name)
    recipe = next(iter(info.values())).recipe if info else ""
    file = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-100:].lstrip(".")
    return Entry(
        format=format_of(Entry),
        team=shown(team or (official.team if official else recipe)),
        file=f"run-{file}" if file.lower() in ("", ENTRY) else file,
        sha256=run_digest(source.data),
        name=f"run {official.run}" if official else "",
        baseline=bool(recipe and not team and not official),
        info=info,
    )


def stored_runs(board: Path) -> list[Stored]:
    """Every run, oldest first. A plain file among them is a run too, named after its folder or itself."""
    is_board = (board / RULES).is_file()
    folder = board / RUNS if is_board or (board / RUNS).is_dir() else board
    runs = []
    for path in _run_files(folder):
        run = _stored(path, folder)
        record = withdrawal_path(board, run.key)
        if is_board and record.is_file():
            run = run._replace(withdrawal=read_stored(record, Withdrawal))
        runs.append(run)
    return sorted(runs, key=_arrival)


def withdrawal_path(board: Path, key: str) -> Path:
    return board / WITHDRAWN / f"{key}.json"


def opened_path(board: Path, run: Stored) -> Path:
    return board / OPENED / run.key / run.entry.file


def find_run(runs: list[Stored], key: str) -> Stored:
    """The run with this key, or the only one whose key begins so and that has not been withdrawn or replaced."""
    for run in runs:
        if run.key == key:
            return run
    replaced = {run.entry.replaces for run in runs}
    found = [run for run in runs if key and run.key.startswith(key) and not run.withdrawal and run.key not in replaced]
    if len(found) > 1:
        raise UsageError(f"{quoted(key)} could be {some([run.key for run in found])}; give the whole key.")
    if not found:
        raise UsageError(f"There is no run {quoted(key)}; `evalkit leaderboard list` shows the keys.")
    return found[0]


def _arrival(run: Stored) -> tuple[float, int, str, str]:
    entry = run.entry
    return entry.submitted.timestamp() if entry.submitted else 0, entry.number, entry.file, run.key


def _run_files(folder: Path) -> list[Path]:
    """Each entry, and each file that lies in no entry's folder and in no site."""
    files = folder_files(folder)
    entered = {path.parent for path in files if path.name == ENTRY}
    sites = [path.parent for path in files if path.name == "results.json" and (path.parent / "index.html").is_file()]
    found = []
    for path in files:
        is_plain = path.parent not in entered and not path.name.endswith((RECORD_SUFFIX, ".md"))
        if path.name == ENTRY or (is_plain and not any(map(path.is_relative_to, sites))):
            found.append(path)
    return found


def _stored(path: Path, folder: Path) -> Stored:
    relative = path.relative_to(folder)
    has_folder = len(relative.parts) > 1
    owner = shown(relative.parts[0] if has_folder else path.name.partition(".")[0])
    key = f"{slug(owner)}-{hashed(relative.as_posix())[:6]}"
    try:
        if not path.resolve().is_relative_to(folder.resolve()):  # it could point at the private gold
            raise FileError.at(path, None, "the run's file is a link to something outside the board")
        if path.name != ENTRY:
            entry = entry_of(read_source(path), owner if has_folder else None)
            return Stored(key, replace(entry, team=entry.team or owner), path)
        entry = read_stored(path, Entry)
        run = path.parent / entry.stored_file
        if run.is_symlink() or not run.is_file():
            raise FileError.at(path, None, "the run's file is missing, or is a link")
        if re.fullmatch("[a-z0-9-]+", relative.parent.as_posix()):
            key = path.parent.name
        return Stored(key, replace(entry, team=shown(entry.team), name=shown(entry.name)), run)
    except FileError as error:
        faults = tuple(fault._replace(file=relative.as_posix()) for fault in error.faults)
        return Stored(key, Entry(format=format_of(Entry), team=owner, file="run", sha256=""), path, faults)
