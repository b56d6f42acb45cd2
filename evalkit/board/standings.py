"""A board's standings: the content of `results.json`, and all that the site's pages may show of the runs."""

from datetime import datetime
from typing import Literal

import msgspec

from evalkit.authoring.stages import Stage
from evalkit.board.history import Correction
from evalkit.board.rules import Scores
from evalkit.files.stored import Content, migrations
from evalkit.scoring.result import Result

Status = Literal[
    "ranked",
    "valid",  # in time and within the limit, in a phase whose scores are sealed
    "late",
    "over the limit",
    "duplicate",  # the team has sent the same bytes before
    "excluded",  # trained on the gold that it predicts
    "withdrawn",  # by the organisers, or by a run that replaces it
    "reported",
    "invalid",
]


class Placing(msgspec.Struct, frozen=True, kw_only=True):
    """A run, or a reported figure, on one task. `note` is the reason for its status, or the source of a figure."""

    key: str
    team: str
    name: str
    status: Status
    marks: list[str] = []
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    would_rank: int | None = None  # of a late run: its place among the ranked ones
    beats: list[str] = []  # the keys of the ranked runs that it is significantly ahead of, best first
    value: float | None = None
    note: str = ""
    submitted: datetime | None = None
    replaced_by: str | None = None  # a run's key
    result: Result | None = None

    @property
    def label(self) -> str:
        return f"{self.team} ({self.name})" if self.name else self.team


class Order(msgspec.Struct, frozen=True):
    """How the ranking would change under another metric."""

    metric: str
    reversed_pairs: int
    pairs: int
    first: list[str]


class TaskStandings(msgspec.Struct, frozen=True, kw_only=True):
    """One task in one phase.

    While `is_sealed`, no row has a score. While `is_gold_hidden`, a result has the primary metric alone, rounded, with
    its interval and coarse breakdowns.
    """

    task: str
    version: str
    phase: str = "evaluation"
    split: str = "test"
    is_sealed: bool = False
    is_gold_hidden: bool = False
    primary: str
    signature: str | None
    rows: list[Placing]
    orders: list[Order]


class PhaseStatus(msgspec.Struct, frozen=True, kw_only=True):
    """A phase as it stood when the site was built. `runs_per_team` is for each task, and 0 is no limit."""

    name: str
    split: str
    until: str | None
    runs_per_team: int
    scores: Scores
    state: Literal["over", "open", "to come"]


def _from_1(content: Content) -> Content:
    tasks = [table | {"is_sealed": content["is_sealed"]} for table in content["tasks"]]
    return content | {"tasks": tasks, "phases": []}


@migrations(_from_1)
class Standings(msgspec.Struct, frozen=True, kw_only=True):
    """`tasks` has a table for each task and phase, the last phase first. `unplaced` runs fit no task.

    `deadline` and `is_sealed` are the last phase's. A preview holds sealed scores and full detail, and is private.
    """

    format: int
    title: str
    deadline: str | None
    is_sealed: bool
    is_preview: bool = False
    stage: Stage = "test"
    phases: list[PhaseStatus]  # in their order; a site of 0.1.0 lists none
    tasks: list[TaskStandings]
    unplaced: list[Placing]
    corrections: list[Correction] = []

    def tables(self, phase: str) -> list[TaskStandings]:
        return [table for table in self.tasks if table.phase == phase]
