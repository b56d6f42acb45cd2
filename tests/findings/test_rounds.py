"""A table that comes round again: no correction is lost, and nothing unchecked becomes gold."""

import csv
from pathlib import Path

import pandas
import pytest
from openpyxl import Workbook
from support import HARBOUR, cli, refusal, write

import evalkit
from evalkit.baselines.job import plan
from evalkit.baselines.recipes import get_recipe
from evalkit.corpora.user_files import Layout, read_collection
from evalkit.findings.header import Header
from evalkit.kinds.dating.labels import dated_documents
from evalkit.kinds.qa.labels import answered_documents

FERN = "The ketch Silver Fern came in from Tarnsey with salt, under Finn Dunmore."
PATIENCE = "Lars Birkett brought the sloop Patience alongside, carrying tallow. A wet forenoon."
LETTERS = [{"id": "a", "text": FERN}, {"id": "b", "text": PATIENCE}]


@pytest.fixture(scope="module")
def ships_only(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ships-only")
    task = evalkit.new_task(folder / "task", "qa", HARBOUR, questions={"ship": "Which ship?"})
    evalkit.run_baseline("qa-crf", task, save=folder / "model")
    return folder / "model"


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def predict(model, source, name, *options):
    cli("baseline", "predict", model, source, "-o", name, "--order", "input", *options)
    return name


def edit(path, row, without=(), **cells):
    """As in a spreadsheet."""
    rows = rows_of(path)
    assert cells.keys() <= rows[row].keys()
    rows[row] |= cells
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, [key for key in rows[0] if key not in without], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def answers(path):
    documents = answered_documents(read_collection(path, Layout()))
    return {d.id: {name: [s.text for s in spans] for name, spans in d.answers.items()} for d in documents if d.answers}


def years(path):
    return {d.id: d.year for d in dated_documents(read_collection(path, Layout())) if d.year}


def test_a_new_attribute_leaves_the_checked_ones_checked(ships_only, finder):
    edit(predict(ships_only, write("in.jsonl", LETTERS), "1.csv"), 0, ship="Fern", checked="yes")
    predict(finder, "1.csv", "2.csv")
    assert rows_of("2.csv")[0]["checked"] == "no" and answers("2.csv") == {"a": {"ship": ["Fern"]}}
    edit(predict(finder, "2.csv", "3.csv"), 1, checked="yes")
    second = {"ship": ["Patience"], "master": ["Lars Birkett"], "cargo": ["tallow"]}
    assert answers("3.csv") == {"a": {"ship": ["Fern"]}, "b": second}


def test_an_attribute_that_is_no_longer_asked_is_not_checked_with_the_row(ships_only, finder):
    edit(predict(finder, write("in.jsonl", LETTERS), "1.csv"), 0, cargo="", checked="yes")
    edit(predict(ships_only, "1.csv", "2.csv"), 1, checked="yes")
    expected = {"a": {"ship": ["Silver Fern"], "master": ["Finn Dunmore"], "cargo": []}, "b": {"ship": ["Patience"]}}
    assert answers("2.csv") == expected == answers(predict(finder, "2.csv", "3.csv"))


def test_one_table_for_attributes_and_dates(finder, dater):
    hers = [letter | {"year": year, "words": "13"} for letter, year in zip(LETTERS, ["1811", ""], strict=True)]
    edit(predict(finder, write("in.jsonl", hers), "1.csv"), 0, cargo="", checked="yes")
    checked = answers("1.csv")
    rows = rows_of(predict(dater, "1.csv", "2.csv"))
    assert [(row["year"], row["words"], row["checked_date"]) for row in rows] == [("1811", "13", ""), ("", "13", "")]
    edit("2.csv", 1, predicted_year="1840", checked="yes")
    assert answers("2.csv") == checked and years("2.csv") == {"a": 1811, "b": 1840}
    predict(finder, "2.csv", "3.csv")
    assert answers("3.csv") == checked and years("3.csv") == {"a": 1811, "b": 1840}


def test_a_change_without_a_check_is_kept_and_is_no_gold(finder):
    edit(predict(finder, write("in.jsonl", LETTERS), "1.csv"), 0, ship="Fern", cargo="")
    for source, name in [("1.csv", "2.csv"), ("2.csv", "3.csv")]:
        first, second = rows_of(predict(finder, source, name))
        assert (first["ship"], first["cargo"], first["checked"], second["checked"]) == ("Fern", "", "started", "no")
    assert list(answers(edit("3.csv", 1, checked="yes"))) == ["b"]


def test_a_value_that_is_not_in_the_text_is_named_and_costs_no_other(finder, caplog):
    edit(predict(finder, write("in.jsonl", LETTERS), "1.csv"), 0, ship="Golden Fern", cargo="", checked="yes")
    predict(finder, "1.csv", "2.csv")
    assert "Golden Fern" in caplog.text
    assert answers("2.csv") == {"a": {"master": ["Finn Dunmore"], "cargo": []}}


def test_a_check_that_is_neither_yes_nor_no_is_refused(finder, dater):
    for model in (finder, dater):
        table = edit(predict(model, write("in.jsonl", LETTERS), f"{model.parent.name}.csv"), 0, checked="done")
        assert '"done" under checked' in refusal("baseline", "predict", model, table)
    with pytest.raises(evalkit.FileError, match='"done" under checked'):
        years(table)


@pytest.mark.parametrize("without", [["earliest", "latest"], ["check_order"], ["checked_date", "check_order"]])
def test_a_models_year_is_no_gold_when_columns_have_been_deleted(dater, without):
    edit(predict(dater, write("in.jsonl", LETTERS), "1.csv"), 0, without, year="1811", checked="yes")
    assert years("1.csv") == {"a": 1811} == years(predict(dater, "1.csv", "2.csv"))


def test_a_models_year_is_no_gold_beside_an_older_prediction(dater):
    predict(dater, write("in.jsonl", [letter | {"predicted_year": 1700} for letter in LETTERS]), "1.csv")
    assert years(edit("1.csv", 0, checked_date="1811")) == {"a": 1811}
    assert rows_of("1.csv")[1]["predicted_year"] == "1700"


@pytest.mark.parametrize("others", [{}, {"text": "A summary.", "id": "x"}])
def test_the_table_reads_back_without_the_options_that_read_its_source(finder, others):
    write("in.jsonl", [{"Signatur": one["id"], "Brief": one["text"]} | others for one in LETTERS])
    predict(finder, "in.jsonl", "1.csv", "--text-column", "brief", "--id-column", "signatur")
    edit("1.csv", 1, checked="yes")
    assert answers("1.csv")["b"]["ship"] == ["Patience"]
    assert rows_of(predict(finder, "1.csv", "2.csv"))[0] == rows_of("1.csv")[0]


def test_records_with_uneven_keys_make_one_table(finder):
    records = [{"ID": "a", "content": FERN, "Note": "x", "note": "y"}, {"id": "b", "body": PATIENCE, "NOTE": "z"}]
    first, second = rows_of(predict(finder, write("in.jsonl", records), "1.csv"))
    assert (first["Note"], first["Note (2)"], second["Note"]) == ("x", "y", "z")
    assert answers(edit("1.csv", 1, checked="yes"))["b"]["ship"] == ["Patience"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl"])
def test_her_values_go_round_unchanged(finder, suffix):
    hers = [{"id": "a", "text": f"- Noted.\r\nRain.\r{FERN}", "+/-": "=1", "note": "'007"}]
    hers[0]["note"] = "'007" if suffix == "xlsx" else "'- as he said"
    predict(finder, predict(finder, write("in.jsonl", hers), f"1.{suffix}"), f"2.{suffix}")
    (row,) = read_collection(f"2.{suffix}", Layout()).entries
    assert row.columns.items() >= hers[0].items() and row.columns["checked"] == "no"


def test_a_csv_that_is_saved_as_a_workbook_loses_its_apostrophes(finder):
    predict(finder, write("in.jsonl", [{"text": f"- {FERN}"}]), "1.csv")
    book = Workbook()
    for row in (rows_of("1.csv")[0].keys(), rows_of("1.csv")[0].values()):
        book.active.append(list(row))
    book.save("1.xlsx")
    assert evalkit.read_documents("1.xlsx")[0].text == f"- {FERN}"


def test_attributes_with_the_names_of_other_columns():
    header = Header.of(["id", "text", "checked by"], {"checked_by": ["checked_by"]})
    assert header.hers == ["id", "text", "checked by"] and header.titles["checked_by"] == "predicted_checked_by"
    with pytest.raises(evalkit.UsageError, match="another name"):
        Header.of(["text"], {"checked": ["checked"]})


def test_a_series_of_texts(finder):
    frame = evalkit.predict(finder, pandas.Series({"a": FERN})).to_frame()
    assert (frame["id"][0], frame["ship"][0]) == ("a", "Silver Fern")


def test_her_own_checked_date_is_no_gold(dater):
    hers = [letter | {"year": "", "Checked date": "2024-03-01", "checked": "AB"} for letter in LETTERS]
    edit(predict(dater, write("in.jsonl", hers), "1.csv"), 0, predicted_checked_date="1811")
    assert years("1.csv") == {"a": 1811} == years(predict(dater, "1.csv", "2.csv"))
    assert [(row["Checked date"], row["checked"]) for row in rows_of("2.csv")] == [("2024-03-01", "AB")] * 2


def test_columns_without_a_name_of_their_own_are_kept(finder):
    (row,) = rows_of(predict(finder, write("in.csv", f',text,,\n007,"{FERN}",torn,\n'), "1.csv"))
    assert (row["Unnamed: 0"], row["Unnamed: 2"]) == ("007", "torn") and "Unnamed: 3" not in row
    (row,) = rows_of(predict(finder, write("in.jsonl", [LETTERS[0] | {"meta": {"id": "HL 7"}}]), "2.csv"))
    assert (row["id"], row["meta_id"]) == ("a", "HL 7")


def test_pandas_index_is_no_metadata():
    pandas.read_csv(HARBOUR).to_csv("indexed.csv")
    assert "Unnamed: 0" not in evalkit.load_frame(evalkit.new_task("indexed", "dating", "indexed.csv"))


def test_a_wrong_call_writes_nothing(dater):
    write("in.jsonl", LETTERS)
    refusal("baseline", "predict", dater, "in.jsonl", "-o", "a.html", "-o", "a.csv", "--long", code=2)
    assert not Path("a.html").exists()
    with pytest.raises(evalkit.UsageError, match="order"):
        evalkit.predict(dater, LETTERS).write("a.csv", order="mine")
    twice = ("--question", "a=Who?", "--question", "a=What?")
    assert "one --question" in refusal("baseline", "predict", "qa-zero-shot", "in.jsonl", *twice, code=2)


def test_an_added_document_is_never_held_out_as_well():
    repeated = evalkit.load_split("years", "dev")[0]
    also = [{"text": repeated.text, "year": repeated.year}, {"text": "Wrote to the chandler.", "year": 1811}]
    for split, is_trained_on in [("test", True), ("dev", False)]:
        job = plan(get_recipe("majority"), evalkit.get_task("years"), {"also": also}, split=split)
        assert (repeated.text in [document.text for document in job.train]) == is_trained_on
        assert repeated.text not in [document.text for document in job.dev]
