"""The example plug-in, installed as a participant would install it; and plug-ins that are broken."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.metrics import balanced_accuracy_score
from support import HARBOUR, ROOT, gold_run, process, write

PLUGIN = ROOT / "examples/plugin"


def seeing(folder):
    """The environment of a process in which the packages in the folder are installed."""
    return {"PYTHONPATH": os.pathsep.join([str(Path(folder).resolve()), os.environ.get("PYTHONPATH", "")])}


def install_by_hand(entry_points, module=""):
    write("packages/extra-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n")
    write("packages/extra-1.0.dist-info/entry_points.txt", entry_points)
    write("packages/extra.py", module)
    return seeing("packages")


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def test_the_example_is_small():
    files = [PLUGIN / "pyproject.toml", *PLUGIN.rglob("*.py")]
    assert sum(len(path.read_text().splitlines()) for path in files) < 200


@pytest.mark.install
def test_a_third_kind_goes_from_a_table_to_a_site():
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", "packages", PLUGIN], check=True)
    env = seeing("packages") | {"EVALKIT_TASKS": "private"}
    with HARBOUR.open(encoding="utf-8") as file:
        rows = [{"id": row["id"], "text": row["text"], "label": row["cargo"] or "none"} for row in csv.DictReader(file)]
    write("cargo.jsonl", rows)
    Path("private").mkdir()
    ranked_by = ("--metric", "balanced_accuracy")
    process("task", "new", "private/cargo", "--kind", "topics", "--from", "cargo.jsonl", *ranked_by, env=env)
    process("baseline", "run", "naive-bayes", "--task", "cargo", "--set", "smoothing=0.1", "-o", "a.jsonl", env=env)
    process("baseline", "run", "naive-bayes", "--task", "cargo", "--set", "smoothing=99", "-o", "b.jsonl", env=env)
    assert "valid for cargo" in process("validate", "a.jsonl", env=env).stdout
    write("bad.jsonl", [line | {"prediction": "moonlight"} for line in lines("a.jsonl")])
    assert '"moonlight" is not a class of cargo' in process("validate", "bad.jsonl", env=env, code=1).stderr

    (result,) = json.loads(process("score", "a.jsonl", "--format", "json", "--errors", "e.csv", env=env).stdout)
    gold = {document["id"]: document["label"] for document in lines("private/cargo/splits/test.jsonl")}
    predicted = {line["id"]: line["prediction"] for line in lines("a.jsonl")}
    expected = balanced_accuracy_score(list(gold.values()), [predicted[key] for key in gold])
    assert result["metrics"]["balanced_accuracy"] == pytest.approx(expected)
    assert result["intervals"]["balanced_accuracy"][0] < expected

    comparison = json.loads(process("compare", "a.jsonl", "b.jsonl", "--format", "json", env=env).stdout)
    assert comparison["runs"][0]["run"] == "a.jsonl" and comparison["pairs"][0]["p_value"] < 0.05

    process("leaderboard", "init", "board", "--task", "cargo", env=env)
    process("leaderboard", "add", "board", "a.jsonl", "--team", "Quill", env=env)
    process("leaderboard", "add", "board", "b.jsonl", "--team", "Lantern", env=env)
    process("leaderboard", "build", "board", "-o", "site", env=env)
    (table,) = json.loads(Path("site/results.json").read_bytes())["tasks"]
    assert [(row["team"], row["rank"]) for row in table["rows"]] == [("Quill", 1), ("Lantern", 2)]
    public = [line for path in Path("board").rglob("splits/*.jsonl") for line in lines(path)]
    assert {line["id"] for line in public if "label" not in line} == set(gold)


def test_a_broken_plugin_is_named_and_breaks_nothing_else():
    groups = [f"[evalkit.{group}]\nodd = extra:THING\n" for group in ("kinds", "methods", "metrics")]
    env = install_by_hand("".join(groups), "import a_module_that_is_not_there")
    write("run.jsonl", gold_run("slices"))
    for command in (
        ["task", "new", "mine", "--kind", "odd", "--from", HARBOUR],
        ["baseline", "run", "odd", "--task", "slices"],
        ["score", "run.jsonl", "--metric", "odd"],
    ):
        message = process(*command, env=env, code=1).stderr
        assert '"odd" (extra:THING, from extra)' in message and "a_module_that_is_not_there" in message
    assert "1.000" in process("score", "run.jsonl", env=env).stdout
    listed = process("baseline", "list", env=env)
    assert "tfidf-lr" in listed.stdout and '"odd"' in listed.stderr


def test_a_plugins_metric_serves_a_built_in_kind():
    metric = (
        "from evalkit.metrics.base import Metric, mean_of, ratio\n"
        "LATE = Metric('Share too late', lambda o: mean_of(o.error > 0), ratio, (0, 1), -1, digits=5, kind='dating')"
    )
    env = install_by_hand("[evalkit.metrics]\nlate = extra:LATE\n", metric)
    run = gold_run("years")
    for line in run[::4]:
        line["prediction"] += 1
    write("run.jsonl", run)
    assert f"{len(run[::4]) / len(run):.5f}" in process("score", "run.jsonl", "--metric", "late", env=env).stdout


def test_built_in_names_need_no_scan_of_entry_points():
    write("run.jsonl", gold_run("ships"))
    code = "import sys, evalkit; evalkit.score('run.jsonl'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in imported and not {"importlib.metadata", "pandas", "sklearn", "scipy"} & set(imported)
