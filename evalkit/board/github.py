"""Taking runs from a pull request, which is never merged or checked out.

Its files are read out of git as data. The team and the time come from what GitHub recorded, and the entry is written
anew, so nothing that a contributor claims of either is believed.
"""

import re
import subprocess
from collections import defaultdict
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from evalkit.board.add import accepted, check_honest, phase_hint, store_run, timed
from evalkit.board.board import Board, open_board
from evalkit.board.entries import ENTRY, RUNS, Entry, Moment, Receipt, Stored, stored_runs
from evalkit.board.names import checked_name, team_key
from evalkit.board.rules import RULES
from evalkit.board.statuses import phases_of
from evalkit.board.times import moment_of
from evalkit.board.validity import check_run
from evalkit.errors import FileError, UsageError, quoted
from evalkit.files.outputs import write_output
from evalkit.files.source import MIB, PathLike, read_source
from evalkit.files.stored import migrated
from evalkit.files.swap import locked
from evalkit.tasks.registry import TasksDir

MOST_RUNS = 50  # in one pull request
MOST_BYTES = 100 * MIB  # of its files together; GitHub takes no larger file

_WORKFLOWS = {"leaderboard.yml": "workflow-publish.yml", "receive.yml": "workflow-receive.yml"}
_RUN_FILE = re.compile(rf"{RUNS}/([a-z0-9-]+)/([\w-][\w.-]*)", re.ASCII)
_NEW_PLAIN_FILE = re.compile(r":0+ 100(?:644|755) 0+ ([0-9a-f]+) A")


class _Account(msgspec.Struct):
    login: str


class _Head(msgspec.Struct):
    sha: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40,64}\Z")]


class _PullRequest(msgspec.Struct):
    number: int
    created_at: Moment
    user: _Account
    head: _Head


class _Event(msgspec.Struct):
    """What is read of GitHub's payload for `pull_request_target`."""

    action: str
    pull_request: _PullRequest
    sender: _Account


def workflow_files() -> dict[str, bytes]:
    """By their paths in a board."""
    templates = files("evalkit") / "templates"
    return {f".github/workflows/{name}": (templates / source).read_bytes() for name, source in _WORKFLOWS.items()}


def write_workflows(board: PathLike) -> list[Path]:
    """Give a board the workflows that take runs from pull requests and publish its site."""
    folder = open_board(board).folder
    for name, content in workflow_files().items():
        write_output(folder / name, content)
    return [folder / name for name in workflow_files()]


def receive_runs(
    board: PathLike, event: PathLike, *, received: str | datetime | None = None, tasks_dir: TasksDir = None
) -> list[Stored]:
    """Add the runs of a pull request whose commit has been fetched into the board's repository.

    `event` is GitHub's event file, and `received` the time at which GitHub recorded that event. A refusal raises; runs
    that were added before it are left for the caller to commit or not.
    """
    opened = open_board(board, tasks_dir)
    payload = _read_event(event)
    request = payload.pull_request
    team = _team(opened, payload)
    moment = request.created_at if payload.action == "opened" else moment_of(received)
    receipt = Receipt(request.user.login, request.number, request.head.sha)
    claims = [_claim(name, contents, team) for name, contents in _contributed(opened.folder, request.head.sha).items()]
    if not claims:
        raise UsageError("The pull request holds no run; add one with `evalkit leaderboard add`.")
    added = []
    with locked(opened.folder):
        runs = stored_runs(opened.folder)
        known = {(run.entry.key, run.entry.replaces) for run in runs if run.entry.receipt}
        for claim, content in sorted(claims, key=lambda pair: pair[0].number):
            if (claim.key, claim.replaces) in known:  # an earlier pull request from this branch brought it
                continue
            entry = timed(opened, replace(claim, team=team, receipt=receipt), moment)
            entry = _checked(opened, entry, claim.split, content)
            added.append(store_run(opened, runs, entry, content, entry.file))
    return added


def _read_event(path: PathLike) -> _Event:
    try:
        return msgspec.json.decode(read_source(path).data, type=_Event)
    except msgspec.MsgspecError as error:
        raise FileError.at(path, None, f"this is not the event of a pull request ({error})") from None


def _team(board: Board, event: _Event) -> str:
    author = event.pull_request.user.login
    team = board.rules.team_of(author)
    if team is None:
        fix = f"ask the organisers to list it under [teams] in {RULES}, and to run this check again"
        raise UsageError(f"The account {quoted(author)} is of no team; {fix}.")
    if board.rules.team_of(event.sender.login) != team:
        raise UsageError(f"{quoted(event.sender.login)} changed the pull request, and is not of {quoted(team)}.")
    return team


def _git(repository: Path, *arguments: str) -> bytes:
    try:
        return subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=True).stdout
    except subprocess.CalledProcessError as error:
        cause = quoted(error.stderr.decode(errors="replace").strip())
        raise UsageError(
            f"`git {arguments[0]}` failed ({cause}); the pull request must branch from the board."
        ) from None
    except OSError as error:
        raise UsageError(f"git cannot be run: {error}.") from None


def _contributed(repository: Path, commit: str) -> dict[str, dict[str, bytes]]:
    """The files that the commit adds, by their run's folder. Any other change is refused."""
    base = _git(repository, "merge-base", "HEAD", commit).decode().strip()
    fields = (
        _git(repository, "diff-tree", "-r", "-z", "--no-renames", base, commit).decode(errors="replace").split("\0")
    )
    if len(fields) // 2 > 2 * MOST_RUNS:
        raise UsageError(f"The pull request has more files than {MOST_RUNS} runs have; send fewer at a time.")
    folders: dict[str, dict[str, bytes]] = defaultdict(dict)
    size = 0
    for change, path in zip(fields[::2], fields[1::2], strict=False):
        new = _NEW_PLAIN_FILE.fullmatch(change)
        place = _RUN_FILE.fullmatch(path)
        if not (new and place):
            raise UsageError(f"The pull request changes {quoted(path)}. It may hold only what `add` wrote in {RUNS}/.")
        size += int(_git(repository, "cat-file", "-s", new[1]))
        if size > MOST_BYTES:
            raise UsageError(f"The pull request is over the limit of {MOST_BYTES // MIB} MiB; gzip the runs.")
        folders[place[1]][place[2]] = _git(repository, "cat-file", "blob", new[1])
    return folders


def _claim(folder: str, contents: dict[str, bytes], team: str) -> tuple[Entry, bytes]:
    """A contributed entry, and its run's file."""
    place = f"{RUNS}/{folder}"
    if len(contents.get(ENTRY, b"")) > MIB:
        raise FileError.at(place, None, f"{ENTRY} is over the limit of 1 MiB")
    try:
        entry = msgspec.convert(migrated(msgspec.json.decode(contents.get(ENTRY, b"{}"), type=dict), Entry), Entry)
    except (msgspec.MsgspecError, RecursionError, UnicodeError):
        raise FileError.at(place, None, "this is no new run as `evalkit leaderboard add` writes one") from None
    if set(contents) != {ENTRY, entry.stored_file} or entry.file.lower() == ENTRY:
        raise FileError.at(place, None, f"a run's folder holds {ENTRY} and the run's file, and nothing else")
    if entry.baseline:
        raise FileError.at(place, None, "only the organisers add baselines; give `leaderboard add` a --team")
    if entry.team_key != team_key(team):
        wrong = f"the run is entered for {quoted(entry.team)}, but the pull request is from {quoted(team)}"
        raise FileError.at(place, None, f"{wrong}; add it again with that --team")
    return replace(entry, name=checked_name(entry.name, "run's name")), contents[entry.stored_file]


def _checked(board: Board, entry: Entry, made_for: str, content: bytes) -> Entry:
    if entry.split != made_for:
        phase = phases_of(board.rules, entry)[-1]
        wrong = (
            f"it is a run on {quoted(made_for)}, but it arrived in the phase {phase.name}, which is on {entry.split}"
        )
        raise FileError.at(entry.file, None, wrong)
    if board.rules.public_key and board.stage != "gold" and not entry.sealed:
        raise FileError.at(entry.file, None, "the board takes only sealed runs; update your fork, and add it again")
    check_honest(board, entry, entry.file)
    if entry.sealed:  # `add` has checked it, and the build will again
        if not (board.rules.public_key and entry.tasks and set(entry.tasks) <= set(board.tasks)):
            raise FileError.at(entry.file, None, "it is no valid run for this board; add it again")
        versions = {name: entry.versions.get(name) or board.tasks[name].definition.version for name in entry.tasks}
        entry = replace(entry, tasks=list(versions), versions=versions)
    else:
        validation = check_run(board, entry, content)
        if validation.faults:
            raise FileError([*phase_hint(board, entry, entry.file), *validation.faults])
        made_on = entry.versions
        entry = accepted(board, entry, validation)
        entry = replace(entry, versions={name: made_on.get(name, now) for name, now in entry.versions.items()})
    _check_replacing(board, entry)
    return entry


def _check_replacing(board: Board, entry: Entry) -> None:
    """Each score on hidden gold tells something of it, and replacing runs at will would undo the limit."""
    if entry.replaces is None:
        return
    phase = phases_of(board.rules, entry)[-1]
    is_shown = phase.scores == "live" or (entry.submitted is not None and phase.is_over(entry.submitted))
    is_hidden = any(board.is_gold_hidden(board.tasks[name], entry.split) for name in entry.tasks)
    if is_shown and is_hidden and phase.runs_per_team:
        raise FileError.at(entry.file, None, "a run whose score has been shown is replaced only by the organisers")
