"""One task in one phase, as a reader wants it: who leads, over whom, and why not over the rest."""

import math
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from evalkit.board.pages.axis import Axis
from evalkit.board.pages.glossary import STATUSES, counted
from evalkit.board.standings import Placing, Status, TaskStandings
from evalkit.kinds.figures import Detail
from evalkit.kinds.registry import kind_of, task_metrics
from evalkit.metrics.resample import FEW_GROUPS
from evalkit.scoring.result import Result
from evalkit.tasks.definition import Task

DIRECTIONS = {1: "higher is better", -1: "lower is better"}
MANY_RUNS = 10  # from here on, the correction for all pairs is worth a sentence


class Lead(NamedTuple):
    """The runs in first place, those that all of them are significantly ahead of, and the others."""

    leaders: list[Placing]
    beaten: list[Placing]
    close: list[Placing]


class Rivals(NamedTuple):
    """The other ranked runs, as one run sees them. Each list has the nearest in rank first."""

    beats: list[Placing]
    ties: list[Placing]
    loses_to: list[Placing]


class TableView:
    def __init__(self, table: TaskStandings, task: Task, *, is_last_phase: bool = True) -> None:
        self.table = table
        self.task = task
        self.folder = f"tasks/{table.task}" if is_last_phase else f"tasks/{table.task}/phase-{table.phase}"
        self.metrics = task_metrics(task)
        self.metric = self.metrics[table.primary]
        self.figures = kind_of(task).figures()
        self.ranked = [row for row in table.rows if row.rank]
        self.first = next((row.result for row in table.rows if row.result), None)

    @cached_property
    def unranked(self) -> dict[Status, list[Placing]]:
        by_status = defaultdict(list)
        for row in self.table.rows:
            by_status[row.status].append(row)
        return {status: by_status[status] for status in STATUSES if by_status[status]}

    @cached_property
    def drawn(self) -> list[Placing]:
        """The rows that the pictures show."""
        others = [*self.unranked.get("late", ()), *self.unranked.get("reported", ())]
        return self.ranked + [row for row in others if row.value is not None]

    @cached_property
    def axis(self) -> Axis:
        values = [row.value for row in self.drawn if row.value is not None]
        return Axis.around([*values, *(end for row in self.drawn for end in self.interval(row) or ())])

    @cached_property
    def columns(self) -> list[str]:
        """The metrics that stand beside the primary one."""
        shown = self.first.metrics if self.first else {}
        return [name for name in kind_of(self.task).summary if name != self.table.primary and name in shown]

    @cached_property
    def lead(self) -> Lead:
        leaders = [row for row in self.ranked if row.rank == 1]
        others = self.ranked[len(leaders) :]
        beaten = {row.key for row in others}.intersection(*(leader.beats for leader in leaders))
        close = [row for row in others if row.key not in beaten]
        return Lead(leaders, [row for row in others if row.key in beaten], close)

    @cached_property
    def front(self) -> set[str]:
        """The keys of the leaders, and of the runs that are not significantly behind them."""
        return {row.key for row in self.lead.leaders + self.lead.close}

    @cached_property
    def shared_marks(self) -> set[str]:
        """Marks that tell no ranked run from another, and so are said once."""
        if len(self.ranked) < 2:
            return set()
        return set(self.ranked[0].marks).intersection(*(row.marks for row in self.ranked))

    @cached_property
    def better_reported(self) -> Placing | None:
        """The best reported figure, if it is better than the leader's."""
        if not (self.ranked and "reported" in self.unranked):
            return None
        best = self.unranked["reported"][0]
        gap = (best.value or 0) - round(self.ranked[0].value or 0, self.metric.digits)
        return best if self.metric.better * gap > 1e-9 else None

    @cached_property
    def _beaten(self) -> dict[str, set[str]]:
        return {row.key: set(row.beats) for row in self.ranked}

    def rivals(self, row: Placing) -> Rivals:
        found = Rivals([], [], [])
        beaten = self._beaten[row.key]
        for other in self.ranked:
            if other.key in beaten:
                found.beats.append(other)
            elif row.key in self._beaten[other.key]:
                found.loses_to.append(other)
            elif other is not row:
                found.ties.append(other)
        found.loses_to.reverse()
        found.ties.sort(key=lambda other: abs((other.rank or 0) - (row.rank or 0)))
        return found

    def why_not_apart(self) -> str:
        """In plain words, why the data cannot order some of the runs. Empty where it orders them all."""
        if not self.first or all(row.rank_range == (row.rank, row.rank) for row in self.ranked):
            return ""
        items = counted(self.first.n, self.figures.item)
        groups = self.first.groups
        if groups == 1:
            return f"All {items} are of one group, so nothing shows how a gap would vary, and none can be significant."
        if len({row.value for row in self.ranked}) == 1:
            return "The runs have the same score."
        if groups < FEW_GROUPS and groups < self.first.n:
            why = (
                f"The {items} come from only {groups} independent groups, and those of a group tend to go right or "
                "wrong together. So a gap counts only if it is much the same in every group."
            )
        else:
            why = f"With {items}, a small gap could turn round on another test set of the same size and kind."
        if len(self.ranked) >= MANY_RUNS:
            pairs = math.comb(len(self.ranked), 2)
            why += f" Among {pairs:,} pairs of runs some gaps are large by luck, and the tests allow for that."
        return why

    def interval(self, row: Placing) -> tuple[float, float] | None:
        return row.result.intervals.get(self.table.primary) if row.result else None

    def figure(self, value: float | None, metric: str = "") -> str:
        return "–" if value is None else f"{value:z.{self.metrics[metric or self.table.primary].digits}f}"

    def interval_text(self, interval: tuple[float, float] | None, metric: str = "") -> str:
        return " to ".join(self.figure(end, metric) for end in interval) if interval else ""

    def meaning(self, name: str) -> str:
        """A metric's description, with its scale and its direction."""
        metric = self.metrics[name]
        parts = [metric.description]
        if unit := self.figures.unit(name):
            parts.append(f"In {unit}")
        elif all(map(math.isfinite, metric.bounds)):
            parts.append(f"From {metric.bounds[0]:g} to {metric.bounds[1]:g}")
        direction = f"; {DIRECTIONS[metric.better]}" if metric.better else ""
        return f"{'. '.join(parts)}{direction}."

    def scale_text(self) -> str:
        """Such as `date_error in years; lower is better`."""
        unit = self.figures.unit(self.table.primary)
        return f"{self.table.primary}{f' in {unit}' if unit else ''}; {DIRECTIONS[self.metric.better]}"

    def detail(self, result: Result) -> Detail:
        return Detail(self.table.primary, self.metrics, result.breakdowns, result.confusion, self.table.is_gold_hidden)


def range_of(row: Placing) -> str:
    if not row.rank_range:
        return ""
    best, worst = row.rank_range
    return str(best) if best == worst else f"{best}–{worst}"


def best_of_teams(view: TableView, status: Status) -> dict[str, Placing]:
    """Each team's best row of this status, best first."""
    best: dict[str, Placing] = {}
    for row in view.table.rows:
        if row.status == status and row.value is not None:
            best.setdefault(row.team, row)
    return best
