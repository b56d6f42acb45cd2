"""A participant's own code, with pandas, scikit-learn and Hugging Face."""

import ast
import csv
import pickle
import runpy
import sys

import numpy as np
import pandas
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support import HARBOUR, ROOT, gold_run

import evalkit
from evalkit.training import frames


def pipeline():
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=3))


class Guessing(DummyClassifier):
    def predict(self, texts):
        return ["soon"] * len(texts)


@pytest.fixture
def voyages():
    """A dating task whose groups are the masters, with the ship as metadata."""
    with HARBOUR.open(encoding="utf-8") as file:
        rows = [row | {"group": row.pop("master")} for row in csv.DictReader(file)]
    return evalkit.new_task("voyages", "dating", rows, step=50)


def test_a_dating_frame(voyages):
    frame = evalkit.load_frame(voyages, "train")
    documents = evalkit.load_split(voyages, "train")
    assert list(frame.columns[:5]) == ["id", "text", "label", "year", "group"]
    assert list(frame["id"]) == [document.id for document in documents]
    assert list(frame["label"]) == [f"{d.year // 50 * 50}-{d.year // 50 * 50 + 49}" for d in documents]
    assert all(ship in text for ship, text in zip(frame["ship"], frame["text"], strict=True))


@pytest.mark.parametrize(("task", "gold"), [("slices", {"label", "year"}), ("ships", {"answers"})])
def test_hidden_gold_has_no_columns(task, gold, private):
    evalkit.release_task(private / task, "release")
    hidden = evalkit.load_frame(task, "test", tasks_dir="release")
    assert gold <= set(evalkit.load_frame(task, "test")) and gold.isdisjoint(hidden)
    assert set(hidden["id"]) == {line["id"] for line in gold_run(task)}


def test_a_qa_frame_scores_as_squad_v2_records():
    frame = evalkit.load_frame("ships", "dev")
    assert list(frame.columns[:5]) == ["id", "title", "context", "question", "answers"]
    records = []
    for row in frame.itertuples():
        spans = zip(row.answers["answer_start"], row.answers["text"], strict=True)
        words = next((row.context[start : start + len(text)] for start, text in spans), "")
        records.append({"id": row.id, "prediction_text": words, "no_answer_probability": np.float32(not words)})
    (result,) = evalkit.score(records, "ships", split="dev")
    assert result.value == result.metrics["best_f1"] == 100


def test_folds_keep_groups_whole(voyages):
    groups = evalkit.load_frame(voyages, "train")["group"]
    folds = evalkit.folds(voyages, 4)
    assert groups.nunique() < len(groups)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(groups)))
    for kept, held in folds:
        assert len(kept) + len(held) == len(groups) and set(groups[kept]).isdisjoint(groups[held])
    with pytest.raises(evalkit.UsageError, match="groups in train"):
        evalkit.folds(voyages, 999)


def test_the_scorer_equals_scikit_learns_macro_f1(voyages):
    frame = evalkit.load_frame(voyages, "train")
    scorer = pickle.loads(pickle.dumps(evalkit.sklearn_scorer(voyages)))
    ours, theirs = (
        cross_val_score(pipeline(), frame["text"], frame["label"], cv=evalkit.folds(voyages), scoring=scoring)
        for scoring in (scorer, "f1_macro")
    )
    np.testing.assert_allclose(ours, theirs)
    assert ours.min() < 1


def test_a_regressors_years_are_rounded():
    frame = evalkit.load_frame("years", "train")
    guess = DummyRegressor(strategy="constant", constant=1850.7).fit(frame["text"], frame["label"])
    value = evalkit.sklearn_scorer("years")(guess, frame["text"], frame["label"])
    assert value == pytest.approx(-(frame["year"] - 1851).abs().mean())
    assert {prediction.value for prediction in evalkit.run_baseline(guess, "years").predictions} == {1851}


def test_a_frame_keeps_its_own_columns_beside_metadata_of_their_names():
    with HARBOUR.open(encoding="utf-8") as file:
        task = evalkit.new_task("titled", "qa", [row | {"title": "Harbour log"} for row in csv.DictReader(file)])
    frame = evalkit.load_frame(task)
    assert set(frame["source_title"]) == {"Harbour log"} and "Harbour log" not in set(frame["title"])


def test_a_document_without_gold_gets_no_row(monkeypatch):
    dated = evalkit.load_split("slices", "train")
    monkeypatch.setattr(frames, "load_split", lambda *_: [evalkit.Document("undated", "No date."), *dated])
    assert list(evalkit.load_frame("slices")["id"]) == [document.id for document in dated]
    assert sum(len(held) for _, held in evalkit.folds("slices")) == len(dated)


def test_errors_are_negated_and_read_the_exact_year():
    frame = evalkit.load_frame("slices", "train")
    latest = DummyClassifier(strategy="constant", constant="1900-1949").fit(frame["text"], frame["label"])
    value = evalkit.sklearn_scorer("slices", "date_error")(latest, frame["text"], frame["label"])
    assert value == pytest.approx(-np.maximum(1900 - frame["year"], 0).mean())


def test_an_estimator_runs_as_a_baseline():
    train, test = evalkit.load_frame("slices", "train"), evalkit.load_frame("slices", "test")
    by_hand = pandas.Series(pipeline().fit(train["text"], train["label"]).predict(test["text"]), index=test["id"])
    estimator = pipeline()
    run = evalkit.run_baseline(estimator, "slices")
    assert {prediction.id: prediction.value for prediction in run.predictions} == by_hand.to_dict()
    assert evalkit.score(run)[0].metrics == evalkit.score(by_hand, "slices")[0].metrics
    assert run.info["slices"].recipe == "TfidfVectorizer-LogisticRegression" and not hasattr(estimator, "classes_")


@pytest.mark.parametrize(
    ("estimator", "task", "cause"),
    [
        (Guessing(), "years", '"soon" is not a year'),
        (LogisticRegression(), "slices", "needs a vectoriser"),
        (pipeline(), "ships", "have none"),
        (LogisticRegression, "slices", "neither a recipe nor an estimator"),
    ],
)
def test_a_bad_estimator(estimator, task, cause):
    with pytest.raises(evalkit.EvalkitError, match=cause):
        evalkit.run_baseline(estimator, task)


def test_bad_input_to_the_scorer_and_to_score():
    with pytest.raises(evalkit.UsageError, match="no label"):
        evalkit.sklearn_scorer("ships")
    wrong = DummyClassifier().fit([0], ["Class9"])
    with pytest.raises(evalkit.ModelError, match='"Class9" is not a label of slices'):
        evalkit.sklearn_scorer("slices")(wrong, [0], ["1800-1849"])
    series = pandas.Series({line["id"]: line["prediction"] for line in gold_run("years")})
    with pytest.raises(evalkit.FileError, match=f'1 ids stand twice in its index \\("{series.index[0]}"'):
        evalkit.score(pandas.concat([series, series[:1]]), "years")
    with pytest.raises(evalkit.UsageError, match="has no ids"):
        evalkit.score(series.reset_index(drop=True), "years")
    with pytest.raises(evalkit.FileError, match="is a list"):
        evalkit.score(series.map(lambda year: [year, year + 1]), "years")


def run_example(name, monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples/python" / name))
    return capsys.readouterr().out


def test_the_grid_search_example(monkeypatch, capsys):
    first, _, report = run_example("grid_search.py", monkeypatch, capsys, "slices").partition("\n")
    assert float(first.split()[2]) > 0.7 and "macro_f1 (primary)" in report


def test_the_trainer_example(tiny, monkeypatch, capsys):
    output = run_example("trainer.py", monkeypatch, capsys, "ships", tiny.qa, "3e-3")
    figures = ast.literal_eval(output.splitlines()[-1])
    assert figures["eval_f1"] > figures["eval_empty_f1"] + 15
