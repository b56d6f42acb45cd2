"""What `score` and `compare` print."""

import csv
import io

import pytest
from support import cli, cli_json, gold_run, process, refusal, spoilt_run, write

import evalkit


@pytest.mark.parametrize(("task", "by"), [("years", "class"), ("slices", "class"), ("ships", "attribute")])
def test_the_table_fits_80_columns_and_leads_with_the_primary_metric(task, by):
    run = write("run.jsonl", spoilt_run(task, 3))
    lines = cli("score", run, "--by", by, "--by", "length", "--confusion").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[3].startswith(f"{evalkit.get_task(task).definition.primary} (primary)")


def test_every_format_has_the_figure():
    run = write("run.jsonl", spoilt_run("periods", 3))
    (result,) = evalkit.score(run)
    for format, mark in {"table": "---", "markdown": "|:---", "latex": r"\toprule"}.items():
        text = cli("score", run, "--format", format).stdout
        assert f"{result.value:.3f}" in text and mark in text
    first = next(csv.DictReader(io.StringIO(cli("score", run, "--format", "csv").stdout)))
    assert (first["metric"], float(first["value"])) == ("macro_f1", result.value)


@pytest.mark.parametrize("by", ["attribute", "length"])
def test_a_breakdown_adds_up(by):
    (result,) = evalkit.score(spoilt_run("ships", 4), by=by)
    rows = result.breakdowns[by].values()
    assert len(rows) > 1 and sum(row["n"] * row["f1"] for row in rows) / result.n == pytest.approx(result.value)


def test_the_confusion_matrix():
    gold = write("gold.tsv", "a\tClass1\nb\tClass1\nc\tClass2\n")
    (result,) = evalkit.score({"a": "Class1", "b": "Class2", "c": "Class2"}, gold=gold)
    assert result.confusion == {"Class1": {"Class1": 1, "Class2": 1}, "Class2": {"Class2": 1}}
    assert "only 3 independent groups" in result.notices[0]


def test_the_signature_follows_the_gold():
    signatures = [evalkit.score({"a": 1901}, gold=write("g", f"a\t{y}\n"))[0].signature for y in (1901, 1902, 1901)]
    assert signatures[0] == signatures[2] != signatures[1]


def test_one_bad_run_does_not_hide_the_others():
    result = cli("score", write("bad", ""), write("good", gold_run("years")), code=1)
    assert "bad: the file is empty" in result.stderr and "good: years" in result.stdout


def test_scoring_loads_no_heavy_library():
    log = process("score", write("run", gold_run("years")), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in imported and not imported & {"pandas", "sklearn", "scipy", "torch", "jinja2", "requests"}


def test_compare_lists_where_two_runs_differ():
    runs = write("a", gold_run("ships")), write("b", spoilt_run("ships", 5))
    compared = cli_json("compare", *runs)
    assert [(d["id"], d["better"]) for d in compared["differences"]] == [(r["id"], "a") for r in gold_run("ships")[::5]]
    assert [run["rank_range"] for run in compared["runs"]] == [[1, 1], [2, 2]]
    assert "wrong words" in cli("compare", *runs, "--items").stdout


def test_a_lower_error_ranks_first():
    (compared,) = evalkit.compare({"worse": spoilt_run("years", 2), "better": gold_run("years")})
    assert [(run.run, run.rank_range) for run in compared.runs] == [("better", (1, 1)), ("worse", (2, 2))]


def test_among_100_runs_a_clearly_better_one_ranks_first_alone():
    gold = gold_run("ships")
    runs = {
        f"run {k}": [r | {"prediction": "x"} if (n + k) * 7919 % 101 < 40 else r for n, r in enumerate(gold)]
        for k in range(99)
    }
    (compared,) = evalkit.compare(runs | {"best": gold}, permutations=2000)
    assert (compared.runs[0].run, compared.runs[0].rank_range) == ("best", (1, 1))
    assert {run.rank_range for run in compared.runs[1:]} == {(2, 100)}


def test_runs_for_different_tasks_are_not_compared():
    assert "same task" in refusal("compare", write("a", gold_run("years")), write("b", gold_run("ships")), code=2)
