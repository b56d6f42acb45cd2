"""Sealed runs, and `check` on a contribution that the organisers take by hand."""

import json
import shutil
from pathlib import Path

import pytest
from board.steps import add, built, init, key_of, own_task, rows, statuses
from support import cli, gold_run, refusal, spoilt_run, tree, write

import evalkit
from evalkit.submissions.read import run_digest


def test_a_sealed_run_is_read_only_with_the_key_until_the_gold_stage(monkeypatch):
    own_task(monkeypatch, step=50), init("--seal", task="log")
    (key,) = Path("private").glob("*.key")
    run = write("mine.jsonl", spoilt_run("log", 3))
    exact = evalkit.score(run)[0].value
    monkeypatch.delenv("EVALKIT_TASKS")  # a participant has the board alone
    added = key_of(cli("leaderboard", "add", "board", run, "--team", "a"))
    assert "already on the board" in refusal("leaderboard", "add", "board", run, "--team", "a")
    cli("leaderboard", "check", "board")
    public = b"".join(tree("board/runs").values())
    assert b"prediction" not in public and run_digest(run.read_bytes()).encode() not in public
    assert "their key" in refusal("leaderboard", "build", "board")
    assert built("--tasks-dir", "private")[0]["value"] == round(exact, 3)
    cli("leaderboard", "update", "board", "--stage", "gold", "--tasks-dir", "private")
    assert Path("board/opened", added, "mine.jsonl").read_bytes() == run.read_bytes()
    assert rows()[0].value == exact  # with no key, and no private folder
    assert key.stat().st_mode & 0o077 == 0
    assert not any(key.read_bytes().strip() in content for content in (tree("board") | tree("site")).values())


def test_a_board_is_sealed_later_and_a_broken_seal_stops_nothing(monkeypatch):
    own_task(monkeypatch, step=50), init(task="log"), add("open", 2, task="log")
    write("board/board.toml", "# Ours.\n" + Path("board/board.toml").read_text())
    cli("leaderboard", "seal", "board")
    assert "has a key already" in refusal("leaderboard", "seal", "board", code=2)
    add("sealed", 3, task="log")
    write(f"board/runs/{key_of(add('broken', 4, task='log'))}/run.jsonl.sealed", b"cut off")
    assert statuses() == [("broken", "invalid"), ("open", "ranked"), ("sealed", "ranked")]
    assert "# Ours." in Path("board/board.toml").read_text()


def test_the_key_needs_a_private_folder(monkeypatch):
    monkeypatch.delenv("EVALKIT_TASKS")
    assert "--tasks-dir" in refusal("leaderboard", "init", "board", "--task", "sotu-year", "--seal", code=2)
    assert not Path("board").exists()


def contribute(team, /, **claims):
    path = Path("fork/runs", key_of(add(team, 3, "--submitted", "2020-06-01T11:59Z", board="fork")), "entry.json")
    write(path, json.dumps(json.loads(path.read_text()) | claims))


def enters_a_rivals_file():
    contribute("Lantern")
    entry = {"format": 1, "team": "plain", "file": "a.jsonl", "baseline": True}
    entry["sha256"] = run_digest(Path("fork/runs/plain/a.jsonl").read_bytes())
    write("fork/runs/plain/entry.json", json.dumps(entry))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: contribute("Lantern"), None),
        (lambda: contribute("Lantern", team="Quill", submitted="2020-01-01T00:00:00Z"), "already, over the limit"),
        (lambda: contribute("Lantern", team="Compass"), "changed after"),
        (lambda: contribute("Lantern", baseline=True), "baseline"),
        (enters_a_rivals_file, "no part of a new run"),
        (lambda: (contribute("Lantern"), write(next(Path("fork/runs").glob("q*")) / ".nojekyll", "")), ".nojekyll"),
        (lambda: write("fork/runs/lantern/run.jsonl", gold_run("periods")), "holds no run"),
    ],
)
def test_check_judges_a_contribution(change, cause):
    init("--runs-per-team", "1"), add("Quill", 2, "--submitted", "2020-05-01 UTC")
    write("board/runs/plain/a.jsonl", gold_run("periods"))
    shutil.copytree("board", "fork"), change()
    new = [f"fork/{path}" for path in tree("fork") if not Path("board", path).exists()]
    problems = "\n".join(evalkit.check_board("fork", new, received="2020-06-01T12:00Z"))
    assert cause in problems if cause else not problems


def test_a_contribution_cannot_be_backdated():
    init("--deadline", "2020-01-01 AoE")
    folder = Path("board/runs", key_of(add("a", 3, "--submitted", "2019-12-01 UTC")))
    cli("leaderboard", "check", "board", folder, "--received", "2019-12-02T10:00:00Z")
    assert "after the deadline" in cli("leaderboard", "check", "board", folder, code=1).stdout


def test_a_stray_marker_hides_no_run():
    init()
    write(f"board/runs/{key_of(add('a', 3))}/.nojekyll", "")
    assert statuses() == [("a", "ranked")]
