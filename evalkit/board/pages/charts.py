"""Where the parts of a chart go. Places are percentages, so that a chart stretches and its text does not."""

from collections.abc import Iterator
from typing import NamedTuple

from evalkit.board.pages.axis import Axis
from evalkit.kinds.figures import BarTable, Measure, TimeChart


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    is_negative: bool
    title: str


class Drawing(NamedTuple):
    boxes: list[Box]
    years: list[tuple[float, str]]  # each tick's place, and its text
    values: list[tuple[float, str]]
    zero: float


def drawing(chart: TimeChart) -> Drawing:
    start = chart.stretches[0].first
    length = chart.stretches[-1].last + 1 - start
    axis = Axis.around([0, *(stretch.value for stretch in chart.stretches)])

    def across(year: float) -> float:
        return round(100 * (year - start) / length, 2)

    def down(value: float) -> float:
        return round(100 - 100 * axis.share(value), 2)

    boxes = []
    for first, last, value in chart.stretches:
        width = round(across(last + 1) - across(first), 2)
        height = round(abs(down(value) - down(0)), 2)
        title = f"{first}–{last}: {value:z.1f}"
        boxes.append(Box(across(first), down(max(value, 0)), width, height, value < 0, title))
    ticks = Axis.around([start, start + length], most_steps=6).ticks
    years = [tick for tick in ticks if start <= tick <= start + length and tick % 1 == 0]
    if len(years) < 2:
        years = [start, start + length]
    return Drawing(
        boxes,
        [(across(year), f"{year:.0f}") for year in dict.fromkeys(years)],
        [(down(tick), axis.text(tick)) for tick in axis.ticks],
        down(0),
    )


def bar_rows(table: BarTable) -> Iterator[tuple[str, str, str, list[tuple[str, str]]]]:
    """Each row's name, the length of its bar, the figure that the bar draws, and its other figures with their names."""
    drawn, *others = table.measures
    for name, row in table.rows.items():
        length = 100 * min(max((row[drawn.name] or 0) / table.top, 0), 1)
        rest = [(measure.name, _figure(row[measure.name], measure)) for measure in others]
        yield name, f"{length:.1f}", _figure(row[drawn.name], drawn), rest


def has_gaps(table: BarTable) -> bool:
    return any(row[measure.name] is None for row in table.rows.values() for measure in table.measures)


def _figure(value: float | None, measure: Measure) -> str:
    return "–" if value is None else f"{value:z,.{measure.digits}f}"
