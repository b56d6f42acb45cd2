"""Versions of a board's tasks, corrections, and the stages of their release."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest
from board.steps import add, built, init, log_rows, own_task, rows, send, standings, statuses
from support import cli, gold_run, refusal, spoilt_run, survives, tree, write

import evalkit
from evalkit.board.board import open_board


def corrected(monkeypatch, texts, **changes):
    """Version 2 of the log, with the changes made to the rows that have these texts."""
    return own_task(monkeypatch, [row | changes if row["text"] in texts else row for row in log_rows()], version="2")


@pytest.fixture
def misdated(monkeypatch):
    """A board on which b, who dates five documents to 1800, overtakes a once they are corrected to that year."""
    own_task(monkeypatch, metric="accuracy")
    documents = [document for document in evalkit.load_split("log") if document.year != 1800][:5]
    ids = {document.id for document in documents}
    init(task="log")
    send("a", gold_run("log"))
    send("b", [record | {"prediction": 1800} if record["id"] in ids else record for record in gold_run("log")])
    corrected(monkeypatch, {document.text for document in documents}, date="1800-01-01")


def test_a_board_keeps_its_version_until_it_is_updated(misdated, caplog):
    assert [row["team"] for row in built()] == ["a", "b"] and "leaderboard update" in caplog.text
    assert "changed labels: 5; moved ranks: 2" in cli("leaderboard", "update", "board", "--reason", "Misread").stdout
    assert open_board("board").copies["log"].definition.version == "2"
    assert "  b: 2 -> 1\n  a: 1 -> 2" in cli("leaderboard", "build", "board", "-o", "site").stdout
    (correction,) = json.loads(Path("site/results.json").read_text())["corrections"]
    assert (correction["changed_labels"], correction["reason"]) == ({"test": 5}, "Misread")
    assert [(move["label"], move["before"], move["after"]) for move in correction["moves"]] == [
        ("b", 2, 1),
        ("a", 1, 2),
    ]
    updated = tree("board")
    cli("leaderboard", "update", "board")
    assert tree("board") == updated


def test_a_correction_tells_no_sealed_rank(misdated):
    write("board/board.toml", Path("board/board.toml").read_text() + 'deadline = "2999-01-01 UTC"')
    (correction,) = evalkit.update_board("board").corrections
    assert correction.changed_labels == {"test": 5} and correction.moves == []


def test_a_task_is_held_at_the_version_that_the_rules_name(misdated):
    write("board/board.toml", Path("board/board.toml").read_text().replace('"log"', '"log@1"'))
    assert evalkit.update_board("board").corrections == [] and [row.team for row in rows()] == ["a", "b"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_update_leaves_the_old_state_or_the_new(misdated):
    def state():
        open_board("board")  # as any command does
        return {path: content for path, content in tree("board").items() if ".evalkit-draft" not in path}

    shutil.copytree("board", "old")
    old = state()
    evalkit.update_board("board")
    new = state()
    seen = []
    for step in count():
        shutil.rmtree("board"), shutil.copytree("old", "board")
        if survives(step, lambda: evalkit.update_board("board")):
            break
        seen.append(state())
    assert all(one in (old, new) for one in seen) and old in seen and new in seen and state() == new != old


def test_runs_outlive_a_removed_document_and_a_mended_text(monkeypatch):
    own_task(monkeypatch, kind="qa", questions={"ship": "Which ship?"})
    documents = evalkit.load_split("log")
    spans = [(document.id, document.answers["ship"][0]) for document in documents]
    init(task="log")
    send("a", [{"id": f"{key}:ship", "start": s.start, "end": s.start + len(s.text)} for key, s in spans])
    kept = [row for row in log_rows() if row["text"] != documents[0].text]
    own_task(monkeypatch, [row | {"text": "Dawn. " + row["text"]} for row in kept], "qa", version="2")
    updated = evalkit.update_board("board")
    assert (updated.corrections[0].removed, updated.corrections[0].changed_labels) == ({"test": 1}, {})
    assert [(row.value, row.result.n) for row in rows()] == [(100, len(documents) - 1)] and not updated.notices


def test_an_accepted_run_stays_valid_when_a_task_is_added():
    init()
    send("a", [{"id": record["id"], "prediction": record["prediction"]} for record in spoilt_run("periods", 2)])
    write("board/board.toml", Path("board/board.toml").read_text().replace('"periods",', '"periods", "years",'))
    assert statuses() == [("a", "ranked")]
    evalkit.update_board("board")
    assert statuses() == [("a", "ranked")] and set(open_board("board").copies) == {"periods", "years"}


def test_a_board_of_format_1_has_the_built_in_tasks_at_version_1():
    write("board/board.toml", 'format = 1\ntitle = "Old"\ntasks = ["wills-nl"]')
    evalkit.init_board("new", ["wills-nl"])
    versions = [open_board(board).tasks["wills-nl"].definition.version for board in ("board", "new")]
    assert versions == ["1", "2"]


def test_the_stages_of_a_boards_copy(monkeypatch):
    own_task(monkeypatch, step=50)
    test = evalkit.load_split("log")
    init("--stage", "train", "--deadline", "2999-01-01 UTC", task="log")
    assert not any(test[0].text.encode() in content for content in tree("board").values())
    cli("leaderboard", "update", "board", "--stage", "test"), add("a", 3, "--submitted", "2019-01-01 UTC", task="log")
    assert "while runs are taken" in refusal("leaderboard", "update", "board", "--stage", "gold", code=2)
    write("board/board.toml", Path("board/board.toml").read_text().replace("2999", "2020"))
    assert standings().tasks[0].is_gold_hidden
    cli("leaderboard", "update", "board", "--stage", "gold")
    assert "may have been published" in refusal("leaderboard", "update", "board", "--stage", "test", code=2)
    exact = evalkit.score(spoilt_run("log", 3))[0]
    monkeypatch.delenv("EVALKIT_TASKS")  # anyone can now score the board
    assert (rows()[0].result.metrics, rows()[0].result.confusion) == (exact.metrics, exact.confusion)
    assert "only the board's copy" in refusal("leaderboard", "update", "board")


def test_a_copy_and_a_site_pass_the_gate(monkeypatch):
    own_task(monkeypatch, step=50), init(task="log")
    evalkit.new_task("elsewhere/other", "dating", log_rows(), shares=(80, 10, 10))
    write("board/board.toml", Path("board/board.toml").read_text().replace('"log",', '"log", "other",'))
    before = tree("board")
    for command in ("update", "build"):
        assert "leak" in refusal("leaderboard", command, "board", "--tasks-dir", "elsewhere")
    assert "leak" in refusal(
        "leaderboard", "init", "new", "--task", "log", "--task", "other", "--tasks-dir", "elsewhere"
    )
    assert tree("board") == before and not Path("site").exists() and not Path("new").exists()


def test_update_spares_the_organisers_files(misdated):
    mine = write("board/tasks/log/notes.txt", "Mine.")
    card = Path("board/tasks/log/README.md")
    written = card.read_bytes()
    write(card, "Edited.")
    assert "would be lost" in refusal("leaderboard", "update", "board")
    write(card, written), cli("leaderboard", "update", "board")
    assert mine.read_text() == "Mine."


def test_a_plain_folders_runs_on_two_versions_are_ranked_on_one(monkeypatch):
    own_task(monkeypatch)
    write("board/old.jsonl", [record | {"task": "log@1"} for record in spoilt_run("log", 2)])
    corrected(monkeypatch, {evalkit.load_split("log")[1].text}, date="1801-01-01")
    write("board/new.jsonl", gold_run("log"))
    assert [(row["team"], row["rank"], row["result"]["version"]) for row in built()] == [
        ("new", 1, "2"),
        ("old", 2, "2"),
    ]
