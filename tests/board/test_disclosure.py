"""What can be worked out of hidden gold from a site and the runs together."""

import random
import re
from pathlib import Path

import msgspec
import numpy as np
import pytest
from board.steps import EVALUATION, add, add_phases, init, key_of, own_task, rows, send, standings
from support import cli, gold_run, spoilt_run, write

import evalkit
from evalkit.kinds.dating.metrics import dating_outcomes
from evalkit.kinds.dating.periods import by_period
from evalkit.tasks.scale import Scale


def changed(records, positions, prediction):
    return [record | {"prediction": prediction} if n in positions else record for n, record in enumerate(records)]


def figures(row):
    return row.value, row.rank, row.rank_range, row.result.metrics, row.result.intervals, row.result.breakdowns


def test_a_probing_run_gets_one_rounded_figure_and_coarse_bins():
    init(task="years")
    probe = [record | {"prediction": 1800 + 2 * n} for n, record in enumerate(gold_run("years"))]
    send("a", probe)
    exact = evalkit.score(probe)[0]
    result = rows()[0].result
    assert result.metrics == {exact.primary: round(exact.value, 2)} and result.confusion is None
    assert list(result.breakdowns) == ["period"] and min(row["n"] for row in result.breakdowns["period"].values()) >= 20
    digest = re.search(r"gold:(\w+)", exact.signature)[1]
    assert digest.encode() not in msgspec.json.encode(standings())
    assert rows(preview=True)[0].result.metrics == exact.metrics


@pytest.mark.parametrize(("task", "guess"), [("years", 1875), ("periods", "Class2"), ("ships", "Patience")])
def test_runs_that_differ_in_an_item_or_two_share_their_figures(task, guess):
    init(task=task)
    run = spoilt_run(task, 3)
    wrong = [n for n, record in enumerate(run) if n % 3 and record["prediction"] != guess]
    for size in range(4):
        send(f"team {size}", changed(run, wrong[:size], guess))
    first, second, third, other = sorted(rows(), key=lambda row: row.team)
    assert figures(first) == figures(second) == figures(third) != figures(other)
    assert [row.marks for row in (first, second, third, other)] == [[], ["near copy"], ["near copy"], []]
    (exact,) = standings(preview=True).tasks
    assert len({row.value for row in exact.rows}) == 4 and exact.orders and not standings().tasks[0].orders


def test_a_run_that_answers_one_question_is_scored_as_the_empty_one():
    init(task="ships")
    empty = changed(gold_run("ships"), range(10_000), "")
    answered = next(n for n, record in enumerate(gold_run("ships")) if record["prediction"])
    send("a", changed(empty, [answered], gold_run("ships")[answered]["prediction"]))
    assert (rows()[0].value, rows()[0].marks) == (round(evalkit.score(empty)[0].value, 2), ["near copy"])


def test_an_attribute_on_which_two_runs_nearly_agree_is_withheld():
    init(task="ships")
    run = spoilt_run("ships", 4)
    of = {name: [n for n, r in enumerate(run) if r["id"].endswith(name)] for name in ("ship", "master", "cargo")}
    send("a", run), send("b", changed(run, of["ship"][1:2] + of["cargo"][:30], "rope"))
    first, second = (row.result.breakdowns.get("attribute", {}) for row in sorted(rows(), key=lambda row: row.team))
    assert set(first) == set(of) and all(row["f1"] % 1 == 0 and set(row) == {"n", "f1"} for row in first.values())
    assert not {"ship", "cargo"} & set(second)  # with cargo, the total would give ship


def test_a_replaced_run_counts_as_shown_only_if_it_could_have_been():
    run = spoilt_run("periods", 3)
    mended = changed(run, [0], gold_run("periods")[0]["prediction"])
    init()
    send(
        "a", mended, "--replace", key_of(send("a", run, "--submitted", EVALUATION)), "--submitted", "2020-02-21T12:00Z"
    )
    assert rows()[0].marks == ["near copy"]
    add_phases()  # now no score was shown before the run was replaced
    assert (rows()[0].marks, rows()[0].value) == ([], round(evalkit.score(mended)[0].value, 3))


def test_a_run_over_the_limit_has_no_score():
    init(), add("a", 2), add("a", 3)
    write("board/board.toml", Path("board/board.toml").read_text().replace("runs_per_team = 2", "runs_per_team = 1"))
    assert [(row.status, row.value is None) for row in rows()] == [("ranked", False), ("over the limit", True)]


def test_a_fault_names_no_id_since_their_order_is_private():
    init()
    send("a", gold_run("periods")[5:], "--keep-invalid")
    assert rows()[0].note.endswith("add them") and not any(
        record["id"] in rows()[0].note for record in gold_run("periods")
    )


def test_released_gold_brings_every_figure(monkeypatch):
    own_task(monkeypatch), init(task="log")
    run = spoilt_run("log", 3)
    send("a", run), send("b", changed(run, [1], 1700))
    cli("leaderboard", "update", "board", "--stage", "gold")
    assert [(row.rank, row.marks) for row in rows()] == [(1, []), (2, [])]
    assert {"class", "length", "period"} <= set(rows()[0].result.breakdowns)


@pytest.mark.parametrize("seed", range(20))
def test_a_hidden_period_tells_no_label(seed):
    draw = random.Random(seed)
    scale = Scale.of_slices(1800, 1949, draw.choice([1, 5, 10, 50]))
    years = [int(draw.triangular(1800, 1950, draw.randint(1800, 1949))) for _ in range(draw.choice([30, 90, 400]))]
    guesses = [draw.randrange(len(scale.labels)) for _ in years]
    outcomes = dating_outcomes(scale, [(year, year) for year in years], guesses)
    for row in by_period(scale, outcomes, is_hidden=True).values():
        inside = [n for n, year in enumerate(years) if row["first"] <= year <= row["last"]]
        labels = outcomes.gold[inside]
        assert row["n"] == len(inside) >= 20 and len(set(labels)) >= 3
    public = by_period(scale, outcomes, is_hidden=False).values()
    assert sum(row["n"] * row["error"] for row in public) == pytest.approx(np.abs(outcomes.error).sum())
    assert sum(row["n"] * row["bias"] for row in public) == pytest.approx(outcomes.error.sum())


def test_how_far_a_prediction_stands_out_moves_no_hidden_period():
    scale = Scale.of_slices(1800, 1949)
    gold = [(year, year) for year in range(1800, 1950)]
    periods = [by_period(scale, dating_outcomes(scale, gold, [0] * 70 + [far] + [0] * 79), True) for far in (300, 1100)]
    assert periods[0] == periods[1] and len(periods[0]) > 2


def test_a_published_figure_stays_when_a_near_copy_is_entered_before_it():
    init()
    run = spoilt_run("periods", 3)
    send("a", run)
    published = rows()[0].value
    send("organisers", changed(run, [0], gold_run("periods")[0]["prediction"]), "--baseline")
    assert [row.value for row in rows()] == [published] * 2
