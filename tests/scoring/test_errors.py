"""Error analysis: the file of errors, and breakdowns by group and metadata."""

import csv
import json
from pathlib import Path

import pytest
from support import HARBOUR, cli, cli_json, gold_run, refusal, spoilt_run, write

import evalkit


def test_dating_errors_come_worst_first():
    run = gold_run("years")
    for line, shift in zip(run, (3, -20, 7), strict=False):
        line["prediction"] += shift
    cli("score", write("run.jsonl", run), "--errors", "errors.jsonl")
    rows = [json.loads(line) for line in Path("errors.jsonl").read_text().splitlines()]
    assert [(row["id"], row["loss"], row["error"]) for row in rows] == [
        (run[1]["id"], 20, "too early"),
        (run[2]["id"], 7, "too late"),
        (run[0]["id"], 3, "too late"),
    ]
    texts = {document.id: document.text for document in evalkit.load_split("years")}
    assert rows[0]["text"] == texts[run[1]["id"]] and int(rows[0]["gold"]) == int(rows[0]["prediction"]) + 20


def test_each_type_of_qa_error():
    run = {line["id"]: line["prediction"] for line in gold_run("ships")}
    masters = [key for key in run if key.endswith(":master")]
    wrong = {
        masters[0]: ("", "missed"),
        masters[1]: (run[masters[1]].split()[0], "boundary"),
        masters[2]: ("evening", "wrong span"),
        masters[3]: (run[masters[3].replace("master", "ship")], "another attribute's value"),
        next(key for key, value in run.items() if not value): ("evening", "spurious"),
    }
    mistakes = evalkit.Scorer("ships").errors(run | {key: value for key, (value, _) in wrong.items()})
    assert {mistake.id: (mistake.prediction, mistake.error) for mistake in mistakes} == wrong
    assert [mistake.loss for mistake in mistakes] == pytest.approx([1, 1, 1, 1, 1 / 3])


def test_text_stays_text_in_each_format():
    run = gold_run("ships")
    run[0]["prediction"] = "=1+<script>"
    write("run.jsonl", run)
    for name in ("errors.csv", "errors.html", "errors.xlsx"):
        cli("score", "run.jsonl", "--errors", name)
    assert "'=1+<script>" in Path("errors.csv").read_text()
    page = Path("errors.html").read_text()
    assert "=1+&lt;script&gt;" in page and "<script>" not in page


def test_the_file_of_errors_replaces_no_input():
    write("run.jsonl", spoilt_run("slices", 3))
    assert "also an input" in refusal("score", "run.jsonl", "--errors", "run.jsonl", code=2)
    assert "also an input" in refusal("score", "run.jsonl", "--errors", "out.csv", "-o", "out.csv", code=2)
    assert "must end in" in refusal("score", "run.jsonl", "--errors", "errors.doc", code=2)


def test_breakdowns_by_group_and_metadata():
    with HARBOUR.open(encoding="utf-8") as file:
        rows = [row | {"group": row.pop("master")} for row in csv.DictReader(file)]
    task = evalkit.new_task("voyages", "dating", rows, step=50)
    documents = evalkit.load_split(task)
    ship = {row["text"]: row["ship"] for row in rows}
    write("run.jsonl", [{"id": document.id, "prediction": "1800-1849"} for document in documents])
    scoring = ("score", "run.jsonl", "--task", "voyages", "--tasks-dir", ".")
    (result,) = cli_json(*scoring, "--by", "ship", "--by", "group")
    assert set(result["breakdowns"]["ship"]) == {ship[document.text] for document in documents}
    for name, row in result["breakdowns"]["ship"].items():
        early = [document.year < 1850 for document in documents if ship[document.text] == name]
        assert (row["n"], row["accuracy"]) == (len(early), pytest.approx(sum(early) / len(early)))
    assert len(result["breakdowns"]["group"]) == result["groups"] < len(documents)
    assert 'Did you mean "ship"?' in refusal(*scoring, "--by", "ships", code=2)


def test_a_missing_prediction_earns_the_least_semeval_score():
    (result,) = evalkit.score(gold_run("slices")[:1], allow_missing=True)
    assert result.metrics["semeval_score"] == pytest.approx((1 + 0.01 * (result.n - 1)) / result.n)


def test_report_takes_a_comparison():
    runs = {"gold": gold_run("slices"), "spoilt": spoilt_run("slices", 2)}
    for name, run in runs.items():
        write(name, run)
    comparisons = evalkit.compare(list(runs))
    assert evalkit.report(comparisons) == evalkit.report(comparisons[0]) == cli("compare", *runs).stdout
    assert "p (corrected)" in evalkit.report(comparisons)
    with pytest.raises(evalkit.UsageError, match="takes what"):
        evalkit.report([runs])
