"""Any bytes give a result or a clear error, from every parser that we wrote."""

import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HARBOUR, cli, gold_run, jsonl, squad, write

import evalkit
from evalkit.board.rules import parse_time
from evalkit.corpora.brat import read_entities
from evalkit.tasks.scale import parse_range, parse_year

PIECES = [
    *(bytes([byte]) for byte in b'{}[]",:;\t\r\n\\ -0\0\xff'),
    *(b"null", b"NaN", b"1e999", b"true", b"9" * 5000, b'"\\ud800"', b"{}", b"[]"),
    *(b"\xef\xbb\xbf", b"PK\x03\x04", b"\x1f\x8b", b"Class1", b"1901-1905", b"0000", b"year"),
    *(b'"id"', b'"text"', b'"start"', b'"task"', b'"answers"', b'"prediction"'),
]  # fmt: skip
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES) | st.binary(max_size=3)), max_size=4
)
DOCUMENTS = [
    b"\n".join(HARBOUR.read_bytes().split(b"\n")[:7]),
    jsonl(
        {"id": n, "text": w, "year": 1800 + n, "answers": {"a": [{"text": w, "start": 0}]}}
        for n, w in enumerate("abcd")
    ).encode(),
    squad({"d1:cargo": ["oak"], "d1:ship": []}, "With oak.").encode(),
]


def mutated(data, edits):
    for place, cut, piece in edits:
        at = int(place * len(data))
        data = data[:at] + piece + data[at + cut :]
    return data


def files(*samples):
    return st.builds(mutated, st.sampled_from(samples), EDITS) | st.lists(st.sampled_from(PIECES)).map(b"".join)


def ends_well(*arguments):
    result = cli(*arguments, code=None)
    assert result.exit_code in (0, 1, 2) and (result.stderr if result.exit_code else result.stdout)


@pytest.mark.parametrize("task", ["years", "periods", "ships"])
@settings(max_examples=200)
@given(data=st.data())
def test_runs(task, data):
    records = gold_run(task)[:3]
    rows = "".join(f"{r['id']}\t{r['prediction']}\n" for r in records)
    spans = jsonl({"id": r["id"], "start": 0, "end": 3, "no_answer_probability": 0.5} for r in records)
    samples = (text.encode() for text in (jsonl(records), rows, f"id\tprediction\n{rows}", spans))
    ends_well("score", write("run", data.draw(files(*samples))), "--task", task, "--allow-missing")


@settings(max_examples=300)
@given(files(b"a\t1901\tClass1\t1901-1905\nb\t1920\tClass2\t1916-1920\n", squad({"a": ["1901"], "b": []}).encode()))
def test_gold(content):
    ends_well("score", write("run", "a\t1901\nb\t1920\n"), "--gold", write("gold", content))


@pytest.mark.parametrize("kind", ["dating", "qa"])
@settings(max_examples=200)
@given(content=files(*DOCUMENTS))
def test_corpora(kind, content):
    shutil.rmtree("task", ignore_errors=True)
    ends_well("task", "new", "task", "--kind", kind, "--from", write("corpus", content))


@given(EDITS)
def test_brat(edits):
    text = "The Heron came in."
    annotations = mutated(b"T1\tship 4 9\tHeron\nT2\tx 0 3;10 14\tThe came\nA1\tRole T1 Owner\n", edits)
    with suppress(evalkit.FileError):
        for entity in read_entities("a.ann", annotations.decode(errors="replace"), text):
            assert entity.span is None or text.startswith(entity.span.text, entity.span.start)


@given(st.text("0123456789-/.:, TZ+AoE²٣", max_size=25) | st.floats() | st.integers())
def test_dates(value):
    assert (parse_year(value) or 0) < 10_000 and len(parse_range(value) or (0, 0)) == 2
    with suppress(ValueError):
        assert parse_time(f"2027-03-01 {value}").tzinfo
