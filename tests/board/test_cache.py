"""Building again: only what is new is scored, and nothing kept can change a site."""

import random
import shutil
import tracemalloc
from pathlib import Path

import msgspec
import pytest
from board.steps import add, built, init, own_task, rows, send
from support import cli, gold_run, tree

import evalkit
from evalkit.board import scores
from evalkit.board.cache import Cache


@pytest.fixture
def scored(monkeypatch):
    """The names of the teams whose runs have been checked and scored."""
    teams = []
    check_run = scores.check_run

    def counted(board, entry, data):
        teams.append(entry.team)
        return check_run(board, entry, data)

    monkeypatch.setattr(scores, "check_run", counted)
    return teams


@pytest.mark.parametrize(("task", "stage"), [("dating", "test"), ("qa", "gold")])
def test_a_rebuild_scores_one_run_and_gives_a_clean_builds_bytes(task, stage, scored, fresh_home, monkeypatch):
    own_task(monkeypatch, kind=task), init("--stage", stage, task="log")
    add("a", 2, task="log"), add("b", 3, task="log"), built(), add("c", 5, task="log"), built()
    assert scored == ["a", "b", "c"] and (fresh_home / "boards").stat().st_mode & 0o077 == 0
    shutil.rmtree(fresh_home / "boards")
    evalkit.build_board("board", "clean")
    assert tree("site") == tree("clean")


def test_verify_trusts_no_cache(fresh_home):
    init(), add("a", 2), built()
    (path,) = (path for path in fresh_home.glob("boards/*/*") if path.is_file())
    cache = Cache(path.parent, scores.Checked)
    kept = cache.get(path.name)
    kept.outcomes[0].score.result.metrics["macro_f1"] = 0.99
    cache.put(path.name, msgspec.structs.replace(kept))
    assert built()[0]["value"] == 0.99
    assert "published as rank 1 with 0.990" in cli("leaderboard", "verify", "board", "site", code=1).stdout
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert built()[0]["value"] < 0.9


def test_no_cache_is_kept_where_it_would_be_published(monkeypatch):
    init(), add("a", 2)
    monkeypatch.setenv("EVALKIT_HOME", "board/home")
    built()
    assert not Path("board/home/boards").exists()


def test_a_run_of_many_distinct_years_widens_no_other(monkeypatch):
    draw = random.Random(0)
    documents = [{"year": 1800 + n % 150, "text": f"{draw.random()} {draw.random()}"} for n in range(1250)]
    own_task(monkeypatch, documents, metric="macro_f1", shares=(10, 10, 80)), init(task="log")
    send("wild", [record | {"prediction": 900 + n} for n, record in enumerate(gold_run("log"))])
    for every in range(2, 8):
        add(f"team {every}", every, task="log")
    tracemalloc.start()
    ranks = [row.rank for row in rows()]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ranks == list(range(1, 8)) and peak < 150e6  # one run's sums take 27 MB
