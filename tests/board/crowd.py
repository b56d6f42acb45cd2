"""A crowded campaign for the tests of pages: 40 teams with long names, two phases, and a run of every status."""

import functools
import json
import random
import tempfile
from pathlib import Path

from board.steps import EVALUATION, LATE, PHASES, PRACTICE
from support import gold_run, write

import evalkit

TASKS = ["periods", "years", "ships"]
AWKWARD = [
    "<script>alert(1)</script>",
    r"R&D_50% #1 {x} \input{y} ~$^",
    "Rijksuniversiteitsbibliotheekhandschriftenwerkgroep",
    "WWW-MMM-WWW-MMM-WWW-MMM-WWW-MMM",
    "Łódź–Straße 北京 Ελλάδα",
]
TEAMS = AWKWARD + [f"Institute for the Computational Study of Harbour Records {n}" for n in range(35)]


def run(number, split="test"):
    """Later teams are worse."""
    draw = random.Random(number)
    records = []
    for task in TASKS:
        scale = evalkit.get_task(task).scale
        for record in gold_run(task, split):
            if draw.random() < 0.08 + 0.8 * number / len(TEAMS):
                code = scale and scale.code(record["prediction"]) + round(draw.gauss(0, 1 + len(scale.labels) / 12))
                record["prediction"] = scale.label(min(max(code, 0), len(scale.labels) - 1)) if scale else ""
            records.append(record)
    return records


def make_board(board):
    evalkit.init_board(board, TASKS, title="The harbour campaign on dating and reading historical log books")
    rules = (board / "board.toml").read_text() + PHASES.format(until="2020-03-01")
    write(board / "board.toml", rules.replace("runs_per_team = 2", "runs_per_team = 3"))  # lets a third run in

    def add(team, records, submitted=EVALUATION, **options):
        path = write(board.parent / "run.jsonl", records)
        return evalkit.add_runs(board, path, team, submitted=submitted, **options)

    for number, team in enumerate(TEAMS):
        add(team, run(number), transductive=number == 3)
    for number, team in enumerate(TEAMS[:2]):
        add(team, run(number, "dev"), PRACTICE)
    add(TEAMS[1], run(41), name="second try")
    add(TEAMS[1], run(42), name="third try")
    add(TEAMS[6], run(-1), LATE, name="after hours")
    add(TEAMS[7], run(7)[1:], keep_invalid=True)
    [withdrawn] = add(TEAMS[8], run(43), name="mistake").added
    evalkit.withdraw_run(board, withdrawn.key, reason="The team sent the wrong file.")
    write(board / "board.toml", rules)
    write(board / "reported.csv", "task,system,value,source\nperiods,A paper,0.7,Table 1\n")


@functools.cache
def crowded_sites():
    """The public site, with hidden gold, and the preview, with all detail. They are built once."""
    keeper = tempfile.TemporaryDirectory()
    folder = Path(keeper.name)
    make_board(folder / "board")
    evalkit.build_board(folder / "board", folder / "site")
    evalkit.build_board(folder / "board", folder / "preview", preview=True)
    return folder / "site", folder / "preview", keeper


def rows_of(site, task):
    tables = json.loads((site / "results.json").read_bytes())["tasks"]
    return next(table["rows"] for table in tables if table["task"] == task)
