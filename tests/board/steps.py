"""The steps that the tests of boards share."""

import csv
import json
from pathlib import Path

from support import HARBOUR, cli, spoilt_run, write

import evalkit
from evalkit.board.board import open_board
from evalkit.board.tables import compute_standings
from evalkit.board.times import moment_of

PHASES = """
[[phases]]
name = "practice"
split = "dev"
until = "2020-02-15 23:59 AoE"
runs_per_team = 0
scores = "live"

[[phases]]
name = "evaluation"
split = "test"
until = "{until} 23:59 AoE"
runs_per_team = 2
scores = "sealed"
"""
PRACTICE = "2020-02-01T12:00Z"
EVALUATION = "2020-02-20T12:00Z"
LATE = "2020-03-05T12:00Z"


def init(*options, task="periods"):
    cli("leaderboard", "init", "board", "--task", task, *options)


def add_rules(text):
    write("board/board.toml", Path("board/board.toml").read_text() + text)


def add_phases(until="2020-03-01"):
    add_rules(PHASES.format(until=until))


def send(team, records, *options, board="board", code=0):
    return cli("leaderboard", "add", board, write("run.jsonl", records), "--team", team, *options, code=code)


def add(team, every, *options, task="periods", split="test", board="board", code=0):
    return send(team, spoilt_run(task, every, split), *options, board=board, code=code)


def key_of(added):
    return added.stdout.split()[1]


def built(*options):
    """The rows of the site's first table."""
    cli("leaderboard", "build", "board", "-o", "site", *options)
    return json.loads(Path("site/results.json").read_text())["tasks"][0]["rows"]


def standings(preview=False):
    """What a site would hold, without the time that its pages take."""
    board = open_board("board")
    return compute_standings(board, board.rules.phases_over(moment_of(None)), preview=preview)[0]


def rows(preview=False):
    return standings(preview).tasks[0].rows


def statuses():
    return sorted((row.team, row.status) for row in rows())


def log_rows():
    return list(csv.DictReader(HARBOUR.open(encoding="utf-8")))


def own_task(monkeypatch, documents=None, kind="dating", **options):
    """The task `log`, alone in private/, so that it can be corrected and its gold released."""
    monkeypatch.setenv("EVALKIT_TASKS", str(Path("private").resolve()))
    Path("private").mkdir(exist_ok=True)
    return evalkit.new_task("private/log", kind, documents or log_rows(), **options)
