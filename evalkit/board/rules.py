"""A board's rules: the file `board.toml`, which the organisers edit."""

from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from evalkit.board.names import team_key
from evalkit.board.times import parse_time
from evalkit.errors import FileError, quoted, unknown
from evalkit.files.stored import read_stored
from evalkit.tasks.definition import Name
from evalkit.tasks.registry import split_version

RULES = "board.toml"

Limit = Annotated[int, msgspec.Meta(ge=0)]
Scores = Literal["live", "sealed"]
Deadline = Any  # text, or a TOML time with its offset: msgspec cannot read a union of the two


class Phase(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A stretch of a campaign, from the end of the one before to `until`. Sealed scores are shown once it has ended."""

    name: Name
    split: Name = "test"
    until: Deadline = None
    runs_per_team: Limit | None = None  # the board's own, unless given
    scores: Scores = "sealed"

    def __post_init__(self) -> None:
        if self.end is None and self.scores == "sealed":
            raise ValueError(f'the scores of {self.name} would never be shown: give it `until`, or scores = "live"')

    @property
    def deadline(self) -> str | None:
        return None if self.until is None else str(self.until)

    @property
    def end(self) -> datetime | None:
        return None if self.deadline is None else parse_time(self.deadline, last_instant=True)

    def is_over(self, moment: datetime) -> bool:
        end = self.end
        return end is not None and moment > end


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`runs_per_team` is for each task, and 0 is no limit. `deadline` reads like `2027-03-01 23:59 AoE`."""

    format: int
    title: str
    tasks: list[str]  # NAME@VERSION holds a task at that version
    runs_per_team: Limit = 0
    deadline: Deadline = None
    about: str = ""  # Markdown for the overview
    install: str = ""  # what pip is given to install the kit, such as git+https://github.com/OWNER/REPOSITORY@TAG
    public_key: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")] | None = None  # runs are sealed to it
    phases: list[Phase] = []
    teams: dict[str, list[str]] = {}  # each team's GitHub accounts

    def __post_init__(self) -> None:
        if self.phases and self.deadline is not None:
            raise ValueError("a board with phases has no `deadline`: each phase ends at its own `until`")
        for earlier, later in pairwise(self.schedule):
            if earlier.end is None or (later.end is not None and later.end <= earlier.end):
                raise ValueError(f"the phase {earlier.name} needs an `until` before that of {later.name}")
        _check_distinct("phase", [phase.name.casefold() for phase in self.phases])
        _check_distinct("task", self.task_names)
        _check_distinct("team", [team_key(team) for team in self.teams])
        _check_distinct("account", [account.lower() for accounts in self.teams.values() for account in accounts])

    @property
    def task_names(self) -> list[str]:
        return [split_version(task)[0] for task in self.tasks]

    @property
    def schedule(self) -> list[Phase]:
        """The phases in order, each with its limit. A board that lists none has one."""
        if not self.phases:
            scores: Scores = "live" if self.deadline is None else "sealed"
            return [Phase("evaluation", "test", self.deadline, self.runs_per_team, scores)]
        return [
            replace(phase, runs_per_team=self.runs_per_team) if phase.runs_per_team is None else phase
            for phase in self.phases
        ]

    def phase_named(self, name: str) -> Phase:
        phases = {phase.name: phase for phase in self.schedule}
        if name not in phases:
            raise unknown("phase", name, phases)
        return phases[name]

    def current_phase(self, moment: datetime) -> Phase:
        """The first phase that is not over, or else the last."""
        return self.schedule[min(self.phases_over(moment), len(self.schedule) - 1)]

    def phases_over(self, moment: datetime) -> int:
        return sum(phase.is_over(moment) for phase in self.schedule)

    def team_of(self, account: str) -> str | None:
        for team, accounts in self.teams.items():
            if account.lower() in map(str.lower, accounts):
                return team
        return None


def _check_distinct(what: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"the {what} {quoted(name)} is listed twice")
        seen.add(name)


def read_rules(board: Path) -> Rules:
    if not (board / RULES).is_file():
        raise FileError.at(
            board, None, f"this is not a board: it has no {RULES}; make one with `evalkit leaderboard init`"
        )
    return read_stored(board / RULES, Rules)
