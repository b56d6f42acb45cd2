"""Results and comparisons as a table, JSON, Markdown, LaTeX or CSV."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from evalkit.errors import UsageError, unknown
from evalkit.files.render import Cell, markdown_text, render
from evalkit.files.stored import json_bytes
from evalkit.kinds.registry import get_kind
from evalkit.metrics.breakdown import Breakdown
from evalkit.scoring.result import Result, figure, marks

if TYPE_CHECKING:
    from evalkit.scoring.compare import Comparison

FORMATS = ("table", "json", "markdown", "latex", "csv")
WIDTH = 80


def report(
    scored: "Result | Comparison | Sequence[Result] | Sequence[Comparison]",
    format: str = "table",
    *,
    by: Collection[str] | str = (),
    confusion: bool = False,
    items: bool = False,
) -> str:
    """Render what `score` or `compare` returns. JSON always has all that it holds.

    `by` and `confusion` add those tables to results. `items` lists where two compared runs differ.
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    given = list(scored) if isinstance(scored, Sequence) else [scored]
    results = [one for one in given if isinstance(one, Result)]
    if len(results) == len(given):
        return _report_results(results, format, [by] if isinstance(by, str) else by, confusion)
    from evalkit.scoring.compare import Comparison

    comparisons = [one for one in given if isinstance(one, Comparison)]
    if len(comparisons) < len(given):
        raise UsageError("`report` takes what `score` returns, or what `compare` does.")
    return report_comparisons(comparisons, format, items=items)


def _report_results(results: Sequence[Result], format: str, by: Collection[str], confusion: bool) -> str:
    if absent := [name for name in by for result in results if name not in result.breakdowns]:
        raise UsageError(f"The results have no breakdown by {absent[0]}; give `score` the same `by`.")
    if format == "json":
        return json_bytes(results).decode()
    if format == "csv":
        return _csv(results, by, confusion)
    parts = [] if format == "table" else [summary(results, format)]
    for result in results:
        if format == "table":
            parts.append(_full(result))
        title = "" if format == "table" else _caption(f"{result.run} on {result.task}", format)
        parts += [title + _breakdown(name, result.breakdowns[name], format) for name in by]
        if confusion and result.confusion:
            parts.append(title + _confusion(result, format))
    return "\n".join(parts)


def summary(results: Sequence[Result], format: str = "table") -> str:
    """A row for each result, and a table for each primary metric."""
    tables = []
    for kind, primary in dict.fromkeys((result.kind, result.primary) for result in results):
        chosen = [result for result in results if (result.kind, result.primary) == (kind, primary)]
        others = [name for name in get_kind(kind).summary if name != primary]
        others = others[:1] if format == "table" else others
        rows = [
            [
                r.task,
                _marked(r.run, marks(r.info)),
                figure(primary, r.value),
                interval_text(primary, r.intervals.get(primary)),
                *(figure(n, r.metrics[n]) for n in others),
            ]
            for r in chosen
        ]
        tables.append(render(["task", "run", primary, "95% interval", *others], rows, format))
    return "\n".join(tables)


def interval_text(metric: str, interval: tuple[float, float] | None) -> str:
    return " to ".join(figure(metric, end) for end in interval) if interval else ""


def range_text(bounds: tuple[int, int]) -> str:
    return f"{bounds[0]}-{bounds[1]}"


def _marked(run: str, run_marks: list[str]) -> str:
    """A run's name, with the marks that make it unlike the others in a table."""
    shown = [mark for mark in run_marks if not mark.startswith("trained on")]
    return f"{run} ({', '.join(shown)})" if shown else run


def _caption(text: str, format: str) -> str:
    text = " ".join(text.split())
    return (
        f"% {text}\n" if format == "latex" else f"{markdown_text(text)}\n\n" if format == "markdown" else _folded(text)
    )


def _folded(text: str) -> str:
    from textwrap import fill

    return (text if len(text) <= WIDTH else fill(text, WIDTH, break_on_hyphens=False)) + "\n"


def _signature(signature: str) -> str:
    return _folded(signature.replace("|", "| ")).replace("| ", "|")


def _full(result: Result) -> str:
    rows = [
        [name, figure(name, value), interval_text(name, result.intervals.get(name))]
        for name, value in result.metrics.items()
    ]
    rows[0][0] += " (primary)"
    notes = ", ".join([f"{result.split}, {result.n:,} items in {result.groups:,} groups", *marks(result.info)])
    return (
        _folded(f"{result.run}: {result.task} ({notes})")
        + render(["metric", "value", "95% interval"], rows)
        + _signature(result.signature)
    )


def _breakdown(name: str, breakdown: Breakdown, format: str) -> str:
    columns = list(next(iter(breakdown.values())))
    rows = [[key, *(cell_figure(name, column, row[column]) for column in columns)] for key, row in breakdown.items()]
    return render([name, *columns], rows, format)


def cell_figure(breakdown: str, column: str, value: float | None) -> str:
    return figure("macro_f1" if (breakdown, column) == ("class", "f1") else column, value)  # a label's F1 is 0 to 1


def _confusion(result: Result, format: str) -> str:
    labels, matrix = list(result.breakdowns["class"]), result.confusion or {}
    grid = render(
        ["gold \\ predicted", *labels],
        [[gold, *(row.get(label, 0) for label in labels)] for gold, row in matrix.items()],
        format,
    )
    if format != "table" or grid.index("\n") <= WIDTH:
        return grid
    return render(["gold", "predicted", "n"], [[gold, *cell] for gold, row in matrix.items() for cell in row.items()])


def _csv(results: Sequence[Result], by: Collection[str], confusion: bool) -> str:
    """One long table at full precision, whatever is asked for."""
    rows: list[list[Cell]] = []
    for r in results:
        cells: list[tuple[Cell, ...]] = [
            ("", "", name, value, *r.intervals.get(name, (None, None))) for name, value in r.metrics.items()
        ]
        cells += [
            (name, key, *cell, None, None)
            for name in by
            for key, row in r.breakdowns[name].items()
            for cell in row.items()
        ]
        cells += [
            ("confusion", key, *cell, None, None)
            for key, row in (r.confusion or {}).items()
            for cell in row.items()
            if confusion
        ]
        rows += [[r.run, r.task, *cell, "; ".join(marks(r.info)), r.signature] for cell in cells]
    return render(["run", "task", "by", "row", "metric", "value", "low", "high", "marks", "signature"], rows, "csv")


def report_comparisons(comparisons: Sequence["Comparison"], format: str = "table", *, items: bool = False) -> str:
    """In JSON, one task gives an object and several give a list."""
    if format == "json":
        return json_bytes(comparisons[0] if len(comparisons) == 1 else comparisons).decode()
    if format == "csv":
        return _differences(comparisons, format) if items else _pairs_csv(comparisons)
    parts = [part for comparison in comparisons for part in _comparison(comparison, format)]
    if items:
        parts.append(_differences(comparisons, format))
    return "\n".join(parts)


def _differences(comparisons: Sequence["Comparison"], format: str) -> str:
    rows = [[c.task, d.id, d.gold, d.a, d.b, d.better] for c in comparisons for d in c.differences or ()]
    return render(["task", "id", "gold", "a", "b", "better"], rows, format)


def _pairs_csv(comparisons: Sequence["Comparison"]) -> str:
    rows = [(c.task, c.metric, p.a, p.b, p.difference, p.p_value) for c in comparisons for p in c.pairs]
    return render(["task", "metric", "a", "b", "difference", "p_value"], rows, "csv")


def _comparison(comparison: "Comparison", format: str) -> Iterator[str]:
    metric = comparison.metric
    places: list[list[Cell]] = []
    for run in comparison.runs:
        score = [figure(metric, run.value), interval_text(metric, run.interval)]
        places.append([run.rank, range_text(run.rank_range), _marked(run.run, run.marks), *score])
    yield _caption(comparison.task, format) + render(["rank", "range", "run", metric, "95% interval"], places, format)
    pairs = [[pair.a, pair.b, figure(metric, pair.difference), f"{pair.p_value:.4f}"] for pair in comparison.pairs]
    yield render(["a", "b", "a - b", "p (corrected)"], pairs, format)
    if comparison.differences is not None and format == "table":
        better = Counter(difference.better for difference in comparison.differences)
        nearer = f"a is nearer the gold on {better['a']:,}, b on {better['b']:,}"
        yield _folded(f"The runs differ on {len(comparison.differences):,} items: {nearer}.")
