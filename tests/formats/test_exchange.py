"""The preview, and exports that read back."""

import json
from pathlib import Path

import pytest
from support import HARBOUR, cli, gold_run, refusal, tree, write

import evalkit
from evalkit.corpora.user_files import Layout, read_collection
from evalkit.kinds.dating.labels import dated_documents
from evalkit.kinds.exports import Exports
from evalkit.kinds.qa.exports import QaExports
from evalkit.kinds.qa.labels import answered_documents
from evalkit.tasks.document import Document, Span


def read_back(source, label=answered_documents):
    documents = label(read_collection(source, Layout(), find_labels=True))
    return {d.id: (d.text, d.group, d.years, d.answers) for d in documents}


def as_read(documents):
    return {d.id: (d.text, d.group, d.years, d.answers) for d in documents}


@pytest.mark.parametrize(("format", "output"), [("brat", "out"), ("brat", "out.zip"), ("label-studio", "out.json")])
def test_gold_round_trips(format, output):
    for _ in range(2):  # the second time, over the first
        cli("data", "export", "--task", "ships", "--split", "train", "--format", format, "-o", output)
    assert read_back(output) == as_read(evalkit.load_split("ships", "train"))


def test_dates_round_trip(caplog):
    exported = cli("data", "export", "--task", "years", "--format", "label-studio")
    assert read_back(write("out.json", exported.stdout), dated_documents) == as_read(evalkit.load_split("years"))
    assert '<TextArea name="date"' in caplog.text


@pytest.mark.parametrize("format", ["brat", "label-studio"])
def test_awkward_documents_round_trip(format):
    text = "🌊 The Sea\r\n\r\nHolly\u2028II, and the Sea Holly"
    ships = (Span("Sea\r\n\r\nHolly\u2028II", 6), Span("Sea Holly", 31))
    documents = [
        Document("../a b.txt", text, group="box 1", answers={"ship": ships, "cargo": ()}),
        Document("README", "With oak.", answers={"cargo": (Span("oak", 5),)}),
        Document("readme", "Calm."),
    ]
    content = QaExports().encode(evalkit.get_task("ships"), documents, format)
    assert read_back(write("export", content)) == as_read(documents)


def test_predictions_are_exported_without_the_gold():
    run = [record | {"prediction": ""} for record in gold_run("ships")]
    key, attribute = run[0]["id"].split(":")
    run[0] = {"id": run[0]["id"], "task": "ships", "start": 0, "end": 3}
    arguments = ["data", "export", "--task", "ships", "--run", write("run.jsonl", run), "--format"]
    cli(*arguments, "brat", "-o", "out")
    marks = {path.stem: path.read_text() for path in Path("out").glob("*.ann") if path.read_text()}
    assert list(marks) == [key] and marks[key].startswith(f"T1\t{attribute} 0 ")

    tasks = json.loads(cli(*arguments, "label-studio").stdout)
    with pytest.raises(evalkit.FileError):  # predictions that nobody has looked at are no gold
        read_back(tasks)
    accepted = [task | {"annotations": task["predictions"]} for task in tasks]
    assert read_back(accepted) == read_back("out")
    assert "brat or label-studio" in refusal(*arguments, "jsonl", code=2)


def test_predicted_dates():
    run = [record | {"prediction": "Class2"} for record in gold_run("periods")]
    tasks = json.loads(evalkit.export_data("periods", format="label-studio", run=run))
    assert {task["predictions"][0]["result"][0]["value"]["text"][0] for task in tasks} == {"1850 to 1899"}


def test_a_plain_label_round_trips():
    content = Exports().encode(evalkit.get_task("ships"), [Document("a", "Calm.", label="log")], "label-studio")
    assert read_collection(write("out.json", content), Layout()).entries[0].fields["label"] == "log"


def test_corrections_in_brat_are_not_written_over():
    arguments = ["data", "export", "--task", "ships", "--format", "brat", "-o", "out"]
    cli(*arguments)
    write(next(Path("out").glob("*.ann")), "T1\tship 0 1\tx\n")
    before = tree("out")
    refusal(*arguments)
    assert tree("out") == before


def test_a_preview_shows_both_kinds_and_writes_nothing():
    shown = cli("data", "preview", HARBOUR, "--show", "1").stdout
    for part in ('"text" (text)', "As dating: ", 'from "date"', "1800-1809", "As qa: ", 'ship: "', "###"):
        assert part in shown
    assert not tree(".")


def test_a_preview_lists_every_problem_and_what_is_sound():
    rows = ["a,Fog.,1801", "b,,1802", "c,Rain.,n.d.", "d,Ice.,Easter", "a,Sleet.,1803", "e,Hail,and snow,1804"]
    shown = cli(
        "data", "preview", write("log.csv", "\n".join(["id,text,year", *rows])), "--kind", "dating", code=1
    ).stdout
    assert all(f"log.csv:{line}" in shown for line in range(3, 8)) and "a  1801" in shown and "As qa" not in shown


def test_an_import_ends_with_its_account(fresh_home, caplog):
    table = "text,given name\n" + "".join(f"Entry {n} names Ann.,Ann\n" for n in range(3)) + ",Tom\n"
    cli("data", "import", write("a.csv", table), "--task", "runaways-fr")
    account = caplog.text
    assert (
        "1 file and 4 records seen; 3 documents read (table), 1 left out" in account
        and "no text (1): a.csv:5" in account
    )


def test_an_import_follows_a_column_of_splits(fresh_home):
    rows = [{"text": f"Entry {n} names Ann.", "given_name": "Ann", "fold": f} for n, f in enumerate(["train", "Test"])]
    assert evalkit.import_data(rows, "runaways-en", split_column="fold") == {"train": 1, "test": 1}
