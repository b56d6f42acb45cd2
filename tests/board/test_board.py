"""A board: its rules, its runs, and the site's data."""

import csv
import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import HARBOUR, cli, gold_run, refusal, spoilt_run, start, tree, write

import evalkit
from evalkit.board.rules import parse_time

TEAMS = ["<script>alert(1)</script>", "=1+1", "a_b & 50%", "../x", "\\input{x} #$^~[", "Équipe “d’été”"]


def init(*options, task="periods"):
    cli("leaderboard", "init", "board", "--task", task, *options)


def add(team, every, *options, task="periods", code=0):
    return cli(
        "leaderboard", "add", "board", write("run.jsonl", spoilt_run(task, every)), "--team", team, *options, code=code
    )


def built(*options):
    cli("leaderboard", "build", "board", "-o", "site", *options)
    return json.loads(Path("site/results.json").read_text())["tasks"][0]["rows"]


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def test_who_takes_a_rank():
    init("--deadline", "2020-03-01 23:59 AoE")
    in_time = ["--submitted", "2020-03-02 11:59:30 UTC"]
    add("a", 3, *in_time), add("b", 2, *in_time, "--transductive"), add("us", 1, "--baseline")
    add("late", 50, "--submitted", "2020-03-02 12:00 UTC")
    cli("leaderboard", "add", "board", write("bad.jsonl", gold_run("periods")[1:]), "--team", "bad", "--keep-invalid")
    write("board/reported.csv", "task,system,value,source\nperiods,paper,0.9,A paper\n")
    rows = built()
    assert [(row["team"], row["status"], row["rank"], row["marks"]) for row in rows] == [
        ("late", "late", None, []),
        ("paper", "reported", None, []),
        ("a", "ranked", 1, []),
        ("b", "ranked", 2, ["transductive"]),
        ("us", "ranked", 3, ["baseline"]),
        ("bad", "invalid", None, []),
    ]
    assert "missing" in rows[-1]["note"] and rows[2]["value"] == evalkit.score(spoilt_run("periods", 3))[0].value


@pytest.mark.parametrize("text", ["2027-03-01 00:00 AoE", "2027-03-01 13:00 Europe/Rome", "2027-03-01T07:00-05:00"])
def test_time_zones(text):
    assert parse_time(text) == datetime(2027, 3, 1, 12, tzinfo=UTC)


def test_a_deadline_needs_a_zone():
    assert "zone" in refusal("leaderboard", "init", "b", "--task", "years", "--deadline", "2027-03-01 23:59", code=2)


def test_add_keeps_the_original_and_never_overwrites():
    init()
    add("Quill", 2), add("quill ", 3)
    assert "already on the board" in add("Quill", 2, code=1).stderr
    assert "already sent the 2 runs" in add("QUILL", 4, code=1).stderr
    assert "not a task of this board" in add("Other", 4, task="years", code=1).stderr
    kept = {path.read_bytes() for path in Path("board/runs").glob("*/run.jsonl")}
    assert kept == {write("a", spoilt_run("periods", every)).read_bytes() for every in (2, 3)}


def test_adds_at_once_keep_the_limit():
    init()
    runs = [write(f"{every}.jsonl", spoilt_run("periods", every)) for every in range(2, 7)]
    adding = [start("leaderboard", "add", "board", run, "--team", "a") for run in runs]
    assert sorted(one.wait() for one in adding) == [0, 0, 1, 1, 1] and len(built()) == 2


@pytest.mark.data
def test_a_folder_of_official_runs(reference):
    init("--task", "dadoeval-1b", task="dadoeval-1a")
    for path in reference.glob("dadoeval/*.tsv"):
        write(f"official/{path.name}", path.read_bytes())
    cli("leaderboard", "add", "board", "official")
    assert [(row["team"], row["name"], round(row["value"], 3)) for row in built()] == [("plain-svm", "run 1", 0.934)]


def test_a_plain_folder_of_runs_is_a_board():
    write("board/first.jsonl", gold_run("years")), write("board/second.jsonl", spoilt_run("years", 2))
    assert [(row["team"], row["rank"]) for row in built()] == [("first", 1), ("second", 2)]


def test_the_same_inputs_give_the_same_bytes_and_verify_holds_them():
    init(), add("a", 3), add("b", 2), built()
    shutil.copytree("board", "moved")
    assert start("leaderboard", "build", "moved", "-o", "again").wait() == 0 and tree("site") == tree("again")
    cli("leaderboard", "verify", "board", "site")
    write("again/index.html", Path("site/index.html").read_text().replace("0.6", "0.9"))
    assert "index.html is not what" in cli("leaderboard", "verify", "board", "again", code=1).stdout
    add("c", 9)
    assert "c is published as absent, and is rank 1" in cli("leaderboard", "verify", "board", "site", code=1).stdout


def test_a_run_that_was_edited_is_invalid():
    init(), add("a", 3)
    write(next(Path("board/runs").glob("*/run.jsonl")), gold_run("periods"))
    assert "has changed" in built()[0]["note"]


def test_a_gold_correction_reports_the_ranks_that_moved(monkeypatch):
    rows = list(csv.DictReader(HARBOUR.open()))
    evalkit.new_task("private/log", "dating", rows, step=75)
    monkeypatch.setenv("EVALKIT_TASKS", "private")
    init(task="log"), add("a", 100, task="log"), add("b", 1, task="log"), built()
    flipped = [row | {"date": 1900 if row["date"] < "1875" else 1800} for row in rows]
    evalkit.new_task("private/log", "dating", flipped, step=75, version="2")
    assert "  b: 2 -> 1\n  a: 1 -> 2" in cli("leaderboard", "build", "board", "-o", "site").stdout


def test_a_public_board_holds_no_gold_and_is_sealed_until_the_deadline(private, monkeypatch):
    init("--deadline", "2999-01-01 AoE")
    run = write("run.jsonl", spoilt_run("periods", 3))
    monkeypatch.delenv("EVALKIT_TASKS")
    cli("leaderboard", "add", "board", run, "--team", "a"), cli("leaderboard", "check", "board")
    assert b"year" not in Path("board/tasks/periods/splits/test.jsonl").read_bytes()
    assert "needs its gold" in refusal("leaderboard", "build", "board", "--preview")
    (row,) = built("--tasks-dir", private)
    assert (row["status"], row["value"], row["result"]) == ("valid", None, None)
    assert not any(b"0.66" in content for content in tree("site").values())
    assert built("--tasks-dir", private, "--preview")[0]["rank"] == 1


def test_a_pull_request_cannot_backdate_its_run():
    init("--deadline", "2020-01-01 AoE"), add("a", 3, "--submitted", "2019-12-01 UTC")
    (folder,) = Path("board/runs").glob("[!.]*")
    cli("leaderboard", "check", "board", folder, "--received", "2019-12-02T10:00:00Z")
    assert "after the deadline" in cli("leaderboard", "check", "board", folder, code=1).stdout


def test_the_site_holds_no_text_and_no_gold():
    init(task="ships"), add("a", 3, task="ships"), built()
    site = b"".join(tree("site").values()).decode()
    documents = evalkit.load_split("ships")
    assert not [d for d in documents if d.id in site or d.text[:30] in site or d.answers["master"][0].text in site]


@pytest.fixture
def odd_teams(tmp_path):
    init("--title", TEAMS[0])
    for every, team in enumerate(TEAMS, 2):
        add(team, every)
    assert sorted(row["team"] for row in built()) == sorted(TEAMS)


def test_team_names_stay_text(odd_teams, tmp_path):
    assert not any(b"<script>alert" in page for path, page in tree("site").items() if path.endswith(".html"))
    teams = {row["team"] for row in csv.DictReader(Path("site/results.csv").open(encoding="utf-8"))}
    assert teams == {"'=1+1" if team == "=1+1" else team for team in TEAMS}
    assert {path.name for path in tmp_path.iterdir()} == {"board", "site", "run.jsonl"}
    assert all(path.name.replace("-", "").isalnum() for path in Path("board/runs").glob("[!.]*"))


def test_the_latex_compiles(odd_teams):
    write(
        "paper.tex", r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{site/results}\end{document}"
    )
    done = subprocess.run([tool("pdflatex"), "-halt-on-error", "paper.tex"], capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout
    assert r"a\_b \& 50\%" in Path("site/results.tex").read_text()


def test_actionlint_passes_the_workflow():
    init("--workflow")
    subprocess.run([tool("actionlint"), "board/.github/workflows/leaderboard.yml"], check=True)


DIES_AT_A_WRITE = """
import os, sys
from evalkit.cli import main
left = int(sys.argv.pop(1))
def count(event, details):
    global left
    if event in ("os.rename", "os.remove") or (event == "open" and "w" in str(details[1])):
        if (left := left - 1) < 0:
            os.kill(os.getpid(), 9)
sys.dont_write_bytecode = True
sys.addaudithook(count)
main()
"""


def kills(*arguments):
    """Run a command again and again, killing it one write later each time, until it ends by itself."""
    for writes in range(100):
        done = subprocess.run([sys.executable, "-c", DIES_AT_A_WRITE, str(writes), *arguments], capture_output=True)
        if done.returncode != -9:
            assert writes > 1 and done.returncode == 0, done.stderr
            return
        yield


def test_a_kill_loses_no_run_and_leaves_the_site_whole():
    init(), add("a", 3), built()
    for _ in kills("leaderboard", "add", "board", write("new.jsonl", gold_run("periods")), "--team", "b"):
        assert [(row["team"], row["status"]) for row in built()] == [("a", "ranked")]
    old, new = tree("site"), tree(evalkit.build_board("board", "expected").front_page.parent)
    for _ in kills("leaderboard", "build", "board", "-o", "site"):
        assert tree("site") in (old, new)
        if tree("site") == new:
            break
    assert tree("site") == new != old


def test_build_keeps_what_is_not_its_own():
    init(), built(), write("site/CNAME", "example.org"), built(), write("thesis/chapter.txt", "Mine.")
    assert Path("site/CNAME").exists() and "holds other things" in refusal(
        "leaderboard", "build", "board", "-o", "thesis"
    )
