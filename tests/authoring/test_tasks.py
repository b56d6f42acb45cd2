"""An organiser's own task: new, check and release."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import HARBOUR, cli, cli_json, gold_run, refusal, tree, write

import evalkit
from evalkit.files.outputs import MANIFEST

NEW = ["task", "new", "mine", "--kind", "dating", "--from", HARBOUR]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        (["--slices", 75], ["1800-1874", "1875-1949"]),
        (["--period", "Steam=1850-1949", "--period", "Sail=1800–1849"], ["Sail", "Steam"]),
    ],
)
def test_labels(options, labels):
    cli(*NEW, *options)
    assert cli_json("task", "show", "mine", "--tasks-dir", ".")["labels"] == labels
    assert json.loads(Path("mine/mine.schema.json").read_text())["properties"]["prediction"]["enum"] == labels
    assert re.search(r"\| train +\| +144 \|", Path("mine/README.md").read_text())


def test_groups_stay_whole():
    cli(*NEW, "--group-column", "ship")
    groups = [{d.group for d in evalkit.load_split("mine", s, tasks_dir=".")} for s in ("train", "dev", "test")]
    assert sum(map(len, groups)) == len(set.union(*groups)) == 20


def test_a_version_never_changes_and_the_old_one_is_kept():
    cli(*NEW)
    first = tree("mine")
    assert "--version" in refusal(*NEW, "--slices", 50) and tree("mine") == first
    cli(*NEW, "--slices", 50, "--version", 2)
    del first[MANIFEST]
    assert tree("mine/versions/1") == first


def test_a_folder_of_other_things_is_left_alone():
    write("mine/notes.txt", "Mine.")
    assert "holds other things" in refusal(*NEW) and tree("mine") == {"notes.txt": b"Mine."}


@pytest.mark.parametrize("task", ["years", "ships"])
def test_a_release_has_no_test_gold_and_validates(task, private, monkeypatch):
    run, dev_run = write("run.jsonl", gold_run(task)), write("dev.jsonl", gold_run(task, "dev"))
    cli("task", "release", private / task, "-o", "release")
    monkeypatch.setenv("EVALKIT_TASKS", "release")
    assert {tuple(json.loads(line)) for line in Path("release/splits/test.jsonl").open()} == {("id", "text")}
    assert task == "ships" or not any(b"log-1" in content for content in tree("release").values())
    cli("validate", run), cli("score", dev_run, "--split", "dev"), cli("task", "check", "release")
    assert "has no gold for test" in refusal("score", run)


def findings(task, private, change):
    """What `task check` says once `change` has edited the records of train and test."""
    shutil.copytree(private / task, "mine")
    paths = [Path(f"mine/splits/{split}.jsonl") for split in ("train", "test")]
    splits = [[json.loads(line) for line in path.open()] for path in paths]
    change(*splits)
    for path, records in zip(paths, splits, strict=True):
        write(path, records)
    return cli("task", "check", "mine", code=1).stdout


def test_check_finds_a_leak_a_duplicate_and_a_changed_file(private):
    def change(train, test):
        test[0]["text"], train[1]["text"] = train[0]["text"].upper() + " Fog.", train[2]["text"]

    found = findings("periods", private, change)
    assert "leak: 1 documents of test" in found and "1 documents of train are duplicates" in found and "digest" in found


def test_check_finds_a_class_absent_from_train(private):
    def change(train, test):
        train[:] = [record for record in train if record["year"] >= 1850]

    assert 'absent from train ("Class1")' in findings("periods", private, change)


def test_check_finds_a_span_that_does_not_match(private):
    found = findings("ships", private, lambda train, test: test[0]["answers"]["ship"][0].update(start=1))
    assert "1 spans of test do not match" in found
