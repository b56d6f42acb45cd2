"""Tables and workbooks: nothing is lost or changed without a word."""

import csv
import datetime
import gzip
import io
import sys
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import jsonl, write

from evalkit import FileError
from evalkit.corpora.account import Account
from evalkit.corpora.user_files import Layout, iter_documents, read_collection
from evalkit.files.write_table import write_table

LONG = "The tide was late, and the ferry waited."


def read(name, content=None, **layout):
    return read_collection(name if content is None else write(name, content), Layout(**layout))


def texts(collection):
    return [entry.text for entry in collection.entries]


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save("log.xlsx")
    return "log.xlsx"


def test_columns_stay_as_they_were_and_fields_have_roles():
    collection = read("a.csv", "Shelf mark,Transcription,Date,Part\n007,Rain.,1801,dev\n", split_column="part")
    (entry,) = collection.entries
    assert list(entry.columns.items()) == [
        ("Shelf mark", "007"),
        ("Transcription", "Rain."),
        ("Date", "1801"),
        ("Part", "dev"),
    ]
    assert (entry.id, entry.fields["year"], entry.fields["split"]) == ("1", "1801", "dev")
    assert collection.roles == {"text": "Transcription", "year": "Date", "split": "Part"}
    with pytest.raises(FileError, match='no column "fold"'):
        read("a.csv", split_column="fold")


CELLS = st.text('ab1 ,;\t"\n', min_size=1, max_size=12).filter(str.strip)


@given(st.lists(CELLS, min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_reads_back(cells, mark):
    content = io.StringIO()
    csv.writer(content, delimiter=mark).writerows(
        [["id", "text", "year"], *([f"d{n}", c, 1801] for n, c in enumerate(cells))]
    )
    assert texts(read("a.csv", content.getvalue())) == cells


@pytest.mark.parametrize("first", ['"Fog, he says', '"Fog," he says', 'A 6" nail'])
def test_quotes_in_a_tsv_without_quoting_are_text(first):
    rows = [first, "Rain.", 'Thicker by 6"', "Sleet."]
    content = "id\ttext\tyear\n" + "".join(f"d{n}\t{text}\t180{n}\n" for n, text in enumerate(rows))
    assert texts(read("a.tsv", content)) == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            'id,text,year\nd1,"Fog,1801\nd2,Rain,1802\nd3,By 6",1803\n',
            ":2: a stray quote joins the rows on lines 2 to 4",
        ),
        ("id\ttext\tyear\nd1\tFog\nall day\t1801\n", ":2: a line break cuts the row"),
        ("id\tyear\ttext\nd1\t1801\tFog\nall day\n", ":2: a line break cuts the row"),
        ("id,text\na,Fog\nb,Rain\na,Sleet\n", ':4: the id "a" stands twice, on lines 2 and 4'),
        (b"id,text\na,Fog\nb,Gr\xeale\n", ":3: these bytes are not UTF-8"),
    ],
)
def test_refusals(content, cause):
    for reader in (read_collection, lambda *arguments: list(iter_documents(*arguments))):
        with pytest.raises(FileError, match=cause):
            reader(write("a.csv", content), Layout())


@pytest.mark.parametrize("line", ["\tIndented\n", "Fog; rain\n"])
def test_long_texts_do_not_decide_the_separator(line):
    assert texts(read("a.csv", f'id,text\na,"{line * 500}"\nb,Calm.\n')) == [line * 500, "Calm."]


def test_rows_may_omit_their_empty_cells():
    assert texts(read("a.csv", "id,text,year\nd1,Fog\nd2,Rain\nd3,Sleet,1801\n")) == ["Fog", "Rain", "Sleet"]


def test_a_footer_is_a_row_without_text():
    assert texts(read("a.csv", "id,text,year\nd1,Fog,1801\nTotal: 1\n")) == ["Fog", ""]


def test_a_cell_without_a_header_is_reported():
    assert read("a.csv", "text,,year\nFog,damp,1801\n").account.problems.counts.total() == 1


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_streaming_takes_no_more_memory_as_the_file_grows(name):
    def peak(count):
        frame = pd.DataFrame({"id": [f"d{n}" for n in range(count)], "text": LONG * 5})
        write(name, frame.to_csv(index=False) if name == "a.csv" else jsonl(frame.to_dict("records")))
        account = Account()
        tracemalloc.start()
        assert sum(1 for _ in iter_documents(name, Layout(), account)) == count == account.read
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    small = peak(2500)
    assert peak(7500) < 1.1 * small


def test_gzip_and_utf_16():
    assert texts(read("a.csv.gz", gzip.compress(b"text\nFog\n"))) == ["Fog"]
    assert texts(read("a.txt", "id\ttext\r\n1\tGrêle\r\n".encode("utf-16"), encoding="utf-16")) == ["Grêle"]


def test_every_sheet_is_read_or_accounted_for():
    def hide(book):
        book["Old"].sheet_state = "hidden"

    header = ["id", "text", "year"]
    key = [["id", "A number"], ["text", "As written"], ["year", "When"]]
    name = workbook(
        hide, Key=key, First=[header, ["a1", LONG, 1801]], Rest=[["a2", LONG, 1802]],
        Sums=[["year", "count"], [1801, 1]], Old=[header, ["a3", LONG, 1803]],
    )  # fmt: skip
    collection = read(name)
    assert [(entry.id, entry.file) for entry in collection.entries] == [
        ("a1", "log.xlsx[First]"),
        ("a2", "log.xlsx[Rest]"),
    ]
    unread = [place.file for places in collection.account.unread.places.values() for place in places]
    assert unread == ["log.xlsx[Key]", "log.xlsx[Sums]", "log.xlsx[Old]"]
    assert [entry.id for entry in read(name, sheet="Old").entries] == ["a3"]


def test_cells_are_as_the_user_saw_them():
    def style(book):
        sheet = book["Log"]
        sheet.merge_cells("A1:D1")
        sheet.merge_cells("C3:C4")
        sheet["A3"].number_format = "000"

    rows = [
        ["text"],
        ["id", "text", "ship", "seen"],
        [7, "Fog.", "Tern", datetime.date(1911, 5, 2)],
        [8, "Rain.", None, "#N/A"],
    ]
    assert [list(entry.columns.values()) for entry in read(workbook(style, Log=rows)).entries] == [
        ["007", "Fog.", "Tern", "1911-05-02"], ["8", "Rain.", "Tern", "#N/A"],
    ]  # fmt: skip


def test_a_formula_without_a_value_matters_only_on_a_sheet_that_is_read():
    assert texts(read(workbook(Log=[["text"], ["Fog."]], Sums=[["count", "=1+1"]]))) == ["Fog."]
    with pytest.raises(FileError, match='"B2" have no saved values'):
        read(workbook(Log=[["text", "year"], ["Fog.", "=1800+1"]]))


def test_a_far_cell_does_not_fill_the_memory():
    with pytest.raises(FileError, match="stray cells"):
        read(workbook(lambda book: book["Log"].cell(1_000_000, 16_000, "x"), Log=[["text"], ["Fog."]]))


def test_a_text_too_long_for_one_cell():
    write_table("long.xlsx", ["text", "year"], [["word " * 20000, 1801]])
    assert read("long.xlsx").entries[0].columns == {"text": "word " * 20000, "year": "1801"}


def test_merged_cells_in_ods():
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [cell("text") + cell("ship"), cell("Fog.") + cell("Tern", 'table:number-rows-spanned="2"')]
    rows.append(cell("Rain.") + "<table:covered-table-cell/>")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    body = f'<office:spreadsheet><table:table table:name="Log">{table}</table:table></office:spreadsheet>'
    with zipfile.ZipFile("log.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>",
        )
    assert [entry.fields["ship"] for entry in read("log.ods").entries] == ["Tern", "Tern"]


def test_parquet_and_its_extra(monkeypatch):
    pd.DataFrame({"text": ["Fog.", "Rain."], "year": [1801, None]}, index=[5, 9]).to_parquet("log.parquet")
    assert [entry.columns for entry in read("log.parquet").entries] == [
        {"text": "Fog.", "year": "1801"}, {"text": "Rain.", "year": ""},
    ]  # fmt: skip
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(FileError, match=r"\[parquet\]"):
        read("log.parquet")
