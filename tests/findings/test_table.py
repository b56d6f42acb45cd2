"""A historian's table: her columns, the model's, their order, and what a kill leaves."""

import csv
import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook
from support import HARBOUR, cli, refusal, write

import evalkit
from evalkit.findings import apply
from evalkit.kinds.qa.columns import QaColumns
from evalkit.kinds.qa.numbers import number_in
from evalkit.metrics.calibration import Judged, calibration_error, fit_curves

SHIP = "The ketch Silver Fern came in from Tarnsey with salt, under Finn Dunmore."
HERS = f'Shelf mark,Text,Note\n007,"{SHIP}",=1+1\n1e3,,0.50\n008,Nothing stirred on the quay all day.,\n'


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_her_columns_are_kept_in_order_with_their_values(finder):
    cli("baseline", "predict", finder, write("hers.csv", HERS), "-o", "found.xlsx", "--order", "input")
    header, *rows = load_workbook("found.xlsx").active.iter_rows()
    assert [cell.value for cell in header][:7] == [
        *("Shelf mark", "Text", "Note"),
        *("id", "ship", "ship_offsets", "ship_confidence"),
    ]
    assert [[cell.value or "" for cell in row[:3]] for row in rows] == list(csv.reader(io.StringIO(HERS)))[1:]
    assert rows[0][2].data_type == "s" and [cell.value for cell in rows[0][4:6]] == ["Silver Fern", "[10, 21)"]


def test_the_models_columns_take_a_prefix_beside_hers_of_that_name(finder):
    frame = evalkit.predict(finder, HARBOUR).to_frame()
    hers = rows_of(HARBOUR)
    assert frame[list(hers[0])].to_dict("records") == hers
    assert (frame["predicted_ship"] == frame["ship"]).mean() > 0.9


def test_the_least_sure_come_first_and_the_empty_last(finder):
    rows = list(csv.DictReader(cli("baseline", "predict", finder, write("hers.csv", HERS)).stdout.splitlines()))
    assert [(row["Shelf mark"], row["check_order"], row["checked"]) for row in rows][2] == ("1e3", "3", "no")
    cli("baseline", "predict", finder, HARBOUR, "-o", "found.csv")
    doubts = []
    for row in rows_of("found.csv"):
        given = [one for name, cell in row.items() if name.endswith("_confidence") for one in cell.split(" | ") if one]
        doubts.append(sum(1 - float(one) for one in given))
    assert max(np.diff(doubts)) < 0.031 < doubts[0] - doubts[-1]  # as far as two decimals show


def test_a_long_table_has_a_row_for_each_value(finder, dater):
    cli("baseline", "predict", finder, write("hers.csv", HERS), "--long", "-o", "long.csv")
    rows = [row for row in rows_of("long.csv") if row["Shelf mark"] == "007"]
    assert {row["attribute"]: row["value"] for row in rows} == {
        "ship": "Silver Fern",
        "master": "Finn Dunmore",
        "cargo": "salt",
    }
    assert all(
        SHIP[int(row["start"]) : int(row["end"])] == row["value"] and row["value"] in row["context"] for row in rows
    )
    assert "--long" in refusal("baseline", "predict", dater, "hers.csv", "--long", code=2)


@pytest.mark.parametrize(
    ("words", "language", "number"),
    [
        ("Twenty Dollars", "en", 20),
        ("ONE HUNDRED AND\nFIFTY pounds", "en", 150),
        ("five and twenty years", "en", 25),
        ("$1,250.50", "en", 1250.5),
        ("ſix shillings", "en", 6),
        ("vingt-cinq livres", "fr", 25),
        ("vijf en twintig gulden", "nl", 25),
        ("1.000 gulden", "nl", 1000),
        ("1.000 dollars", "en", None),
        ("20 or 25", "en", None),
        ("ten dollars and fifty cents", "en", None),
        ("two and a half", "en", None),
        ("the first", "en", None),
        ("a handsome sum", "en", None),
    ],
)
def test_numbers(words, language, number):
    assert number_in(words, language) == number


def test_amounts_come_as_numbers_and_few_labels_give_scores_only():
    fees = {"Ten": 10, "Twenty": 20, "Forty": 40}
    rows = [
        {"text": f"Berth {n}: a{n} b{n} c{n} d{n} e{n}. Paid {word} Crowns.", "fee": f"{word} Crowns"}
        for n, word in enumerate([*fees] * 10)
    ]
    task = evalkit.new_task("fees", "qa", rows)
    frame = evalkit.predict("qa-crf", [{"text": row["text"]} for row in rows], task=task).to_frame()
    assert list(frame["fee_number"]) == [*fees.values()] * 10
    assert "fee_score" in frame and "fee_confidence" not in frame


def test_calibration_mends_scores_that_are_too_sure():
    random = np.random.RandomState(0)
    truth = random.normal(1, 1.5, 6000)
    is_right = random.rand(6000) < 1 / (1 + np.exp(-truth))
    judged = [Judged("a", score, right) for score, right in zip(1 / (1 + np.exp(-3 * truth)), is_right, strict=True)]
    curves = fit_curves(judged[:2000], ["a", "unseen"])
    mended = [one._replace(score=curves["a"].at(one.score)) for one in judged[2000:]]
    assert calibration_error(mended) < 0.03 < 0.1 < calibration_error(judged[2000:])
    assert curves["unseen"].slope == pytest.approx(curves["a"].slope, abs=0.02)


def test_a_start_with_questions_alone(tiny):
    asking = ("baseline", "predict", "qa-zero-shot", write("hers.csv", HERS), "--model", tiny.qa)
    done = cli(*asking, "--question", "Home port=Where is she from?")
    assert done.stdout.startswith("Shelf mark,Text,Note,id,home_port,home_port_offsets,home_port_score,")
    assert "--question" in refusal(*asking, code=2)
    assert "must learn" in refusal("baseline", "predict", "qa-crf", "hers.csv", "--question", "a=What?", code=2)


def test_a_dating_table_has_the_evidence(dater):
    texts = {document.text for document in evalkit.load_split("years", "test")[:5]}
    records = [{"text": text} for text in texts] + [{"text": "Zwölf Boxkämpfer jagen Viktor quer über den Deich."}]
    frame = evalkit.predict(dater, records).to_frame()
    assert (frame["earliest"] <= frame["year"]).all() and (frame["year"] <= frame["latest"]).all()
    assert list(frame["unusual"]) == ["no"] * 5 + ["yes"] and frame["check_order"][5] == 1
    learnt = {document.text for document in evalkit.load_split("years", "train")}
    trained = {f"{row['id']} ({row['date'][:4]})" for row in rows_of(HARBOUR) if row["text"] in learnt}
    assert set(frame["nearest"][0].split(" | ")) <= trained
    assert not any(text[:60].encode() in path.read_bytes() for path in dater.iterdir() for text in learnt)


def test_a_kill_loses_no_finished_work(finder, monkeypatch, fresh_home):
    expected = evalkit.predict(finder, HARBOUR).to_frame()
    monkeypatch.setattr(apply, "BATCH", 5000)
    find, asked = QaColumns.find, []

    def find_until_killed(self, texts):
        if len(asked) == 4:
            asked.append([])
            raise KeyboardInterrupt
        asked.append(texts)
        return find(self, texts)

    monkeypatch.setattr(QaColumns, "find", find_until_killed)
    with pytest.raises(KeyboardInterrupt):
        evalkit.predict(finder, HARBOUR)
    assert evalkit.predict(finder, HARBOUR).to_frame().equals(expected)
    assert sorted(text for batch in asked for text in batch) == sorted(set(expected["text"]))
    assert not list((fresh_home / "unfinished").iterdir())


def test_memory_does_not_grow_with_the_documents(finder, monkeypatch):
    monkeypatch.setattr(apply, "BATCH", 20_000)
    peaks = []
    for count in (50, 300, 1500):  # the first only warms up
        write("many.jsonl", [{"text": SHIP, "note": f"{n:02000}"} for n in range(count)])
        tracemalloc.start()
        evalkit.predict(finder, "many.jsonl").write(f"found-{count}.jsonl")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 1200 * 2000 / 4
    assert json.loads(Path("found-1500.jsonl").read_text().splitlines()[-1])["note"].endswith("01499")


def test_no_output_replaces_her_file(finder):
    write("hers.csv", HERS)
    assert "also an input" in refusal("baseline", "predict", finder, "hers.csv", "-o", "hers.csv", code=2)
    cli("baseline", "predict", finder, "hers.csv", "-o", "found.csv")
    write("found.csv", Path("found.csv").read_text().replace(",no\n", ",yes\n"))
    assert "edited" in refusal("baseline", "predict", finder, "hers.csv", "-o", "found.csv")
