"""Phases, limits, withdrawals, and who counts as one team."""

import json
import shutil
from pathlib import Path

import pytest
from board.steps import (
    EVALUATION,
    LATE,
    PRACTICE,
    add,
    add_phases,
    add_rules,
    init,
    key_of,
    rows,
    standings,
    statuses,
)
from hypothesis import given
from hypothesis import strategies as st
from support import cli, cli_json, gold_run, refusal, spoilt_run, survives, tree, write

import evalkit
from evalkit.board.names import shown, team_key


def test_practice_is_live_on_dev_while_evaluation_is_sealed():
    init(), add_phases(until="2999-01-01")
    for every in (2, 3, 4):
        assert "(practice)" in add("a", every, "--submitted", PRACTICE, split="dev").stdout
    assert "on dev, the split of the phase practice" in add("a", 2, "--submitted", PRACTICE, code=1).stderr
    assert "has not begun" in add("a", 2, "--submitted", PRACTICE, "--phase", "evaluation", code=2).stderr
    add("a", 2), add("a", 3)
    assert "already sent the 2 runs" in add("a", 4, code=1).stderr
    board = standings()
    evaluation, practice = board.tasks
    assert [phase.state for phase in board.phases] == ["over", "open"]
    assert [(row.status, row.value, row.result) for row in evaluation.rows] == [("valid", None, None)] * 2
    assert [row.rank for row in practice.rows] == [1, 2, 3] and practice.rows[0].result.confusion
    assert practice.rows[0].value == evalkit.score(spoilt_run("periods", 4, "dev"), split="dev")[0].value


def test_late_runs_show_the_place_that_they_would_have_had():
    init(), add_phases()
    add("best", 12, "--submitted", EVALUATION), add("worst", 1, "--submitted", EVALUATION)
    for every in (4, 2, 3):
        assert (
            "late for evaluation" in add("slow", every, "--submitted", LATE.replace("5T", f"{5 + every % 4}T")).stdout
        )
    assert [(row.team, row.rank, row.would_rank) for row in rows()] == [
        ("best", 1, None),
        ("slow", None, 2),
        ("slow", None, 2),
        ("worst", 2, None),
        ("slow", None, None),  # a third late run would be a third probe of the hidden gold
    ]
    assert rows()[0].beats == [rows()[3].key] and rows()[3].beats == []


def test_moving_a_deadline_leaves_accepted_runs_in_their_phase():
    init(), add_phases(), add("a", 2, "--submitted", EVALUATION)
    write("board/board.toml", Path("board/board.toml").read_text().replace("02-15", "02-25"))
    assert statuses() == [("a", "ranked")]


def test_a_baseline_stands_in_the_phase_of_its_split():
    init(), add_phases()
    for split in ("dev", "test"):
        cli("baseline", "run", "majority", "--task", "periods", "--split", split, "-o", f"{split}.jsonl")
        cli("leaderboard", "add", "board", f"{split}.jsonl")
    assert [(table.phase, row.rank) for table in standings().tasks for row in table.rows] == [
        ("evaluation", 1),
        ("practice", 1),
    ]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ('[[phases]]\nname = "a"', "never be shown"),
        ('[[phases]]\nname = "a"\nuntil = "2020-01-01"', "zone"),
        ('[[phases]]\nname = "a"\nscores = "live"\n[[phases]]\nname = "b"\nscores = "live"', "needs an `until`"),
        ('deadline = "2020-01-01 UTC"\n[[phases]]\nname = "a"\nscores = "live"', "no `deadline`"),
        ('[[phases]]\nname = "a"\nscores = "live"\nsplit = "tset"', "tset"),
        ('[teams]\nQuill = ["anna"]\nLantern = ["Anna"]', "listed twice"),
    ],
)
def test_wrong_rules_are_named(rules, cause):
    init(), add_rules(rules)
    assert cause in refusal("leaderboard", "build", "board")


def test_replacing_and_withdrawing_delete_nothing():
    init("--runs-per-team", "1")
    first = key_of(add("Quill", 2))
    other = key_of(add("Lantern", 3))
    before = tree("board")
    assert "another team's" in add("Quill", 4, "--replace", other, code=2).stderr
    second = key_of(add("Quill", 4, "--replace", "quill", "--name", "mended"))
    assert "replaced already" in add("Quill", 5, "--replace", first, code=2).stderr
    cli("leaderboard", "withdraw", "board", other, "--reason", "Trained on other data")
    assert "already" in refusal("leaderboard", "withdraw", "board", other, "--reason", "Twice", code=2)
    assert [(row.key, row.status, row.value is None, row.note, row.replaced_by) for row in rows()] == [
        (second, "ranked", False, "", None),
        (other, "withdrawn", True, "Trained on other data", None),
        (first, "withdrawn", True, "Replaced by mended.", second),
    ]
    assert before.items() <= tree("board").items()
    add("Lantern", 3)  # the place is free again, for the same file too
    assert [one["status"] for one in cli_json("leaderboard", "list", "board")] == ["withdrawn"] * 2 + ["valid"] * 2


def test_a_late_or_invalid_run_replaces_none():
    init(), add_phases(), add("a", 2, "--submitted", EVALUATION)
    assert "this run is late" in add("a", 3, "--replace", "a", "--submitted", LATE, code=2).stderr
    bad = write("bad.jsonl", gold_run("periods")[1:])
    options = ["--team", "a", "--replace", "a", "--keep-invalid", "--submitted", EVALUATION]
    assert "missing" in refusal("leaderboard", "add", "board", bad, *options)
    assert statuses() == [("a", "ranked")]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_withdraw_leaves_the_old_state_or_the_new():
    init(), add("a", 2)
    seen = []
    while not survives(len(seen), lambda: evalkit.withdraw_run("board", "a", "A mistake")):
        seen += statuses()
        shutil.rmtree("board/withdrawn", ignore_errors=True)
    assert seen[0] == ("a", "ranked") and set(seen) <= {("a", "ranked"), ("a", "withdrawn")}
    assert statuses() == [("a", "withdrawn")]


def test_the_same_bytes_use_one_run():
    init(), add("a", 2)
    again = write("again.jsonl", Path("run.jsonl").read_bytes().replace(b"\n", b"\r\n"))
    assert "already on the board" in refusal("leaderboard", "add", "board", again, "--team", "A")
    add("a", 3)
    write("board/runs/b/one.jsonl", again.read_bytes()), write("board/runs/b/two.jsonl", again.read_bytes())
    write("board/runs/b/zero.jsonl", gold_run("periods"))
    assert statuses() == [("a", "ranked")] * 2 + [("b", "duplicate")] + [("b", "ranked")] * 2
    assert any(row.note.startswith("b had sent the same file") for row in rows())  # a plain file has no time


@pytest.mark.parametrize("name", ["QUILL", "Qui\u200bll", "Quill\u2060", "Q\u200duill", "\u3164Quill\ufe0f", "Ｑuill"])
def test_names_that_look_alike_are_one_team(name):
    init("--runs-per-team", "1"), add("Quill", 2)
    assert "already sent" in add(name, 3, code=1).stderr


def test_a_name_is_visible_and_has_no_controls():
    init()
    assert "control" in add("Quill\x1b]0;title\x07", 2, code=2).stderr
    assert "no visible" in add("\u200b", 2, code=2).stderr


@given(st.text(max_size=8), st.sampled_from("\u200b\u200c\u200d\u2060\u00ad\u202e\ufeff\u034f"), st.integers(0, 8))
def test_an_invisible_character_makes_no_new_team(name, invisible, place):
    assert team_key(name[:place] + invisible + name[place:]) == team_key(name) == team_key(shown(name))


def test_a_baseline_that_saw_the_gold_is_not_ranked():
    init()
    cli("baseline", "run", "majority", "--task", "periods", "--train-split", "test", "-o", "seen.jsonl")
    assert "trained on the gold" in refusal("leaderboard", "add", "board", "seen.jsonl", "--keep-invalid")
    record = json.loads(Path("seen.jsonl.meta.json").read_text())
    del record["tasks"]["periods"]["saw_gold"]  # as 0.1.0 wrote it
    write("board/runs/seen.jsonl", Path("seen.jsonl").read_bytes())
    write("board/runs/seen.jsonl.meta.json", json.dumps(record))
    assert [(row.status, row.rank, row.value) for row in rows()] == [("excluded", None, None)]
