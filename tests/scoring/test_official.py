"""The official scorers' files and flags give the official scorers' figures."""

import json
import re
from pathlib import Path

import pytest
from support import cli, cli_json, squad, write


@pytest.mark.data
@pytest.mark.parametrize("system", ["bert", "bidaf"])
def test_squad(reference, system):
    folder = reference / "squad-v2"
    cli("score", folder / f"{system}.predictions.json", "--gold", folder / "dev.json", "--out-file", "eval.json")
    official, ours = (json.loads(path.read_text()) for path in (folder / f"{system}.official.json", Path("eval.json")))
    assert {name: ours[name] for name in official} == pytest.approx(official, abs=1e-9, rel=0)


@pytest.mark.data
@pytest.mark.parametrize(
    ("run", "task"), [("1_plain-svm_1", "1a"), ("2_plain-svm_1", "1b"), ("noisy-same-genre", "1a")]
)
def test_dadoeval(reference, run, task):
    cli("data", "export", "--task", f"dadoeval-{task}", "--format", "tsv", "-o", "gold.tsv")
    results = cli_json("score", "--gold_file", "gold.tsv", "--system_file", reference / f"dadoeval/{run}.tsv")
    printed = re.split(r"\w+Task:", (reference / f"dadoeval/{run}.official.txt").read_text())[1:]
    assert len(results) == len(printed) > 0
    for result, text in zip(results, printed, strict=True):
        rows = re.findall(r"(\S+) Precision: (\S+) Recall: (\S+) F1:(\S+)", text)
        ours = result["breakdowns"]["class"]
        assert {label: [float(n) for n in figures] for label, *figures in rows} == {
            label: [round(row[name], 3) for name in ("precision", "recall", "f1")] for label, row in ours.items()
        }
        assert f"F1 Mean: {round(result['metrics']['macro_f1'], 3)}\n" in text
        assert f"Overall precision: {round(result['metrics']['accuracy'], 6)}\n" in text
        assert "Deviation" not in text or f"is {round(result['metrics']['date_error_sd'], 3)}\n" in text


@pytest.mark.data
def test_a_folder_of_official_runs(reference):
    results = cli_json("score", *sorted(reference.glob("dadoeval/?_*.tsv")))
    assert [(r["task"], round(r["metrics"]["macro_f1"], 3)) for r in results] == [
        ("dadoeval-1a", 0.934),
        ("dadoeval-1b", 0.412),
    ]


def test_system_file_may_be_a_folder():
    write("runs/a.tsv", "x\t1901\ny\t1902\n"), write("runs/b.tsv", "x\t1901\ny\t1901\n"), write("runs/notes.md", "Hi")
    results = cli_json("score", "--gold_file", write("gold.tsv", "x\t1901\ny\t1902\n"), "--system_file", "runs")
    assert [result["metrics"]["accuracy"] for result in results] == [1, 0.5]


def test_no_answer_probabilities():
    gold = write("gold.json", squad({"a": ["oak staves"], "b": [], "c": ["coal"], "d": []}))
    run = write("run.json", '{"a": "oak", "b": "hemp", "c": "coal", "d": ""}')
    flags = ["--gold", gold, "--na-prob-file", write("na.json", '{"a": 0.3, "b": 0.6, "c": 0.1, "d": 0.9}')]
    (plain,), (cut,) = cli_json("score", run, *flags), cli_json("score", run, *flags, "--na-prob-thresh", 0.2)
    assert plain["metrics"]["f1"] == pytest.approx(100 * (2 / 3 + 0 + 1 + 1) / 4)
    assert (plain["metrics"]["best_f1"], plain["metrics"]["best_f1_thresh"]) == pytest.approx((100 * 11 / 12, 0.3))
    assert (plain["metrics"]["best_exact"], plain["metrics"]["best_exact_thresh"]) == (75, 0.1)
    assert cut["metrics"]["f1"] == 75 and cut["signature"] != plain["signature"]
    assert "best_f1" not in cli_json("score", run, "--gold", gold)[0]["metrics"]
