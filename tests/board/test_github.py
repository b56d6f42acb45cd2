"""The workflows' own steps, run on local repositories."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from board.hub import INSTALL, Hub, commit, git
from board.steps import EVALUATION, LATE, PRACTICE, add, add_phases, add_rules, init, key_of, own_task
from support import gold_run, spoilt_run, tree, write

import evalkit

TEAMS = '\n[teams]\nQuill = ["Anna", "piet"]\nLantern = ["lars"]\n'
ON_TIME = "2020-02-20T12:00:00Z"
TOO_LATE = "2020-03-02T12:00:01Z"


def start(monkeypatch, *options, phases=True):
    own_task(monkeypatch, step=50)
    init("--workflow", "--install", INSTALL, *options, task="log")
    if phases:
        add_phases()
    add_rules(TEAMS)
    return Hub("private")


@pytest.fixture
def hub(monkeypatch):
    return start(monkeypatch)


def contribute(team, every, /, *options, time=EVALUATION, split="test", **claims):
    """Add a run to the fork, and then edit its entry by hand."""
    folder = Path(
        "fork/runs", key_of(add(team, every, "--submitted", time, *options, task="log", split=split, board="fork"))
    )
    write(folder / "entry.json", json.dumps(json.loads((folder / "entry.json").read_text()) | claims))
    return folder


def listed(hub):
    hub.pull()
    return [(run.team, run.phase, run.status) for run in evalkit.list_runs("board")]


def test_a_campaign_of_honest_late_and_copied_runs(hub):
    hub.fork(), contribute("quill", 2, time=PRACTICE, split="dev")
    assert hub.pull_request("anna", "2020-02-01T12:30:00Z") is None
    assert "pr close 1 --comment Added quill-" in (hub.root / "temporary/closed").read_text()
    sealed = contribute("Quill", 3)  # on the same branch, which still holds the first run
    assert hub.pull_request("piet", ON_TIME, opened="2020-02-01T12:30:00Z") is None
    box = (sealed / "run.jsonl.sealed").read_bytes()
    assert gold_run("log")[0]["id"].encode() not in box

    hub.fork()
    write(contribute("Lantern", 2) / "run.jsonl.sealed", box)  # Quill's run, under Lantern's name
    assert hub.pull_request("lars", "2020-02-21T12:00:00Z") is None
    hub.fork(), contribute("Lantern", 4)  # it claims to be in time, and is pushed to an old pull request
    assert hub.pull_request("lars", TOO_LATE, opened=ON_TIME) is None

    evaluation, practice = hub.publish()["tasks"]
    assert [(row["team"], row["status"], row["submitted"]) for row in evaluation["rows"] + practice["rows"]] == [
        ("Lantern", "late", TOO_LATE),
        ("Quill", "ranked", ON_TIME),
        ("Lantern", "invalid", "2020-02-21T12:00:00Z"),
        ("Quill", "ranked", "2020-02-01T12:30:00Z"),
    ]
    assert evaluation["rows"][1]["value"] == round(evalkit.score(spoilt_run("log", 3))[0].value, 3)
    assert "sealed by another team" in evaluation["rows"][2]["note"]


def edits_the_workflow():
    contribute("Lantern", 3)
    write("fork/.github/workflows/receive.yml", "jobs: {receive: {steps: [{run: 'true'}]}}")


def links_a_file():
    run = contribute("Lantern", 3) / "run.jsonl.sealed"
    run.unlink(), run.symlink_to("../../board.toml")


def rivals(name):
    return next(Path("fork/runs").glob("quill-*")) / name


CHANGES = {
    "entered for": lambda: contribute("Lantern", 3, team="Quill", submitted="2020-02-17T00:00:00Z"),
    "only the organisers": lambda: contribute("Lantern", 3, baseline=True),
    "another team's": lambda: contribute("Lantern", 3, replaces=rivals("").name),
    ".nojekyll": lambda: (contribute("Lantern", 3), write(rivals(".nojekyll"), "")),
    "no new run": lambda: write(rivals("notes.txt"), "Mine."),
    "entry.json": lambda: write(rivals("entry.json"), "{}"),
    ".evalkit-pending": lambda: write(contribute("Lantern", 3) / ".evalkit-pending/entry.json", "{}"),
    "receive.yml": edits_the_workflow,
    "run.jsonl.sealed": links_a_file,
    "arrived in the phase": lambda: contribute("Lantern", 3, time=PRACTICE, split="dev"),
}


def test_what_a_pull_request_may_not_do(hub, monkeypatch):
    hub.fork(), contribute("Quill", 2)
    assert hub.pull_request("anna", ON_TIME) is None
    before = git(hub.board, "rev-parse", "main")
    for cause, change in CHANGES.items():
        hub.fork(), change()
        assert cause in hub.pull_request("lars", ON_TIME)
    hub.fork(), contribute("Quill", 3)
    assert "is of no team" in hub.pull_request("stranger", ON_TIME)
    contribute("Quill", 4, time=LATE)
    assert "changed the pull request" in hub.pull_request("anna", ON_TIME, opened=ON_TIME, sender="lars")
    assert git(hub.board, "rev-parse", "main") == before and listed(hub) == [("Quill", "evaluation", "valid")]


RACE = """#!/bin/sh
grep -q refs/heads/main || exit 0
rm hooks/pre-receive
env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main other
exit 1
"""


def test_a_run_that_loses_the_race_to_push_meets_the_limit(monkeypatch):
    hub = start(monkeypatch, "--no-seal", "--runs-per-team", "1", phases=False)
    hub.fork(), contribute("Quill", 2)
    add("Quill", 3, task="log"), commit("board")
    git("board", "push", "--quiet", hub.board, "HEAD:refs/heads/other")
    write(hub.board / "hooks/pre-receive", RACE).chmod(0o755)
    assert "already sent" in hub.pull_request("anna", ON_TIME)
    hub.fork(), contribute("Quill", 2, "--replace", "quill")
    assert "only by the organisers" in hub.pull_request("anna", ON_TIME)  # the first run's score is on the site
    hub.fork()
    write(contribute("Lantern", 2) / "run.jsonl", gold_run("log"))
    assert "has changed" in hub.pull_request("lars", ON_TIME)
    hub.fork(), contribute("Lantern", 2, info={"log": {"recipe": "r", "method": "m", "settings": {"c": 10**30}}})
    assert hub.pull_request("lars", ON_TIME) is None
    assert [row["status"] for row in hub.publish()["tasks"][0]["rows"]] == ["ranked"] * 2
    assert listed(hub) == [("Lantern", "evaluation", "valid"), ("Quill", "evaluation", "valid")]


def test_the_workflow_that_reads_pull_requests_has_no_secret_and_no_variable():
    init("--workflow", "--no-seal")
    text = tree("board")[".github/workflows/receive.yml"].decode()
    assert list(yaml.safe_load(text)[True]) == ["pull_request_target"]  # YAML reads `on` as true
    assert "secrets." not in text and "vars." not in text


def test_actionlint_passes_the_workflows():
    init()
    paths = evalkit.write_workflows("board")
    subprocess.run([shutil.which("actionlint") or pytest.skip("needs actionlint"), *paths], check=True)
