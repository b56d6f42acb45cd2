"""A board: its rules, its runs, and the site's data."""

import csv
import json
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from board.steps import add, built, init, rows
from support import ROOT, cli, gold_run, refusal, spoilt_run, start, survives, tree, write

import evalkit
from evalkit.board.times import parse_time

TEAMS = ["<script>alert(1)</script>", "=1+1", "a_b & 50%", "../x", "\\input{x} #$^~[", "Équipe “d’été”"]


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def test_who_takes_a_rank():
    init("--deadline", "2020-03-01 23:59 AoE")
    in_time = ["--submitted", "2020-03-02 11:59:30 UTC"]
    add("a", 3, *in_time), add("b", 2, *in_time, "--transductive"), add("us", 1, "--baseline")
    add("late", 50, "--submitted", "2020-03-02 12:00 UTC")
    cli("leaderboard", "add", "board", write("bad.jsonl", gold_run("periods")[1:]), "--team", "bad", "--keep-invalid")
    write("board/reported.csv", "task,system,value,source\nperiods,paper,0.9,A paper\n")
    listed = built()
    assert [(row["team"], row["status"], row["rank"], row["marks"]) for row in listed] == [
        ("late", "late", None, []),
        ("paper", "reported", None, []),
        ("a", "ranked", 1, []),
        ("b", "ranked", 2, ["transductive"]),
        ("us", "ranked", 3, ["baseline"]),
        ("bad", "invalid", None, []),
    ]
    assert "missing" in listed[-1]["note"]
    assert listed[2]["value"] == round(evalkit.score(spoilt_run("periods", 3))[0].value, 3)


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


def test_a_preview_is_private_and_never_replaces_the_site():
    init("--deadline", "2999-01-01 AoE"), add("a", 3), built()
    sealed = tree("site")
    cli("leaderboard", "build", "board", "--preview")
    (row,) = json.loads(Path("site-preview/results.json").read_text())["tasks"][0]["rows"]
    assert row["value"] == evalkit.score(spoilt_run("periods", 3))[0].value and row["result"]["confusion"]
    assert "preview" in Path("site-preview/index.html").read_text().lower()
    assert "is a preview" in cli("leaderboard", "verify", "board", "site-preview", code=1).stdout
    for place, code in (("site", 1), ("site/private", 2), ("board/private", 2)):
        assert "preview" in refusal("leaderboard", "build", "board", "--preview", "-o", place, code=code)
    assert tree("site") == sealed


def test_verify_refuses_scores_before_the_deadline():
    init("--deadline", "2020-01-01 AoE"), add("a", 3, "--submitted", "2019-01-01 UTC"), built()
    write("board/board.toml", Path("board/board.toml").read_text().replace("2020", "2999"))
    assert "has not ended" in cli("leaderboard", "verify", "board", "site", code=1).stdout


def test_an_official_name_fetches_no_other_task(monkeypatch):
    monkeypatch.setattr("evalkit.corpora.store._build", lambda *_: pytest.fail("a corpus was fetched"))
    init()
    lines = [f"{record['id']}\t{record['prediction']}\n" for record in spoilt_run("periods", 3)]
    cli("leaderboard", "add", "board", write("1_quill_1.tsv", "".join(lines)))
    write("board/runs/1_lantern_1.tsv", "".join(lines))
    assert "not a task of this board" in add("a", 2, "--task", "dadoeval-1a", code=1).stderr
    assert [(row.team, row.status) for row in rows()] == [("lantern", "ranked"), ("quill", "ranked")]


def test_the_site_holds_no_text_and_no_gold():
    init(task="ships"), add("a", 3, task="ships"), built()
    site = b"".join(tree("site").values()).decode(errors="replace")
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


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_add_loses_no_run():
    init(), add("a", 3)
    run = write("new.jsonl", gold_run("periods"))
    step = 0
    while not survives(step, lambda: evalkit.add_runs("board", run, "b")):
        assert [(one.team, one.status) for one in evalkit.list_runs("board")] == [("a", "valid")]
        step += 1
    assert step > 1 and len(evalkit.list_runs("board")) == 2


def test_build_keeps_what_is_not_its_own():
    init(), built()
    own = [write(path, "Mine.") for path in ("site/CNAME", "site/tasks/periods/guide.txt", "thesis/chapter.txt")]
    built()
    assert "holds other things" in refusal("leaderboard", "build", "board", "-o", "thesis")
    assert [path.read_text() for path in own] == ["Mine."] * 3
    cli("leaderboard", "verify", "board", "site")


def test_verify_checks_the_figures_of_a_site_of_0_1_0(monkeypatch):
    stored = ROOT / "tests/released/0.1.0"
    monkeypatch.setenv("EVALKIT_TASKS", str(stored / "private"))
    assert evalkit.verify_board(stored / "board", stored / "site") == []
    write("site/results.json", (stored / "site/results.json").read_text().replace('"rank": 2', '"rank": 1'))
    assert "published as rank 1" in evalkit.verify_board(stored / "board", "site")[0]
