"""What a method is handed, what a run's record says of that, and recipes that extend others."""

import csv

import pytest
from support import HARBOUR, cli, refusal, write

import evalkit
from evalkit.baselines.job import plan
from evalkit.baselines.recipes import get_recipe

OWN = [
    {"id": "007", "year": 1811, "text": "Wrote to the chandler about lamp oil, and had no reply by the evening post."},
    {"id": "008", "year": 1932, "text": "The wireless says fog tomorrow, so the motor launch stays on her mooring."},
]


def test_extends_merges_tables():
    write("mine.toml", 'format = 1\nname = "mine"\nextends = "qa-zero-shot"\n[models]\nfr = "french-model"\n')
    parent, child = get_recipe("qa-zero-shot"), get_recipe("mine.toml")
    assert child.models == parent.models | {"fr": "french-model"} and child.settings == parent.settings
    write("wide.toml", 'format = 1\nname = "wide"\nextends = "svm-ngrams"\n[search]\nC = [0.001, 9.0]\n')
    parent = get_recipe("svm-ngrams")
    assert len(parent.search) > 1 and get_recipe("wide.toml").search == parent.search | {"C": (0.001, 9.0)}


@pytest.mark.parametrize(("split", "has_dev"), [("test", True), ("dev", False)])
def test_dev_gold_is_handed_over_unless_dev_is_predicted(split, has_dev):
    job = plan(get_recipe("majority"), evalkit.get_task("slices"), {}, split=split)
    assert bool(job.dev) == has_dev


def test_a_run_says_when_it_saw_the_gold():
    for train_split, saw_gold in (("train", False), ("test", True)):
        assert evalkit.run_baseline("majority", "slices", train_split=train_split).info["slices"].saw_gold == saw_gold


def test_also_adds_documents_and_leaves_out_test_texts():
    test_text = evalkit.load_split("years", "test")[0].text
    write("mine.jsonl", [*OWN, {"id": "copy", "year": 1900, "text": test_text.upper()}])
    job = plan(get_recipe("ordinal-dater"), evalkit.get_task("years"), {"also": "mine.jsonl"}, split="test")
    train = evalkit.load_split("years", "train")
    assert [(d.year, d.text) for d in job.train] == [(d.year, d.text) for d in train] + [
        (row["year"], row["text"]) for row in OWN
    ]
    cli("baseline", "run", "ordinal-dater", "--task", "years", "--also", "mine.jsonl", "-o", "run.jsonl")
    assert evalkit.score("run.jsonl")[0].info.added_documents == 2
    assert "2 added training documents" in " ".join(cli("score", "run.jsonl").stdout.split())


def test_also_with_nothing_but_test_texts_is_refused():
    held_out = {document.text for document in evalkit.load_split("years", "test")}
    with HARBOUR.open(encoding="utf-8") as file:
        write("mine.jsonl", [row for row in csv.DictReader(file) if row["text"] in held_out])
    assert "can be added" in refusal("baseline", "run", "median-year", "--task", "years", "--also", "mine.jsonl")


def test_options_that_a_recipe_would_not_read_are_refused():
    write("mine.jsonl", OWN)
    run = ("baseline", "run", "empty", "--task", "ships")
    assert "--also" in refusal(*run, "--also", "mine.jsonl", code=2)
    assert "--unlabelled" in refusal(*run, "--unlabelled", "mine.jsonl", code=2)


def test_a_run_that_read_the_test_inputs_is_transductive(tiny):
    settings = {"semi": "joint", "epochs": 1}
    for split, is_transductive in (("dev", False), ("test", True)):
        texts = [evalkit.Document(d.id, d.text) for d in evalkit.load_split("ships", split)[:4]]
        run = evalkit.run_baseline(
            "qa-finetune", "ships", model=tiny.qa, train_size=2, settings=settings, unlabelled=texts
        )
        assert run.info["ships"].transductive == is_transductive


def test_also_takes_several_files_and_the_options_for_reading_them():
    for name, row in zip("ab", OWN, strict=True):
        write(f"{name}.csv", f'year,letter\n{row["year"]},"é {row["text"]}"\n'.encode("cp1252"))
    reading = ("--also", "a.csv", "--also", "b.csv", "--text-column", "letter", "--encoding", "cp1252")
    cli("baseline", "run", "median-year", "--task", "years", *reading, "-o", "run.jsonl")
    assert evalkit.score("run.jsonl")[0].info.added_documents == 2


def test_a_mapping_can_be_written_as_a_run():
    evalkit.write_submission({document.id: 1850 for document in evalkit.load_split("years")}, "run.jsonl")
    assert evalkit.validate("run.jsonl", "years").is_valid
