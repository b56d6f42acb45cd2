"""Text stays whole in a table, a terminal is sent no commands, and a full disk gets a message."""

import contextlib
import csv
import json
import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape
from support import EVALKIT, cli, gold_run, process, refusal, tree, write

import evalkit
from evalkit.files.render import render
from evalkit.files.write_table import write_table
from evalkit.files.write_workbook import MAX_CELL

COMMANDS = "x\x9b2J\x1b]0;title\x07\x08"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@given(st.text(st.characters(codec="utf-8"), min_size=1))
@example("007")
@example("=1+1")
@example("<r>a & b</r>")
@example("Sealed\ufffe twice\x0c")
@example(" 1902-05-17 ")
def test_text_stays_text_in_a_workbook(text):
    write_table("table.xlsx", ["text", "n"], [[text, 7]])
    cell, number = load_workbook("table.xlsx").active[2]
    assert (cell.data_type, unescape(cell.value), number.value) == ("s", text, 7)


@pytest.mark.parametrize("letter", ["a", "𝔞"])
def test_a_text_too_long_for_a_cell_goes_on_in_further_columns(letter):
    text = f"{letter * 9} " * 7000 + "end"
    write_table("table.xlsx", ["text", "n"], [["short", 1], [text, 2]])
    header, _, (first, number, *rest) = load_workbook("table.xlsx").active.values
    assert header[:3] == ("text", "n", "text (continued 1)") and (first + "".join(rest), number) == (text, 2)
    assert all(len(piece.encode("utf-16-le")) <= 2 * MAX_CELL for piece in [first, *rest])


def test_rows_that_fail_half_way_leave_the_earlier_table():
    write_table("table.tsv", ["n"], iter([[1]]))
    with pytest.raises(ZeroDivisionError):
        write_table("table.tsv", ["n"], ([1 / n] for n in (1, 0)))
    assert tree(".") == {"table.tsv": b"n\n1\n"}


def test_excel_is_told_that_accents_are_utf_8():
    write_table("table.csv", ["name"], [["Ménage"]])
    assert Path("table.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(Path("table.csv").open(encoding="utf-8-sig"))) == [["name"], ["Ménage"]]


def test_tables_align_numbers_and_change_no_cell():
    rows = [["007", "1.50", "a|b"], ["1e3", None, "[c]\nd"]]
    assert render(["id", "f1", "note"], rows).splitlines()[2:] == ["007   1.50  a|b", "1e3         [c] d"]
    assert render(["id", "f1", "note"], rows, "markdown").splitlines()[1:3] == [
        "|:-----|-----:|:--------|",
        r"| 007  | 1.50 | a\|b    |",
    ]
    assert render(["id"], []).split() == ["id", "----"]


def test_no_message_holds_a_control_character():
    run = write(f"{COMMANDS}.jsonl", [*gold_run("years"), {"task": "years", "id": COMMANDS, "prediction": 1900}])
    good = write(f"good{COMMANDS}.jsonl", gold_run("years"))
    for arguments in (["validate", run], ["validate", good], ["score", good], ["score", good, "--seed", COMMANDS]):
        printed = cli(*arguments, code=None).output
        assert printed and not CONTROL.search(printed)
    with pytest.raises(evalkit.FileError) as caught:
        evalkit.score(run)
    assert not CONTROL.search(str(caught.value))


def test_data_is_whole_in_a_pipe_and_harmless_on_a_terminal():
    arguments = ["score", write(f"{COMMANDS}.jsonl", gold_run("years")), "--format", "json"]
    assert json.loads(cli(*arguments).stdout)[0]["run"] == f"{COMMANDS}.jsonl"
    rows = "".join(f"{1800 + n},note {n} {n * 7919} {COMMANDS}\n" for n in range(12))
    evalkit.new_task("odd", "dating", write("odd.csv", "year,text\n" + rows))
    arguments = ["data", "export", "--task", "odd", "--split", "train", "--format", "jsonl", "--tasks-dir", "odd"]
    assert "\x9b" in cli(*arguments).stdout
    ours, theirs = pty.openpty()
    with subprocess.Popen([*EVALKIT, *arguments], stdout=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # the command has ended
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert rb"\u009b" in shown and "\x9b".encode() not in shown


@pytest.mark.parametrize(
    "line",
    [
        "baseline run ordinal-dater --task slices --train-size 30 --save out -o run.jsonl",
        "data translate --task ships --to fr --template out.xlsx",
    ],
)
def test_a_full_disk_gets_a_message_and_leaves_nothing(line):
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    assert re.search(r"^out\S*: cannot be written", process(*line.split(), code=1, preexec_fn=cap).stderr, re.M)
    assert {path.name for path in Path().iterdir()} <= {".evalkit-outputs.txt"}  # the cache was full too


def test_another_programs_model_is_refused_before_training(monkeypatch):
    write("work/model.json", '{"layers": 3}')
    write("work/encoder/notes.txt", "mine")
    before = tree("work")
    monkeypatch.setattr("evalkit.baselines.dating.ordinal.train", None)
    assert "holds other things" in refusal("baseline", "run", "ordinal-dater", "--task", "slices", "--save", "work")
    assert tree("work") == before


def test_every_fault_of_an_edited_file_is_listed_with_its_place():
    grid = 'format = 1\n[[grid]]\ntask = "years"\nrecipes = "majority"\nsedes = [1]\n'
    grid += "[[grid]]\nrecipes = []\ntrain_task = 3"
    assert refusal("baseline", "sweep", write("grid.toml", grid)).splitlines() == [
        "grid.toml: `grid[1].recipes`: \"majority\" is not of type 'array'",
        'grid.toml: `grid[1]`: there is no field "sedes"; did you mean "seeds"?',
        "grid.toml: `grid[2].train_task`: 3 is not of type 'string'",
        "grid.toml: `grid[2]`: 'task' is a required property",
    ]
