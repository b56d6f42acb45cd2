"""The organisers' tutorial, as it is printed: a whole campaign, with a look at what is public after each step."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from campaign.tables import KEEPER, lines
from sklearn.metrics import f1_score
from support import ROOT, tree

BLOCKS = re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "docs/organisers.md").read_text(encoding="utf-8"))
VARIABLES = BLOCKS[0].partition("evalkit task")[0]


def run(block):
    done = subprocess.run(["bash", "-e", "-c", VARIABLES + block], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def public():
    return {f"{folder}/{name}": data for folder in ("release", "board", "site") for name, data in tree(folder).items()}


def keys_of(part):
    """The keys of the part's lines, which the release and the board's copy agree on."""
    released = lines(f"release/splits/{part}.jsonl")
    assert released == lines(f"board/tasks/keeper/splits/{part}.jsonl")
    return {key for line in released for key in line}


def rows_of(results, task, phase):
    (table,) = [table for table in results["tasks"] if (table["task"], table["phase"]) == (task, phase)]
    return table["rows"]


def macro_f1_of(run_name):
    """By scikit-learn, from the corrected table."""
    with Path("corrected.csv").open(encoding="utf-8") as file:
        years = {row["text"]: int(row["date"][:4]) for row in csv.DictReader(file)}
    gold = {line["id"]: years[line["text"]] // 20 * 20 for line in lines("release/splits/test.jsonl")}
    sent = [line for line in lines(KEEPER.with_name(run_name)) if line["task"] == "keeper"]
    return f1_score(
        [gold[line["id"]] for line in sent], [int(line["prediction"][:4]) for line in sent], average="macro"
    )


def test_a_whole_campaign(monkeypatch):
    Path("examples").symlink_to(ROOT / "examples")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    tasks, practice, evaluation, correction, gold = BLOCKS

    run(tasks)
    run(practice)
    hidden = lines("private/keeper/splits/test.jsonl") + lines("private/keeper/splits/letters.jsonl")
    assert not any(line["id"].encode() in data for line in hidden for data in public().values())
    assert keys_of("dev") == {"id", "text", "year", "answers", "metadata"}

    run(evaluation)
    run(correction)
    assert keys_of("test") == keys_of("letters") == {"id", "text", "metadata"}
    results = json.loads(Path("site/results.json").read_bytes())
    assert len({table["task"] for table in results["tasks"]}) == 7
    assert [row["team"] for row in rows_of(results, "keeper", "practice")] == ["Quill"]
    rows = rows_of(results, "keeper", "evaluation")
    assert sorted((row["team"], row["status"], row["rank"]) for row in rows) == [
        ("Compass", "late", None),
        ("Lantern", "ranked", 2),
        ("Quill", "ranked", 1),
        ("Quill", "withdrawn", None),
    ]
    assert [row["would_rank"] for row in rows if row["status"] == "late"] == [1]
    changed = {one["task"]: one["changed_labels"].get("test", 0) for one in results["corrections"]}
    assert {task for task, count in changed.items() if count == 1} == {"keeper", "keeper-decade", "keeper-year"}

    run(gold)
    assert "year" in keys_of("test") & keys_of("letters")
    assert not any(re.search(rb"entry-1\d|letter-1\d|Box \d", data) for data in public().values())
    rows = rows_of(json.loads(Path("site/results.json").read_bytes()), "keeper", "evaluation")
    values = {row["team"]: row["value"] for row in rows if row["status"] == "ranked"}
    assert values == pytest.approx(
        {"Quill": macro_f1_of("quill-second.jsonl"), "Lantern": macro_f1_of("lantern.jsonl")}
    )
