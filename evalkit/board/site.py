"""The site's files, from the standings. The same standings give the same bytes."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from evalkit.board.downloads import as_csv, as_latex, row_marks
from evalkit.board.rules import Rules
from evalkit.board.standings import Placing, Standings, TaskStandings
from evalkit.files.pages import render_page
from evalkit.files.stored import json_bytes
from evalkit.metrics.resample import FEW_GROUPS
from evalkit.scoring.report import SUMMARY, cell_figure, interval_text
from evalkit.scoring.result import ALL_METRICS, figure
from evalkit.submissions.schema import submission_schema
from evalkit.tasks.definition import Task

RESULTS = "results.json"
MARKER = ".nojekyll"  # tells GitHub Pages to serve the files as they are, and us that the folder is a site
LARGEST_GRID = 24  # labels; a larger confusion matrix is drawn as dots


class Axis(NamedTuple):
    """The stretch of a metric that a task's intervals are drawn on."""

    low: float
    high: float

    def at(self, value: float) -> str:
        return f"{3 + 94 * (value - self.low) / (self.high - self.low or 1):.1f}%"


class Drop(NamedTuple):
    team: str
    marks: list[str]
    same: float
    cross: float


def site_files(standings: Standings, tasks: dict[str, Task], rules: Rules) -> dict[str, bytes]:
    shared = {
        "board": standings, "rules": rules, "definitions": tasks, "figure": figure, "cell_figure": cell_figure,
        "interval_text": interval_text, "row_marks": row_marks, "metrics": ALL_METRICS, "markdown": _html,
    }  # fmt: skip
    by_name = {one.task: one for one in standings.tasks}
    twins = [
        (by_name[name], one)
        for one in standings.tasks
        if (name := tasks[one.task].definition.same_genre or "") in by_name
    ]
    drops = [(same, cross, found) for same, cross in twins if (found := _drops(same, cross))]
    pages: dict[str, str | bytes] = {
        MARKER: "",
        "index.html": render_page("overview.html", title=standings.title, root="", drops=drops, **shared),
        RESULTS: json_bytes(standings),
        "results.csv": as_csv(standings.tasks),
        "results.tex": as_latex(standings.tasks),
    }
    for one in standings.tasks:
        task, folder = tasks[one.task], f"tasks/{one.task}"
        if one.phase != standings.phases[-1].name:
            folder += f"-{one.phase}"
        schema, first = (
            json_bytes(submission_schema(task)).decode(),
            next((row.result for row in one.rows if row.result), None),
        )
        columns = [name for name in SUMMARY[task.kind] if name != one.primary and not one.is_gold_hidden]
        values = shared | {"task": task, "table": one, "root": "../../", "first": first, "few_groups": FEW_GROUPS}
        pages |= {
            f"{folder}/index.html": render_page(
                "task.html", title=one.task, axis=_axis(one), columns=columns, **values
            ),
            f"{folder}/about.html": render_page("about.html", title=f"About {one.task}", schema=schema, **values),
            f"{folder}/schema.json": schema,
            f"{folder}/results.csv": as_csv([one]),
            f"{folder}/results.tex": as_latex([one]),
        }
        for row in one.rows:
            if row.result:
                page = render_page(
                    "run.html", title=f"{row.label} on {one.task}", row=row, largest_grid=LARGEST_GRID, **values
                )
                pages[f"{folder}/run-{row.key}.html"] = page
    return {
        path: content.encode(errors="replace") if isinstance(content, str) else content
        for path, content in pages.items()
    }


def _axis(table: TaskStandings) -> Axis:
    ends = [row.value for row in table.rows if row.value is not None]
    ends += [end for row in table.rows if row.result for end in row.result.intervals.get(table.primary, ())]
    return Axis(min(ends, default=0), max(ends, default=1))


def _drops(same: TaskStandings, cross: TaskStandings) -> list[Drop]:
    """Each team's best figure on both tasks. Rows are in the order of their scores."""

    def best(table: TaskStandings) -> dict[tuple[str, str], Placing]:
        return {(row.team, row.status): row for row in reversed(table.rows) if row.value is not None}

    first, second = best(same), best(cross)
    drops = [
        Drop(row.team, row_marks(row), first[key].value or 0, row.value or 0)
        for key, row in second.items()
        if key in first
    ]
    return sorted(drops, key=lambda drop: (-ALL_METRICS[cross.primary].better * drop.cross, drop.team))


def _html(markdown: str) -> Markup:
    """No raw HTML and no images, so that a card can run or fetch nothing. Headings go one level down."""
    html = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").render(markdown)
    html = re.sub(r"<(/?)h([1-5])>", lambda tag: f"<{tag[1]}h{int(tag[2]) + 1}>", html).replace(
        "<pre>", '<pre tabindex="0">'
    )
    return Markup(
        html.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace("</table>", "</table></div>")
    )
