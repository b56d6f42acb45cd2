"""A run as people really save it gives the clean file's score."""

import gzip
import io
import json
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook
from support import cli, cli_json, gold_run, jsonl, process, spoilt_run, squad, write

import evalkit


def table(records, mark="\t", header=("id", "prediction"), end=""):
    rows = [*([header] if header else []), *((r["id"], r["prediction"]) for r in records)]
    return "".join(mark.join(map(str, row)) + end + "\n" for row in rows)


def workbook(rows):
    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def rows(records):
    return [[r["id"], r["prediction"]] for r in records]


def frame(records):
    return pd.DataFrame(records)[["id", "prediction"]]


SHAPES = {
    "records reversed.jsonl": lambda r: jsonl(r[::-1]),
    "keys reversed.jsonl": lambda r: jsonl(dict(reversed(one.items())) for one in r),
    "extra keys.jsonl": lambda r: jsonl(one | {"confidence": 0.5, "label": "x"} for one in r),
    "bom.jsonl": lambda r: "\ufeff" + jsonl(r),
    "crlf.jsonl": lambda r: jsonl(r).replace("\n", "\r\n"),
    "blank lines.jsonl": lambda r: "\n" + jsonl(r).replace("\n", "\n \n"),
    "no final newline.jsonl": lambda r: jsonl(r).strip(),
    "array.json": lambda r: json.dumps(r),
    "indented array.json": lambda r: json.dumps(r, indent=2),
    "object.json": lambda r: json.dumps(dict(rows(r))),
    "indented object.json": lambda r: json.dumps(dict(rows(r)), indent=2),
    "header.tsv": table,
    "no header.tsv": lambda r: table(r, header=None),
    "commas.csv": lambda r: table(r, ","),
    "commas, no header.csv": lambda r: table(r, ",", None),
    "semicolons.csv": lambda r: "\ufeff" + table(r, ";").replace("\n", "\r\n"),
    "capitals.csv": lambda r: table(r, ",", ("ID", "Prediction")),
    "title.csv": lambda r: "Our second run\n\n" + table(r, ","),
    "title, no header.tsv": lambda r: "Our second run\n" + table(r, header=None),
    "empty rows.csv": lambda r: table(r, ",").replace("\n", "\n,\n"),
    "trailing separator.tsv": lambda r: table(r, end="\t"),
    "trailing separator, no header.csv": lambda r: table(r, ",", None, ","),
    "index.csv": lambda r: frame(r).to_csv(),
    "index, no header.csv": lambda r: frame(r).to_csv(header=False),
    "header.xlsx": lambda r: workbook([["Our run"], [], ["ID", "Prediction"], *rows(r)]),
    "no header.xlsx": lambda r: workbook(rows(r)),
    "run.jsonl.gz": lambda r: gzip.compress(jsonl(r).encode()),
    "run.zip": lambda r: zipped({"our/run.tsv": table(r), "__MACOSX/._run.tsv": "\0", ".DS_Store": "\0"}),
}


def metrics(*arguments, **options):
    (result,) = cli_json("score", *arguments, **options)
    return result["metrics"]


@pytest.mark.parametrize("task", ["periods", "years", "ships"])
@pytest.mark.parametrize("name", SHAPES)
def test_shape(name, task):
    records = spoilt_run(task, 3)
    clean = metrics(write("clean.jsonl", records))
    assert metrics(write(name, SHAPES[name](records)), "--task", task) == clean
    assert clean.get("accuracy") == pytest.approx(2 / 3, abs=0.01) or clean["exact"] == pytest.approx(66.7, abs=0.5)


@pytest.mark.parametrize(
    ("task", "spell"),
    [
        ("years", str),
        ("years", float),
        ("years", " {} ".format),
        ("years", "{}.0".format),
        ("years", "{}-05-17".format),
        ("periods", str.lower),
        ("slices", lambda label: label.replace("-", "–")),
    ],
)
@pytest.mark.parametrize("save", [jsonl, table])
def test_spelling_of_a_label(task, spell, save):
    records = [r | {"prediction": spell(r["prediction"])} for r in gold_run(task)]
    assert metrics(write("run", save(records)), "--task", task)["accuracy"] == 1


def test_ids_that_look_like_numbers():
    gold = write("gold.json", squad({"7": ["a1"], "007": ["b1"], "12e4": ["c1"]}))
    records = [{"id": 7, "prediction": "a1"}, {"id": "007", "prediction": "b1"}, {"id": "12e4", "prediction": "c1"}]
    for name, content in {"a.jsonl": records, "a.csv": table(records, ","), "a.xlsx": workbook(rows(records))}.items():
        assert metrics(write(name, content), "--gold", gold)["exact"] == 100


def test_null_is_no_answer_and_words_like_it_are_text():
    gold = write("gold.json", squad({"a": ["NA"], "b": ["None"], "c": ["nan"], "d": []}))
    assert metrics(write("run.csv", "id,prediction\na,NA\nb,None\nc,nan\nd,\n"), "--gold", gold)["exact"] == 100
    assert metrics(write("run.json", '{"a": null, "b": null, "c": null, "d": null}'), "--gold", gold)["exact"] == 25


def test_line_separator_in_a_string():
    gold = write("gold.json", squad({"a": ["oak staves"], "b": []}))
    run = write("run.jsonl", [{"id": "a", "prediction": "oak\u2028staves"}, {"id": "b", "prediction": ""}])
    assert metrics(run, "--gold", gold)["exact"] == 100


def test_standard_input():
    assert metrics("-", input=jsonl(gold_run("periods")))["macro_f1"] == 1


def test_ascii_locale():
    gold, run = write("gold.json", squad({"é": ["âgé"]})), write("run.tsv", "é\tâgé\n")
    ascii_only = {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = process("score", run, "--gold", gold, "--format", "json", env=ascii_only)
    assert json.loads(done.stdout)[0]["metrics"]["exact"] == 100


def test_named_encoding():
    gold, run = write("gold.json", squad({"a": ["âgé"]})), write("run.tsv", "a\tâgé\n".encode("cp1252"))
    assert metrics(run, "--gold", gold, "--encoding", "cp1252")["exact"] == 100


@pytest.mark.data
@pytest.mark.parametrize(("name", "task"), [("1_team_2", "dadoeval-1a"), ("6_my_team_1.tsv", "dadoeval-3b")])
def test_official_name(name, task):
    (result,) = cli_json("score", write(name, table(gold_run(task), header=None)))
    assert (result["task"], result["metrics"]["macro_f1"]) == (task, 1)


def test_offsets_stand_for_an_answer():
    records = [
        {"id": f"{d.id}:{name}"}
        | ({"start": s[0].start, "end": s[0].start + len(s[0].text)} if s else {"prediction": ""})
        for d in evalkit.load_split("ships")
        for name, s in d.answers.items()
    ]
    assert metrics(write("run.jsonl", records), "--task", "ships")["exact"] == 100


def test_one_file_holds_several_tasks():
    results = cli_json("score", write("run.jsonl", gold_run("years") + gold_run("ships")))
    assert [(r["task"], r["metrics"][r["primary"]]) for r in results] == [("years", 0), ("ships", 100)]
    assert cli("validate", "run.jsonl").stdout.count("valid for") == 2


@pytest.mark.parametrize(
    "hold", [list, iter, pd.DataFrame, lambda r: dict(rows(r)), lambda r: frame(r).set_index("id")]
)
@pytest.mark.parametrize("task", ["years", "ships"])
def test_records_in_memory(hold, task):
    records = spoilt_run(task, 3)
    assert evalkit.score(hold(records), task)[0].metrics == metrics(write("run.jsonl", records))
