"""A bad run is refused with exit 1, the file, the line and the cause."""

import zipfile

import pytest
from support import gold_run, jsonl, refusal, squad, write

import evalkit


def with_line(task, line, /, **changes):
    records = gold_run(task)
    records[line - 1] |= changes
    return write("run.jsonl", records)


@pytest.mark.parametrize("command", ["score", "validate"])
def test_a_row_twice(command):
    records = gold_run("periods")
    message = refusal(command, write("run.jsonl", [*records, records[4]]))
    assert f"run.jsonl:{len(records) + 1}:" in message and f"lines 5 and {len(records) + 1}" in message


def test_a_missing_prediction():
    records = gold_run("periods")
    message = refusal("score", write("run.jsonl", records[2:]))
    assert f"2 of {len(records)}" in message and records[0]["id"] in message and "--allow-missing" in message


def test_allowed_missing_counts_as_wrong_and_farthest():
    records, first = gold_run("years"), evalkit.load_split("years")[0]
    (result,) = evalkit.score(records[1:], allow_missing=True)
    scale = evalkit.get_task("years").scale
    assert result.metrics["accuracy"] == pytest.approx(1 - 1 / len(records))
    farthest = max(first.year - scale.first, scale.last - first.year)
    assert result.metrics["date_error"] == pytest.approx(farthest / len(records))
    assert result.signature != evalkit.score(records)[0].signature


def test_a_missing_answer_is_wrong_even_where_there_is_none():
    gold = write("gold.json", squad({"a": ["oak"], "b": []}))
    assert evalkit.score({"a": "oak"}, gold=gold, allow_missing=True)[0].metrics["f1"] == 50


def test_a_run_for_dev():
    assert "--split dev" in refusal("score", write("run.jsonl", gold_run("ships", "dev")))


def test_wholly_foreign_ids_make_one_message():
    message = refusal("score", write("run.jsonl", [r | {"id": f"x{n}"} for n, r in enumerate(gold_run("years"))]))
    assert message.count("\n") == 1 and '"x0"' in message and "the gold has" in message


@pytest.mark.data
@pytest.mark.parametrize(
    ("task", "respell", "cause"),
    [
        ("dadoeval-1b", str, "--task dadoeval-1b"),
        ("dadoeval-1a", lambda key: key.removesuffix(".txt"), ".txt"),
        ("dadoeval-1a", "Test_Release/same-genre/{}".format, "folder in front"),
    ],
)
def test_ids_that_match_something_else(task, respell, cause):
    records = [r | {"task": "dadoeval-1a", "id": respell(r["id"])} for r in gold_run(task)]
    message = refusal("score", write("run.jsonl", records))
    assert cause in message and message.count("run.jsonl") == 1


@pytest.mark.parametrize(
    ("task", "value", "cause"),
    [
        ("periods", "Class6", '"Class6" is not a label of periods (Class1 to Class3)'),
        ("periods", "1801-1805", '"1801-1805" is a slice of years, not a label of periods (Class1 to Class3)'),
        ("years", float("nan"), "NaN is not a year; years takes whole years"),
        ("years", True, "true is not a year"),
        ("years", 1902.5, "1902.5 is not a year"),
        ("years", "", "an empty cell is not a year"),
        ("years", None, "null is not a year"),
        ("ships", [["Heron"]], '["Heron"] is not an answer'),
    ],
)
def test_a_bad_value(task, value, cause):
    assert f"run.jsonl:17: {cause}" in refusal("score", with_line(task, 17, prediction=value))


def test_an_empty_cell_in_a_table():
    rows = [f"{r['id']},{'' if n == 3 else r['prediction']}" for n, r in enumerate(gold_run("years"), 1)]
    assert "run.csv:3: an empty cell" in refusal("score", write("run.csv", "\n".join(rows)), "--task", "years")


def test_offsets_outside_the_text():
    records = [*gold_run("ships")[1:], {"id": gold_run("ships")[0]["id"], "start": 5, "end": 9999}]
    assert "are not offsets" in refusal("score", write("run.jsonl", records))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "run: the file is empty"),
        ("\n \n", "run: the file is empty"),
        ("id,prediction\n", "only a header"),
        ('{"id": "a", "prediction": 1}\n{"id": "b", "predic', "run:2: the last line is cut off"),
        ('{"id": "a", "prediction": 1, "prediction": 2}\n', 'run:1: the key "prediction" stands twice'),
        ("[]", "no predictions"),
        ("id\tprediction\na\tâgé\n".encode("cp1252"), "run:2: these bytes are not UTF-8 text"),
        ("id\tprediction\n".encode("utf-16"), "--encoding"),
        (b"\x1f\x8b\x08 and no more", "gzip is damaged"),
    ],
)
def test_a_broken_file(content, cause):
    assert cause in refusal("score", write("run", content), "--task", "years")


def test_a_zip_with_two_runs():
    with zipfile.ZipFile("runs.zip", "w") as archive:
        for name in ("a.jsonl", "b.jsonl"):
            archive.writestr(name, jsonl(gold_run("years")))
    assert "the zip holds 2 files" in refusal("score", "runs.zip")


def test_validate_lists_every_fault():
    records = [r | {"prediction": "soon"} for r in gold_run("years")]
    lines = refusal("validate", write("run.jsonl", records)).splitlines()
    assert [line.split(":")[1] for line in lines] == [str(n + 1) for n in range(len(records))]


def test_a_file_that_is_not_there():
    assert "absent.jsonl: cannot be read" in refusal("score", "absent.jsonl")


def test_an_output_never_replaces_an_input():
    run = write("run.jsonl", gold_run("years"))
    assert "also an input" in refusal("score", run, "-o", run, code=2)
    assert run.read_text() == jsonl(gold_run("years"))


def test_mistyped_names_get_a_suggestion():
    assert 'Did you mean "dadoeval-1a"' in refusal("task", "show", "dadoeval1a", code=2)
    assert 'Did you mean "tfidf-lr"' in refusal("baseline", "run", "tfidf_lr", code=2)
    assert 'Did you mean "years"' in refusal("score", with_line("years", 1, task="yaers"))
    assert "score" in refusal("scor", code=2)
