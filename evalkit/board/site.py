"""The site's files, from the standings. The same standings give the same bytes."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from jinja2 import Environment
from markupsafe import Markup

from evalkit.board.downloads import as_csv
from evalkit.board.pages import charts, glossary
from evalkit.board.pages.axis import Axis
from evalkit.board.pages.floats import PREAMBLE
from evalkit.board.pages.latex import summary_tables, task_tables
from evalkit.board.pages.prose import as_html
from evalkit.board.pages.take_part import guide
from evalkit.board.pages.view import TableView, best_of_teams, range_of
from evalkit.board.rules import Rules
from evalkit.board.standings import Placing, Standings
from evalkit.files.pages import new_templates
from evalkit.files.stored import json_bytes
from evalkit.submissions.schema import submission_schema
from evalkit.tasks.definition import Task

RESULTS = "results.json"
MARKER = ".nojekyll"  # tells GitHub Pages to serve the files as they are

Files = Iterator[tuple[str, str | bytes]]


class Drops(NamedTuple):
    """Each team's best row on a task, and on its cross-genre twin."""

    same: TableView
    cross: TableView
    axis: Axis
    rows: list[tuple[Placing, Placing]]


def site_files(standings: Standings, tasks: dict[str, Task], rules: Rules) -> dict[str, bytes]:
    files = _Site(standings, tasks, rules).files()
    return {path: content.encode(errors="replace") if isinstance(content, str) else content for path, content in files}


class _Site:
    def __init__(self, standings: Standings, tasks: dict[str, Task], rules: Rules) -> None:
        self.standings = standings
        self.rules = rules
        last = standings.phases[-1].name
        self.views = [TableView(one, tasks[one.task], is_last_phase=one.phase == last) for one in standings.tasks]
        self.by_task: dict[str, list[TableView]] = {}  # the last phase first
        for view in self.views:
            self.by_task.setdefault(view.table.task, []).append(view)
        self.finals = [views[0] for views in self.by_task.values()]
        self.fronts = [next((view for view in views if view.ranked), views[0]) for views in self.by_task.values()]

    def files(self) -> Files:
        summary = summary_tables(self.finals)
        tables = {view: task_tables(view) for view in self.views}
        yield MARKER, ""
        yield "style.css", _templates().get_template("site/style.css").render()
        yield self._page("index.html", "overview.html", None, drops=list(self._drops()))
        yield RESULTS, json_bytes(self.standings)
        yield "results.csv", as_csv(self.standings.tasks)
        yield "summary.tex", f"{PREAMBLE}\n{summary}"
        opening = [PREAMBLE, summary] if len(self.finals) > 1 else [PREAMBLE]
        yield "results.tex", "\n".join([*opening, *(tables[view] for view in self.finals)])
        for number, view in enumerate(self.finals):
            steps = guide(view.task, self.standings, self.rules)
            if number == 0:
                yield self._page("take-part.html", "take-part.html", view, guide=steps)
            yield self._page(f"{view.folder}/take-part.html", "take-part.html", view, guide=steps)
            yield self._page(f"{view.folder}/about.html", "about.html", view)
            yield f"{view.folder}/schema.json", json_bytes(submission_schema(view.task))
        for view in self.views:
            yield f"{view.folder}/results.tex", f"{PREAMBLE}\n{tables[view]}"
            yield from self._table_files(view)

    def _table_files(self, view: TableView) -> Files:
        yield self._page(f"{view.folder}/index.html", "task.html", view, siblings=self.by_task[view.table.task][::-1])
        yield f"{view.folder}/results.csv", as_csv([view.table])
        if view.drawn:
            from evalkit.board.pages.picture import ranking_pdf  # a board with sealed scores does not wait for it

            yield f"{view.folder}/ranking.pdf", ranking_pdf(view)
        # Each run's page lists the others, so their lines are made once.
        line = Markup('<li><a href="run-{}.html">{}</a> <span>{}</span></li>')
        lines = {row.key: line.format(row.key, row.label, view.figure(row.value)) for row in view.ranked}

        def items(rows: list[Placing]) -> Markup:
            return Markup("".join([lines[row.key] for row in rows]))

        for row in view.table.rows:
            if row.result:
                yield self._page(f"{view.folder}/run-{row.key}.html", "run.html", view, row=row, items=items)

    def _page(self, path: str, template: str, view: TableView | None, **own: object) -> tuple[str, str]:
        shared = {"board": self.standings, "rules": self.rules, "fronts": self.fronts}
        page = _templates().get_template(f"site/{template}")
        return path, page.render(shared | own, view=view, root="../" * path.count("/"))

    def _drops(self) -> Iterator[Drops]:
        finals = {view.table.task: view for view in self.finals}
        for cross in self.finals:
            same = finals.get(cross.task.definition.same_genre or "")
            if same is None or same.table.primary != cross.table.primary:
                continue
            rows = []
            for status in ("ranked", "reported"):
                first = best_of_teams(same, status)
                rows += [(first[team], row) for team, row in best_of_teams(cross, status).items() if team in first]
            if rows:
                yield Drops(same, cross, Axis.around(row.value or 0 for pair in rows for row in pair), rows)


@cache
def _templates() -> Environment:
    templates = new_templates()
    templates.globals |= {
        "statuses": glossary.STATUSES,
        "mark_meanings": glossary.mark_meanings,
        "counted": glossary.counted,
        "drawing": charts.drawing,
        "bar_rows": charts.bar_rows,
        "has_gaps": charts.has_gaps,
        "range_of": range_of,
        "markdown": as_html,
        "utc": _utc,
    }
    return templates


def _utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
