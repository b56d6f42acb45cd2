"""The dating baselines, as users run them."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from support import HARBOUR, cli, cli_json, refusal, write

import evalkit
from evalkit.baselines import method
from evalkit.baselines import run as running
from evalkit.baselines.dating import majority, vocabulary
from evalkit.baselines.dating.decide import decide
from evalkit.tasks.document import Document, hashed


def test_the_decision_suits_the_metric():
    years = np.arange(1800, 1950)
    odds = np.array([0.4 * (years == 1810) + 0.3 * (years == 1870) + 0.3 * (years == 1930)])
    chosen = {name: decide(odds, years, odds[0], task := evalkit.get_task(name), 0)[0] for name in ("slices", "years")}
    assert (chosen["slices"], task.scale.label(chosen["years"])) == (0, 1870)


def test_a_macro_metric_favours_the_rare_label():
    years = np.arange(1800, 1950)
    odds = np.array([0.6 * (years == 1810) + 0.4 * (years == 1930)])
    prior = 0.9 * (years == 1810) + 0.1 * (years == 1930)
    assert [decide(odds, years, prior, evalkit.get_task("slices"), balance)[0] for balance in (0, 0.5)] == [0, 2]


@pytest.mark.parametrize("recipe", ["tfidf-lr", "svm-ngrams", "ordinal-dater"])
def test_a_dater_learns(recipe):
    cli("baseline", "run", recipe, "--task", "periods", "--seed", 3, "-o", "run.jsonl")
    (result,) = cli_json("score", "run.jsonl")
    assert result["metrics"]["macro_f1"] > 0.6 > evalkit.score(evalkit.run_baseline("majority", "periods"))[0].value
    assert set(json.loads(Path("run.jsonl").read_text().splitlines()[0])) == {"task", "id", "prediction"}
    info = result["info"]
    assert (info["recipe"], info["seed"], info["train_split"], info["train_size"]) == (recipe, 3, "train", 144)
    assert "scikit-learn" in info["versions"] and info["settings"]


def test_a_record_speaks_only_for_its_own_run():
    cli("baseline", "run", "majority", "--task", "periods", "-o", "run.jsonl")
    write("run.jsonl", Path("run.jsonl").read_text() + "\n")
    assert evalkit.score("run.jsonl")[0].info is None


def test_the_svm_needs_no_gram_matrix():
    exact, linear = (evalkit.run_baseline("svm-ngrams", "periods", settings={"gram_limit": n}) for n in (1000, 10))
    assert evalkit.score(linear)[0].value > 0.6
    assert np.mean([a.value == b.value for a, b in zip(exact.predictions, linear.predictions, strict=True)]) > 0.9


def test_ranges_alone_teach_years_and_tasks_share_a_training(monkeypatch):
    rows = list(csv.DictReader(HARBOUR.open()))
    for row in rows:
        row["date"] = f"{(first := int(row['date'][:4]) // 50 * 50)}-{first + 49}"
    rough, trainings, train = evalkit.new_task("rough", "dating", rows, step=50), [], running.train
    monkeypatch.setattr(running, "train", lambda *job: trainings.append(job) or train(*job))
    years, slices = evalkit.score(evalkit.run_baseline("ordinal-dater", ["years", "slices"], train_task=rough))
    assert len(trainings) == 1 and years.info.train_labels == "periods" and years.value < 28 and slices.value > 0.6


@pytest.mark.parametrize("split", ["test", "dev"])
@pytest.mark.parametrize("size", [None, 20])
def test_a_baseline_sees_no_gold_of_what_it_predicts(monkeypatch, split, size):
    """Whatever a method is handed: every list of documents in its job, and the inputs."""
    handed, inputs = [], []

    class Spy(method.Model):
        def predict(self, task, documents):
            inputs.extend(documents)
            return []

    def train(job):
        handed.extend(document for field in vars(job).values() if isinstance(field, list | tuple) for document in field)
        return Spy()

    monkeypatch.setattr(majority, "train", train)
    evalkit.run_baseline("majority", "years", split=split, train_size=size)
    hidden = evalkit.load_split("years", split)
    assert inputs == [Document(d.id, d.text) for d in sorted(hidden, key=lambda d: hashed(d.id))]
    secrets = {key for document in hidden + evalkit.load_split("years") for key in (document.id, document.text)}
    assert len(handed) >= 144 and not secrets & {key for document in handed for key in (document.id, document.text)}


def test_median_year_is_the_best_constant():
    years = [document.year for document in evalkit.load_split("years", "train")]
    run = evalkit.run_baseline("median-year", ["years", "slices"])
    (year,) = {p.value for p in run.predictions if p.task == "years"}
    (label,) = {p.value for p in run.predictions if p.task == "slices"}
    errors = {guess: sum(abs(guess - one) for one in years) for guess in range(1800, 1950)}
    assert errors[year] == min(errors.values()) and int(label[:4]) <= year <= int(label[5:])


def test_a_saved_dater_dates_a_folder():
    cli("baseline", "run", "ordinal-dater", "--task", "years", "--save", "model", "-o", "run.jsonl")
    assert {path.suffix for path in Path("model").iterdir()} == {".json", ".safetensors"}
    write("texts/=new.txt", "A lorry blocked the gate of the tanker. Her wireless was out of order.")
    write("texts/old.txt", "The carter came with two horses. The brig had tallow.")
    write("texts/void.txt", "")
    cli("baseline", "predict", "model", "texts", "-o", "dates.csv")
    new, old, void = sorted(csv.DictReader(Path("dates.csv").open(encoding="utf-8-sig")), key=lambda row: row["id"])
    assert int(old["earliest"]) <= int(old["year"]) < 1860 < 1890 < int(new["year"]) <= int(new["latest"])
    assert new["id"] == "'=new.txt" and void["year"] == ""
    assert {"tallow", "brig", "horses", "carter"} & set(old["words"].split(" | "))
    assert {"lorry", "tanker", "wireless"} & set(new["words"].split(" | "))
    table = evalkit.predict("model", [{"id": d.id, "text": d.text} for d in evalkit.load_split("years")]).to_frame()
    again = dict(zip(table["id"], table["year"], strict=True))
    assert again == {p.id: p.value for p in evalkit.read_submission("run.jsonl").predictions}
    write("model/weights.safetensors", b"cut")
    assert "damaged" in refusal("baseline", "predict", "model", "texts")


def test_tuning_writes_a_recipe_and_counts_once(monkeypatch):
    counted, count = [], vocabulary._count
    monkeypatch.setattr(vocabulary, "_count", lambda *arguments: counted.append(1) or count(*arguments))
    cli("baseline", "tune", "svm-ngrams", "--task", "periods", "--trials", 6, "--set", "C=0.05", "-o", "tuned.toml")
    assert len(counted) == 5 * 2 * 2  # folds, units, and both sides of a fold
    tuned, before = (evalkit.cross_validate("tuned.toml", "periods", settings=s).whole for s in ({}, {"C": 0.05}))
    assert tuned.value > before.value


def test_tuning_names_its_extra(monkeypatch):
    monkeypatch.setattr(method, "find_spec", lambda name: name != "optuna")
    assert 'pip install ".[tune]"' in refusal("baseline", "tune", "tfidf-lr", "--task", "periods")


@pytest.mark.parametrize(
    ("recipe", "setting"),
    [("majority", "C=1"), ("median-year", "C=1"), ("tfidf-lr", "penalty=1"), ("ordinal-dater", "adapt=true")],
)
def test_a_setting_of_another_method_is_refused(recipe, setting):
    assert setting.partition("=")[0] in refusal("baseline", "run", recipe, "--task", "years", "--set", setting, code=2)


@pytest.mark.parametrize(("date", "cause"), [("1700", "of 1700, which is in no label"), ("1840-1860", "too roughly")])
def test_a_date_that_has_no_label(date, cause):
    write("mine.csv", f"id,text,date\nm1,A quiet day in the office.,{date}\n")
    assert cause in refusal("baseline", "run", "tfidf-lr", "--task", "periods", "--also", "mine.csv", code=2)


def test_a_wrong_setting():
    assert 'Did you mean "penalty"' in refusal("baseline", "run", "ordinal-dater", "--set", "penalti=1", code=2)
    assert "qa task" in refusal("baseline", "run", "tfidf-lr", "--task", "ships", code=2)


def test_empty_scores_the_empty_f1():
    (result,) = evalkit.score(evalkit.run_baseline("empty", "ships"))
    assert 0 < result.value == result.metrics["empty_f1"]


@pytest.mark.data
def test_the_organisers_baseline_gives_the_published_figure():
    cli("baseline", "run", "tfidf-lr", "--task", "dadoeval-1a", "-o", "run.jsonl")
    assert round(cli_json("score", "run.jsonl")[0]["metrics"]["macro_f1"], 3) == 0.827


@pytest.mark.data
def test_the_winner_is_reproduced(reference):
    run = evalkit.run_baseline("svm-ngrams", ["dadoeval-1a", "dadoeval-1b"])
    assert [round(result.value, digits) for result, digits in zip(evalkit.score(run), (3, 2), strict=True)] == [
        0.934,
        0.41,
    ]
    plain = dict(
        line.split() for path in reference.glob("dadoeval/*svm_1.tsv") for line in path.read_text().splitlines()
    )
    assert np.mean([plain[p.id] == p.value for p in run.predictions]) >= 0.995
