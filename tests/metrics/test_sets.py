"""Several values: lists as predictions, and the scores of sets."""

from collections import Counter
from itertools import permutations

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, cli_json, gold_run, write

import evalkit
from evalkit.kinds.qa.answers import Answers
from evalkit.metrics.normalise import normalise

WITNESSES = ["Anna Vos", "Jan Smit", "Piet Bos"]
VALUES = st.lists(
    st.lists(st.sampled_from(["an", "Bos", "bos", "Jan", "Vos", "."]), max_size=3).map(" ".join), max_size=4
)


@pytest.fixture
def deeds():
    """Every deed has the same three witnesses, and one notary."""
    rows = []
    for n in range(30):
        filler = " ".join(f"w{n}x{k}" for k in range(20))
        text = f"Signed by Anna Vos, Jan Smit and Piet Bos before Karel Mol. {filler}"
        rows.append({"id": str(n), "text": text, "witness": "; ".join(WITNESSES), "notary": "Karel Mol"})
    return evalkit.new_task("deeds", "qa", rows)


def run_of(task, **values):
    documents = evalkit.load_split(task)
    return [{"id": f"{d.id}:{name}", "prediction": value} for d in documents for name, value in values.items()]


def test_the_worked_example(deeds):
    assert deeds.definition.many == ("witness",)
    run = run_of(deeds, witness=["Anna Vos", "Smit"])
    (result,) = evalkit.score(run, deeds, allow_missing=True)
    assert round(result.breakdowns["attribute"]["witness"]["set_f1"], 2) == 66.67
    assert round(result.metrics["set_precision"], 2) == 83.33
    assert result.metrics["set_recall"] == pytest.approx(100 * (5 / 3) / 4)  # the notary is missed too
    outcomes = Answers([tuple(WITNESSES)], "squad", "en", frozenset([0])).outcomes([("Anna Vos", "Smit")])
    assert round(100 * outcomes.matched[0] / outcomes.gold_values[0], 2) == 55.56


def test_f1_reads_the_first_value_and_one_name_earns_no_full_marks(deeds):
    (first,) = evalkit.score(run_of(deeds, witness="Jan Smit", notary="Karel Mol"), deeds)
    (second,) = evalkit.score(run_of(deeds, witness=["nobody", "Jan Smit"], notary=["Karel Mol"]), deeds)
    assert (first.value, first.metrics["set_recall"], second.value) == (100, 50, 50)


def test_lists_give_one_score_in_every_form(deeds):
    run = run_of(deeds, witness=["Anna Vos", "Jan Smit"], notary=[])
    pandas.DataFrame(run).to_csv("run.csv", index=False)
    offsets = [{"id": r["id"], "start": [10, 20], "end": [18, 28]} if r["prediction"] else r for r in run]
    forms = [run, pandas.DataFrame(run), "run.csv", write("offsets.jsonl", offsets)]
    assert {round(evalkit.score(form, deeds)[0].metrics["set_f1"], 2) for form in forms} == {66.67}


def test_a_list_in_a_table_is_a_list_where_no_attribute_has_many():
    run = [line | {"prediction": [line["prediction"], "other words"]} for line in gold_run("ships")]
    pandas.DataFrame(run).to_csv("run.csv", index=False)
    assert evalkit.score("run.csv")[0].metrics == evalkit.score(run)[0].metrics


def test_a_baseline_gives_lists_and_wins_on_sets(deeds):
    cli("baseline", "run", "qa-crf", "--task", "deeds", "--tasks-dir", ".", "--offsets-only", "-o", "crf.jsonl")
    write("one.jsonl", run_of(deeds, witness="Jan Smit", notary="Karel Mol"))
    found = cli_json("compare", "crf.jsonl", "one.jsonl", "--task", "deeds", "--tasks-dir", ".", "--metric", "set_f1")
    assert [round(run["value"], 2) for run in found["runs"]] == [100, 66.67]
    assert found["pairs"][0]["p_value"] < 0.05


def overlap(a, b):
    return 2 * sum((Counter(a) & Counter(b)).values()) / (len(a) + len(b))


def distinct(values):
    return list({tuple(words) for words in normalise(values, "squad") if words})


@given(VALUES, VALUES, st.booleans())
def test_the_matching_is_the_best_of_all(predicted, gold, is_many):
    value = tuple(predicted) if len(predicted) > 1 else "".join(predicted)
    outcomes = Answers([tuple(gold)], "squad", "en", frozenset([0] if is_many else [])).outcomes([value])
    ours, theirs = distinct(predicted), distinct(gold)
    if is_many:
        shorter, longer = sorted([ours, theirs], key=len)
        best = max(sum(map(overlap, shorter, chosen)) for chosen in permutations(longer, len(shorter)))
    else:
        best = max([overlap(a, b) for a in ours for b in theirs], default=0)
    counts = (len(ours), len(theirs) if is_many else min(len(theirs), 1))
    assert outcomes.matched[0] == pytest.approx(best)
    assert (outcomes.predicted_values[0], outcomes.gold_values[0]) == counts


def test_german_articles_go_in_german_alone():
    text = ["Die Katze des Müllers, ein Tier"]
    assert normalise(text, "historical", "de") == [["katze", "müllers", "tier"]]
    assert normalise(text, "historical", "nl") == [["die", "katze", "des", "müllers", "ein", "tier"]]
