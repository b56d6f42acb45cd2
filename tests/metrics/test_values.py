"""Figures worked by hand, through the command line."""

import json
import unicodedata

import pytest
from support import cli, cli_json, spoilt_run, squad, write

import evalkit


def dating(gold, predictions):
    files = (write(n, "".join(f"d{k}\t{v}\n" for k, v in enumerate(c))) for n, c in (("g", gold), ("r", predictions)))
    return cli_json("score", "--gold", *files)[0]["metrics"]


def classes(*numbers):
    return [f"Class{number + 1}" for number in numbers]


def test_macro_f1_is_over_gold_and_predicted_labels():
    assert dating(classes(2, 1, 0, 4), classes(2, 1, 0, 1))["macro_f1"] == pytest.approx(0.6667, abs=1e-4)


def test_a_class_absent_from_both_does_not_count():
    assert dating(classes(0, 1), classes(0, 1))["macro_f1"] == 1


def test_a_label_absent_from_the_gold_is_wrong_and_not_refused():
    metrics = dating(classes(0, 0, 1), classes(0, 3, 1))
    assert metrics["macro_f1"] == pytest.approx((2 / 3 + 1 + 0) / 3)
    assert metrics["macro_f1_gold_labels"] == pytest.approx((2 / 3 + 1) / 2)


def test_all_ten_years_late():
    metrics = dating([1901, 1920, 1944], [1911, 1930, 1954])
    assert [metrics[name] for name in ("date_error", "date_bias", "date_error_sd", "within_10")] == [10, 10, 0, 1]


def test_a_year_outside_the_task_is_scored():
    assert dating([1901, 1954], [1899, 1954])["date_bias"] == -1


def test_an_error_is_the_distance_to_the_span_of_the_label():
    gold = write("gold", "a\t1903\t1901-1905\nb\t1903\t1901-1905\nc\t1914\t1911-1915\n")
    run = write("run", "a\t1901-1905\nb\t1911-1915\nc\t1906-1910\n")
    metrics = cli_json("score", run, "--gold", gold)[0]["metrics"]
    assert (metrics["date_error"], metrics["date_bias"]) == pytest.approx(((8 + 4) / 3, (8 - 4) / 3))
    assert metrics["macro_date_error"] == pytest.approx((8 / 2 + 4) / 2)
    assert metrics["semeval_score"] == pytest.approx(1 - (0.15 + 0.1) / 3)


def qa(gold, predictions):
    return cli("score", write("r", json.dumps(predictions)), "--gold", write("g", squad(gold)), "--format", "json")


def test_no_answer():
    assert json.loads(qa({"a": []}, {"a": ""}).stdout)[0]["metrics"]["f1"] == 100


def test_unanswerable_is_an_answer_and_gets_a_notice():
    result = qa(dict.fromkeys("abc", ()), dict.fromkeys("abc", "unanswerable"))
    assert json.loads(result.stdout)[0]["metrics"]["f1"] == 0 and "To abstain" in result.stderr


def test_without_unanswerable_questions():
    metrics = json.loads(qa({"a": ["oak"]}, {"a": "oak"}).stdout)[0]["metrics"]
    assert (metrics["NoAns_total"], metrics["NoAns_f1"]) == (0, None)


@pytest.mark.parametrize(
    ("language", "gold", "prediction", "by_squad", "by_historical"),
    [
        ("fr", "l’église", "l'église", 0, 100),
        ("fr", "l’église", "église", 0, 100),
        ("en", "ſilver buckle", "silver buckle", 50, 100),
        ("fr", "âgé", unicodedata.normalize("NFD", "âgé"), 0, 100),
        ("nl", "de weduwe", "weduwe", 66.7, 100),
        ("fr", "1 an", "1", 100, 66.7),
        ("fr", "« Marie »", "marie", 50, 100),
        ("en", "har-\nbour", "harbour", 0, 100),
    ],
)
def test_normalisers(language, gold, prediction, by_squad, by_historical):
    records = [{"id": word, "text": f"{word * 9} {gold}", "answers": {"x": [gold]}} for word in ("ab", "cd", "ef")]
    task = evalkit.new_task("mine", "qa", records, language=language, shares=(1, 0, 1))
    run = write("run.jsonl", [{"id": f"{d.id}:x", "prediction": prediction} for d in evalkit.load_split(task)])
    metrics = cli_json("score", run, "--task", "mine", "--tasks-dir", ".")[0]["metrics"]
    assert (metrics["f1_squad"], metrics["f1"]) == pytest.approx((by_squad, by_historical), abs=0.05)


@pytest.mark.parametrize("task", ["periods", "years", "ships"])
def test_identical_runs_get_p_1_and_share_a_rank(task):
    compared = cli_json("compare", *(write(name, spoilt_run(task, 3)) for name in ("a", "b")))
    assert compared["pairs"] == [{"a": "a", "b": "b", "difference": 0, "p_value": 1}]
    assert [(run["rank"], run["rank_range"]) for run in compared["runs"]] == [(1, [1, 2])] * 2
