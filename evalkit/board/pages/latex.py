"""The tables for a campaign's overview paper: one for each task, and the teams across the tasks."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from evalkit.board.pages.floats import Line, PaperTable, floats, text_of
from evalkit.board.pages.glossary import counted, mark_meanings
from evalkit.board.pages.view import TableView, best_of_teams, range_of
from evalkit.board.standings import Placing, Status

MOST_TASKS = 6  # in one table across tasks
SECTIONS: dict[Status, str] = {
    "ranked": "",
    "late": "Late, not ranked",
    "reported": "Reported elsewhere, not scored here",
}


def task_tables(view: TableView) -> str:
    table = view.table
    if not view.drawn:
        return f"% {table.task} has no scores to show.\n"
    marks = mark_meanings(mark for row in view.drawn for mark in row.marks)
    letters = {mark: _letter(number) for number, mark in enumerate(marks)}
    notes = [text_of(f"Version {table.version}, {table.split}. Score: {view.scale_text()}.")]
    if any(row.rank and range_of(row) != str(row.rank) for row in view.ranked):
        notes.append(r"In brackets: the ranks that paired tests at the 5\% level cannot rule out.")
    if any(row.would_rank for row in view.drawn):
        notes.append("A late run shows the rank that it would have had.")
    notes += [rf"\textsuperscript{{{letters[mark]}}}{text_of(meaning)}." for mark, meaning in marks.items()]
    if others := len(table.rows) - len(view.drawn):
        notes.append(f"Not shown: {counted(others, 'run')} without a rank.")
    header = ["System", "Rank", "Score", r"95\% CI"] if view.first else ["System", "Score"]
    lines = [_task_line(view, row, letters) for row in view.drawn]
    label = view.folder.removeprefix("tasks/").replace("/", ".")
    return floats(PaperTable(header, lines, f"Results on {table.task}", notes, label))


def _task_line(view: TableView, row: Placing, letters: dict[str, str]) -> Line:
    place = str(row.rank or row.would_rank or "")
    if row.rank and range_of(row) != place:
        place += f" ({range_of(row).replace('–', '--')})"
    score = _number(view.figure(row.value), is_best=row.rank == 1)
    interval = "--".join(_number(view.figure(end)) for end in view.interval(row) or ())
    marks = ",".join(letters[mark] for mark in row.marks)
    cells = [place, score, interval] if view.first else [score]
    return Line(SECTIONS[row.status], row.label, cells, rf"\textsuperscript{{{marks}}}" if marks else "")


def summary_tables(views: Sequence[TableView]) -> str:
    """Each team's best run on each task."""
    scored = [view for view in views if view.drawn]
    if not scored:
        return "% There are no scores to show.\n"
    return "\n".join(map(_summary, _batches(scored)))


def _batches(views: list[TableView]) -> Iterator[list[TableView]]:
    """All the tasks in one table if they fit. Or else corpus by corpus, with small corpora of one kind together."""
    if len(views) <= MOST_TASKS:
        yield views
        return
    batch: list[TableView] = []
    for _, grouped in groupby(views, lambda view: view.task.corpus.title):
        corpus = list(grouped)
        if batch and (len(batch) + len(corpus) > MOST_TASKS or type(batch[0].figures) is not type(corpus[0].figures)):
            yield batch
            batch = []
        batch += corpus
        while len(batch) > MOST_TASKS:
            yield batch[:MOST_TASKS]
            batch = batch[MOST_TASKS:]
    yield batch


def _summary(views: list[TableView]) -> str:
    lines = _team_lines(views, "ranked")
    lines.sort(key=lambda line: line.section)
    lines += _team_lines(views, "reported")
    names = [view.table.task for view in views]
    corpus = names[0].rpartition("-")[0]
    has_corpus = len(names) > 1 and bool(corpus) and all(name.startswith(f"{corpus}-") for name in names)
    if has_corpus:
        names = [name.removeprefix(f"{corpus}-") for name in names]
    header = ["Team", *(_heading(name, view) for name, view in zip(names, views, strict=True))]
    by_metric: dict[str, list[str]] = {}
    for name, view in zip(names, views, strict=True):
        by_metric.setdefault(view.table.primary, []).append(name)
    metrics = [f"{metric} on {', '.join(tasks)}" for metric, tasks in by_metric.items()]
    notes = [text_of(f"Scores: {'; '.join(metrics)}.")]
    legend = {
        r"\textbf": "Bold: first.",
        r"\underline": r"Underlined: not significantly behind the first, at the 5\% level.",
        r"\dagger": r"$\dagger$:~transductive.",
        r"\downarrow": r"$\downarrow$:~lower is better.",
    }
    cells = " ".join([*header, *(cell for line in lines for cell in line.cells)])
    notes += [meaning for command, meaning in legend.items() if command in cells]
    caption = f"Each team's best score on {f'the tasks of {corpus}' if has_corpus else 'each task'}"
    return floats(PaperTable(header, lines, caption, notes, f"summary.{views[0].table.task}"))


def _team_lines(views: list[TableView], status: Status) -> list[Line]:
    """By the teams' mean place, where a task that a team did not enter counts as last place."""
    bests = [best_of_teams(view, status) for view in views]
    places = [{team: place for place, team in enumerate(best)} for best in bests]
    teams = {team for best in bests for team in best}
    lines = []
    for team in sorted(teams, key=lambda team: (sum(one.get(team, len(one)) for one in places), team)):
        rows = [best.get(team) for best in bests]
        is_baseline = all("baseline" in row.marks for row in rows if row)
        cells = [_summary_cell(view, row) for view, row in zip(views, rows, strict=True)]
        lines.append(Line("Baselines" if is_baseline else SECTIONS[status], team, cells))
    return lines


def _summary_cell(view: TableView, row: Placing | None) -> str:
    if row is None:
        return "--"
    number = _number(view.figure(row.value), is_best=row.rank == 1)
    if row.rank != 1 and row.key in view.front:
        number = rf"\underline{{{number}}}"
    return rf"$^\dagger${number}" if "transductive" in row.marks else number


def _heading(name: str, view: TableView) -> str:
    """A task's name, folded over a narrow column."""
    lines = [""]
    longest = 11 if name[1:].islower() else 6
    for piece in re.findall(rf"[^-_]{{1,{longest}}}[-_]?|[-_]", name):
        if lines[-1] and len(lines[-1] + piece) >= longest:
            lines.append("")
        lines[-1] += piece
    text = r"\\".join(rf"\strut {text_of(line)}" for line in lines)
    arrow = r"$\downarrow$" if view.metric.better < 0 else ""
    return rf"\shortstack[r]{{{text}{arrow}}}"


def _letter(number: int) -> str:
    return chr(ord("a") + number % 26) * (1 + number // 26)


def _number(text: str, *, is_best: bool = False) -> str:
    text = text.replace("-", "$-$")
    return rf"\textbf{{{text}}}" if is_best else text
