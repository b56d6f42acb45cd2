"""What participants get of a bundle: its pages, in Markdown, and each task's data and starting kit."""

import shlex
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from evalkit.authoring.release import write_release
from evalkit.board.board import Board
from evalkit.bundles.archive import Files, files_in
from evalkit.bundles.rounds import Round, timestamp
from evalkit.bundles.samples import blank_run
from evalkit.files.render import Cell, markdown_text, render
from evalkit.files.stored import json_bytes
from evalkit.submissions.schema import submission_schema
from evalkit.tasks.definition import Task


def logo() -> bytes:
    """Both platforms want an image. Organisers can change it there."""
    return (files("evalkit") / "templates/bundle-logo.png").read_bytes()


def public_data(board: Board, task: Task) -> Files:
    """The task's release, at the board's stage. A built-in task has none: participants fetch its data themselves."""
    if task.is_built_in:
        return {}
    with TemporaryDirectory() as scratch:
        write_release([task], Path(scratch), board.stage)
        return files_in(Path(scratch))


def starting_kit(board: Board, rounds: Sequence[Round], sending: str) -> Files:
    """For one task's rounds. A split whose inputs are not out yet has no example."""
    task = rounds[0].task
    kit = {
        "README.md": f"# {task.name}\n\n{taking_part(board, rounds, sending)}".encode(),
        "schema.json": json_bytes(submission_schema(task)),
    }
    for one in _with_inputs(board, rounds):
        kit[f"example-{one.phase.split}.jsonl"] = blank_run(one)
    return kit


def overview(board: Board, rounds: Sequence[Round]) -> str:
    lines = []
    for task in _tasks(rounds):
        title = "" if task.definition.title == task.name else f": {markdown_text(task.definition.title)}"
        lines.append(f"- `{task.name}`{title}")
    return _page(f"# {markdown_text(board.rules.title)}", board.rules.about, "\n".join(lines))


def cards(rounds: Sequence[Round]) -> str:
    return _page(*dict.fromkeys(task.card or task.name for task in _tasks(rounds)))


def evaluation(rounds: Sequence[Round]) -> str:
    header = ["task", "phase", "split", "ends (UTC)", "runs", "ranking", "ranked by"]
    rows: list[list[Cell]] = []
    for one in rounds:
        end = timestamp(one.end) if one.end else "never"
        limit = str(one.phase.runs_per_team or "no limit")
        shown = "after the end" if one.phase.scores == "sealed" else "live"
        rows.append([one.task.name, one.phase.name, one.phase.split, end, limit, shown, one.task.definition.primary])
    meanings = []
    for name, metric in {name: metric for one in rounds for name, metric in one.metrics.items()}.items():
        direction = {1: " Higher is better.", -1: " Lower is better."}.get(metric.better, "")
        meanings.append(f"- `{name}`: {markdown_text(metric.description.rstrip('.'))}.{direction}")
    invalid = "An invalid run fails with the line and the cause in its error log, and uses up none of your runs."
    return _page(render(header, rows, "markdown"), "\n".join(meanings), invalid)


def taking_part(board: Board, rounds: Sequence[Round], sending: str) -> str:
    parts = ["A run is a JSON Lines file with a line for each item. A table with `id` and `prediction` does as well."]
    for one in {one.task.name: one for one in _with_inputs(board, rounds)}.values():
        parts += [f"A line for {one.task.name}:", _code([blank_run(one).decode().partition("\n")[0]])]
    commands = [f"pip install {shlex.quote(board.rules.install)}"] if board.rules.install else []
    for one in rounds:
        commands.append(_validate_command(one))
    where = "" if all(one.task.is_built_in for one in rounds) else " in the folder of the task's data"
    parts += [f"Check your run with evalkit{where}, before you send it:", _code(list(dict.fromkeys(commands))), sending]
    if built_in := [task for task in _tasks(rounds) if task.is_built_in]:
        fetching = [f"evalkit data fetch --task {task.name}@{task.definition.version}" for task in built_in]
        parts += ["The data comes from its own source:", _code(fetching)]
    return _page(*parts)


def terms(rounds: Sequence[Round]) -> str:
    parts = ["Send runs from one account for each team."]
    for task in _tasks(rounds):
        corpus = task.corpus
        parts.append(f"The licence of {markdown_text(corpus.title)}: {markdown_text(corpus.licence)}")
        parts += [markdown_text(corpus.warning), corpus.citation and f"Please cite: {markdown_text(corpus.citation)}"]
    return _page(*dict.fromkeys(parts))


def _validate_command(one: Round) -> str:
    task = one.task
    named = f"{task.name}@{task.definition.version}" if task.is_built_in else f"{task.name} --tasks-dir ."
    return f"evalkit validate run.jsonl --split {one.phase.split} --task {named}"


def _with_inputs(board: Board, rounds: Sequence[Round]) -> list[Round]:
    return [one for one in rounds if board.stage != "train" or not one.is_gold_hidden]


def _tasks(rounds: Sequence[Round]) -> list[Task]:
    return list({one.task.name: one.task for one in rounds}.values())


def _code(lines: Sequence[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)


def _page(*parts: str) -> str:
    return "\n\n".join(part.rstrip() for part in parts if part) + "\n"
