"""What a board's site shows of a kind of task. A kind gives words and numbers, and the site draws them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalkit.kinds.items import Confusion
from evalkit.metrics.base import AnyMetric
from evalkit.metrics.breakdown import Breakdown
from evalkit.tasks.definition import Task


class Detail(NamedTuple):
    """What may be shown of one run. While the gold is hidden, any breakdown may be coarse or absent."""

    primary: str
    metrics: Mapping[str, AnyMetric]
    breakdowns: Mapping[str, Breakdown]
    confusion: Confusion | None
    is_gold_hidden: bool


class Measure(NamedTuple):
    """A column of a breakdown."""

    name: str
    meaning: str
    digits: int


class BarTable(NamedTuple):
    """A breakdown, whose first measure is also drawn as a bar from 0 to `top`."""

    title: str
    heading: str
    rows: Breakdown
    measures: list[Measure]
    top: float
    shape: str = "bar_table"


class Stretch(NamedTuple):
    """A value over some years."""

    first: int
    last: int
    value: float


class TimeChart(NamedTuple):
    title: str
    note: str
    unit: str
    stretches: list[Stretch]
    shape: str = "time_chart"


class Matrix(NamedTuple):
    title: str
    labels: Sequence[str]
    counts: Confusion
    shape: str = "matrix"


class Listing(NamedTuple):
    """A table of two columns of text."""

    title: str
    header: tuple[str, str]
    rows: Mapping[str, str]


Panel = BarTable | TimeChart | Matrix


class Figures:
    """The plain pages, which suit any kind."""

    item = "document"  # what a run has a line for
    first_recipe: str | None = None  # a baseline that makes a valid run at once

    def example(self, task: Task) -> dict[str, object]:
        """A line of a run, but for its `task`."""
        return {"id": "ID", "prediction": next(iter(task.definition.labels), "LABEL")}

    def instructions(self, task: Task) -> str:
        """What to put in such a line."""
        return "ID is the document's id in the inputs. The schema lists what a prediction may be."

    def listing(self, task: Task) -> Listing | None:
        """The task's labels, where they need explaining."""
        return None

    def unit(self, metric: str) -> str:
        return ""

    def weakest(self, detail: Detail) -> list[str]:
        """Sentences that say where a run does worst."""
        metric = detail.metrics[detail.primary]
        sentences = []
        for by, rows in detail.breakdowns.items():
            if found := worst_rows(rows, detail.primary, metric.better, 1):
                name, value = found[0]
                sentences.append(f"By {by}, it is weakest on {name}: {detail.primary} {value:.{metric.digits}f}.")
        return sentences

    def panels(self, detail: Detail) -> list[Panel]:
        tables = [self.bar_table(detail, by, detail.primary) for by in detail.breakdowns]
        return [table for table in tables if table]

    def bar_table(self, detail: Detail, by: str, drawn: str, own: Sequence[Measure] = ()) -> BarTable | None:
        """The breakdown `by`, if the run has it. `own` explains the columns that are not the kind's metrics."""
        rows = detail.breakdowns.get(by)
        if not rows:
            return None
        known = {name: Measure(name, metric.description, metric.digits) for name, metric in detail.metrics.items()}
        known["n"] = Measure("n", f"How many {self.item}s", 0)
        known |= {measure.name: measure for measure in own}
        names = [name for name in next(iter(rows.values())) if name in known]
        if not names:
            return None
        names.sort(key=lambda name: (name != drawn, name == "n"))
        top = max(row[names[0]] or 0 for row in rows.values())
        if names[0] in detail.metrics and detail.metrics[names[0]].bounds[1] < float("inf"):
            top = detail.metrics[names[0]].bounds[1]
        return BarTable(f"By {by}", by.capitalize(), rows, [known[name] for name in names], top or 1)


def worst_rows(rows: Breakdown, column: str, better: int, count: int) -> list[tuple[str, float]]:
    """The worst rows by a column, with their values. A row that is as good as the best is not among them."""
    values = {name: float(value) for name, row in rows.items() if (value := row.get(column)) is not None}
    ordered = sorted(values.items(), key=lambda pair: better * pair[1])
    return [pair for pair in ordered[:count] if pair[1] != ordered[-1][1]]
