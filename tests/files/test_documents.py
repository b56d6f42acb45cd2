"""A user's documents, in each form, give the same task."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from msgspec.structs import replace
from support import HARBOUR, cli, refusal, write

import evalkit

LOG = pd.read_csv(HARBOUR, dtype=str, keep_default_na=False)


def workbook(frame):
    content = io.BytesIO()
    frame.assign(date=frame.date.str[:4].astype(int)).to_excel(content, startrow=2, index=False)
    return content.getvalue()


TABLES = {
    "semicolons.csv": lambda f: "\ufeff" + f.to_csv(sep=";", index=False, lineterminator="\r\n"),
    "index.tsv": lambda f: f.to_csv(sep="\t"),
    "title.csv": lambda f: "Harbour log\n\n" + f.rename(columns=str.upper).to_csv(index=False),
    "reversed.jsonl": lambda f: f[::-1].to_json(orient="records", lines=True),
    "array.json": lambda f: f.to_json(orient="records"),
    "log.xlsx": workbook,
    "unicode text.txt": lambda f: f.to_csv(sep="\t", index=False),
}


def gold(documents):
    """Other columns differ between the forms."""
    return [replace(document, metadata=None) for document in documents]


def same_as(task, *arguments):
    kind = evalkit.get_task(task).kind
    cli("task", "new", "mine", "--kind", kind, "--from", *arguments)
    mine = evalkit.get_task("mine", ".")
    return all(gold(evalkit.load_split(mine, s)) == gold(evalkit.load_split(task, s)) for s in ("train", "test"))


@pytest.mark.parametrize("task", ["years", "ships"])
@pytest.mark.parametrize("name", TABLES)
def test_tables(name, task):
    assert same_as(task, write(name, TABLES[name](LOG)))


@pytest.mark.parametrize("header", [True, False])
def test_a_folder_of_texts_with_a_table_of_labels(header):
    for row in LOG.itertuples():
        write(f"texts/{row.id}.txt", "\ufeff" + row.text)
    write("texts/.DS_Store", b"\0\xff")
    labels = write("labels.csv", LOG[["id", "date"]].to_csv(index=False, header=header))
    assert same_as("years", "texts", "--labels", labels)


def test_brat_files_in_a_zip():
    for row in LOG.itertuples():
        values = [(name, getattr(row, name)) for name in ("ship", "master", "cargo") if getattr(row, name)]
        marks = [f"{name} {row.text.index(v)} {row.text.index(v) + len(v)}\t{v}" for name, v in values]
        write(f"brat/{row.id}.txt", row.text)
        write(f"brat/{row.id}.ann", "".join(f"T{n}\t{mark}\r\n" for n, mark in enumerate(marks, 1)))
    assert same_as("ships", shutil.make_archive("brat", "zip", ".", "brat"))


@pytest.mark.parametrize("format", ["jsonl", "squad", "tsv"])
def test_an_export_reads_back(format):
    cli("data", "export", "--task", "ships", "--split", "train", "--format", format, "-o", "export")
    task = evalkit.new_task("mine", "qa", "export")
    read = {d.id: d for split in task.definition.splits for d in gold(evalkit.load_split(task, split))}
    assert read == {d.id: d for d in gold(evalkit.load_split("ships", "train"))}


def test_a_dataframe():
    assert evalkit.load_split(evalkit.new_task("mine", "dating", LOG)) == evalkit.load_split("years")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,words,year\na,Rain.,1801\n", "--text-column"),
        ("id,text,when\na,Rain.,1801\n", "--year-column"),
        ("id,text,year\na,Rain.,1801\na,Fog.,1802\n", "lines 2 and 3"),
        ("id,text,year\na,Rain.,1801\nb,Fog.,spring\n", 'log.csv:3: "spring" is not a date'),
        ("id,text,year\na,Rain, then fog.,1801\n", "log.csv:2: the row has more cells"),
        ('id,text,year\na,"Rain.,1801\n', "log.csv:2: a quoted cell is cut off"),
        ("id,text,year\na,Rain.,1801\n", "too few"),
    ],
)
def test_a_bad_table(content, cause):
    assert cause in refusal("task", "new", "mine", "--kind", "dating", "--from", write("log.csv", content))
    assert not Path("mine").exists()
