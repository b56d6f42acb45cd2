"""Marks from annotation tools, and values from tables, as spans of their texts."""

import json
import shutil
import unicodedata
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import jsonl, write

from evalkit import EvalkitError, FileError
from evalkit.corpora.user_files import Layout, read_collection
from evalkit.corpora.values import ValueFinder
from evalkit.files.render import render
from evalkit.kinds.qa.cells import locate_with_offsets
from evalkit.kinds.qa.labels import answered_documents
from evalkit.tasks.document import Span

TEXT = "The Tern met the Tern off Saltby."
GOLD = {"ship": [("Tern", 17)], "port": [("Saltby", 26)]}
MARKS = [(17, 21, "Ship"), (26, 32, "Port")]


def labelled(source, **layout):
    """The documents, held to what must be true of every import."""
    collection = read_collection(source, Layout(**layout), find_labels=True)
    documents = answered_documents(collection)
    account = collection.account
    assert len(documents) == account.read == account.seen - account.left_out.counts.total()
    for document in documents:
        for spans in (document.answers or {}).values():
            assert all(span.text and document.text.startswith(span.text, span.start) for span in spans)
    return documents


def gold(source, **layout):
    return [
        None if d.answers is None else {name: [(s.text, s.start) for s in spans] for name, spans in d.answers.items()}
        for d in labelled(source, **layout)
    ]


def regions(text, marks):
    return [{"start": a, "end": b, "text": text[a:b], "labels": [label]} for a, b, label in marks]


def annotation(text, marks, **more):
    return {"result": [{"type": "labels", "value": region} for region in regions(text, marks)], **more}


def offsets(marks, start="start", end="end"):
    return [{start: a, end: b, "label": label} for a, b, label in marks]


TOOLS = {
    "doccano": lambda t, m: {"text": t, "label": [list(mark) for mark in m], "Comments": []},
    "doccano with relations": lambda t, m: {"text": t, "entities": offsets(m, "start_offset", "end_offset")},
    "Prodigy": lambda t, m: {"text": t, "spans": offsets(m), "answer": "accept", "_input_hash": 1},
    "spaCy": lambda t, m: {"text": t, "ents": offsets(m), "tokens": []},
    "spaCy's pairs": lambda t, m: [t, {"entities": m}],
    "Label Studio": lambda t, m: {"data": {"entry": t}, "annotations": [annotation(t, m)]},
    "JSON-MIN": lambda t, m: {"text": t, "ner": regions(t, m), "annotator": 1, "annotation_id": 1},
}


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("form", [jsonl, json.dumps])
def test_tools(tool, form):
    records = [TOOLS[tool]("Calm.", []), TOOLS[tool](TEXT, MARKS)]
    assert gold(write("export.json", form(records))) == [{"ship": [], "port": []}, GOLD]


def test_label_studios_csv():
    record = TOOLS["JSON-MIN"](TEXT, MARKS)
    pd.DataFrame([record | {"ner": json.dumps(record["ner"])}, {"text": "Calm."}]).to_csv("export.csv", index=False)
    assert gold("export.csv") == [GOLD, None]


def test_label_studio_takes_what_people_finished():
    wrong = [(4, 8, "Ship")]
    tasks = [
        {"annotations": [annotation(TEXT, MARKS, ground_truth=True), annotation(TEXT, wrong)]},
        {"annotations": [annotation(TEXT, MARKS, updated_at="2021"), annotation(TEXT, wrong, updated_at="2020")]},
        {"annotations": [annotation(TEXT, wrong, was_cancelled=True)]},
        {"annotations": [], "predictions": [annotation(TEXT, wrong)]},
    ]
    assert gold([task | {"data": {"text": TEXT}} for task in tasks]) == [GOLD, GOLD, None, None]


def test_prodigy_takes_the_last_accepted():
    record = TOOLS["Prodigy"]
    assert gold([record(TEXT, []), record(TEXT, MARKS), record(TEXT, []) | {"answer": "reject"}]) == [GOLD]


def test_a_span_outside_its_text_is_refused():
    with pytest.raises(FileError, match=r"a.jsonl:2: the span from 17 to 21 is not within"):
        gold(write("a.jsonl", [TOOLS["doccano"](TEXT, MARKS), TOOLS["doccano"]("Calm.", MARKS)]))


def test_unquoted_spans_that_an_edit_has_shifted_are_refused():
    with pytest.raises(FileError, match="would fit 2 characters further on"):
        gold([TOOLS["doccano"](f"1 {TEXT}", MARKS)])
    assert gold([TOOLS["doccano"]("Terns", [(0.0, "4", "ship")])]) == [{"ship": [("Tern", 0)]}]


WORDS = st.lists(st.sampled_from(["Tern", "Tern", "oak", "e\u0301te\u0301", "𝔄rk", "𐌰𐌹"]), min_size=1, max_size=8)
GAPS = st.sampled_from([" ", "\r\n", ", ", " \r\n\r\n"])
COUNTS = [len, lambda t: len(t.encode("utf-16-le")) // 2, lambda t: len(t.replace("\r\n", "\n"))]


@pytest.mark.parametrize("tool", ["brat", "Label Studio"])
@given(words=WORDS, gap=GAPS, count=st.sampled_from(COUNTS))
def test_quoted_spans_are_found_however_the_tool_counts(tool, words, gap, count):
    text = gap.join(words)
    starts = [len(gap.join([*words[:n], ""])) if n else 0 for n in range(len(words))]
    marks = [(count(text[:at]), count(text[: at + len(word)]), word) for at, word in zip(starts, words, strict=True)]
    if tool == "brat":
        write("brat/a.txt", text)
        source = write("brat/a.ann", "".join(f"T{n}\tx {a} {b}\t{w}\n" for n, (a, b, w) in enumerate(marks))).parent
    else:
        source = [{"text": text, "label": [{"start": a, "end": b, "text": w, "labels": ["x"]} for a, b, w in marks]}]
    assert gold(source) == [{"x": list(zip(words, starts, strict=True))}]


def test_unquoted_spans_are_counted_so_that_they_fit_words():
    text = "🌊🌊 Log\r\n\r\n\r\nThe Saltby ferry"
    for count in COUNTS:
        start = count(text[: text.index("Saltby")])
        assert gold([TOOLS["doccano"](text, [(start, start + 6, "port")])]) == [{"port": [("Saltby", 16)]}]


def test_brat():
    write("brat/a.txt", "\ufeffOak and\nelm planks, of Saltby")
    write("brat/a.ann", "T1\tcargo 1 8;9 12\tOak and elm\nT2\tport 13 19;24 30\tplanks Saltby\nA1\tSure T1\n")
    write("brat/b.txt", "Calm.")
    assert gold("brat") == [{"cargo": [("Oak and\nelm", 0)], "port": [("planks", 12), ("Saltby", 23)]}, None]


@pytest.mark.parametrize("tags", ["B-P I-P B-P O B-L", "I-P I-P B-P O I-L", "B-P E-P S-P O S-L", "B-P L-P U-P O U-L"])
@pytest.mark.parametrize("row", ["{1} {2}", "{1}\t{2}", "{1} NN B-NP {2}", "{0}\t{1}\t{2}\tO"])
def test_iob(tags, row):
    rows = [
        row.format(n, *pair)
        for n, pair in enumerate(zip(["Ann", "Lee", "Tom", "#", "Saltby"], tags.split(), strict=True), 1)
    ]
    content = "# source: a log\n" + "\r\n".join(rows) + "\n\n" + row.format(1, "Calm", "O")
    assert gold(write("a.conll", content)) == [
        {"p": [("Ann Lee", 0), ("Tom", 8)], "l": [("Saltby", 14)]},
        {"p": [], "l": []},
    ]


def test_iob_in_lists():
    assert gold([{"tokens": ["To", "Saltby"], "ner_tags": ["O", "B-LOC"]}]) == [{"loc": [("Saltby", 3)]}]


HIPE = (
    "TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tMISC\n# date = 1801-02-03\n# document_id = a\n"
    "To\tO\tO\tNoSpaceAfter|EndOfLine\n"
    "# segment_iiif_link = _\nSaltby\tB-loc\tB-loc.town\tNoSpaceAfter\n#\tO\tO\t_\n\n# document_id = b\nCalm\t_\t_\t_\n"
)


def test_hipe():
    assert gold(write("a.tsv", HIPE)) == [{"loc": [("Saltby", 3)]}, None]
    assert gold("a.tsv", tag_column="ne-fine-lit")[0] == {"loc_town": [("Saltby", 3)]}
    assert gold(write("b.tsv", "Export\n" + HIPE.replace("TOKEN\tNE-", "token \tne "))) == gold("a.tsv")
    entry = read_collection("a.tsv", Layout()).entries[0]
    assert (entry.id, entry.text, entry.fields["year"]) == ("a", "To\nSaltby#", "1801-02-03")


def test_flat_squad_in_any_container():
    answers = {"text": ["Tern"], "answer_start": [17]}
    rows = [{"id": n, "context": TEXT + "." * n, "question": "Ship?", "answers": answers} for n in range(2)]
    pd.DataFrame(rows).to_parquet("a.parquet")
    wrapped = write("a.json", json.dumps({"version": 2, "data": rows}))
    for source in ("a.parquet", pd.read_parquet("a.parquet"), wrapped):
        assert gold(source) == [{"ship": [("Tern", 17)]}] * 2


@pytest.mark.parametrize(
    ("text", "cell", "found"),
    [
        ("250 tiles, 25.5 tons, 25 casks", "25.0", [("25", 22)]),
        ("2 or 25 casks", "2.5E+01", [("25", 5)]),
        ("12 5 or 1,250 nails", "1250", [("1,250", 8)]),
        ("Terns and the TERN", "Tern", [("TERN", 14)]),
        ("İzmir to Saltby", "SALTBY", [("Saltby", 9)]),
        ("oak, elm", "oak | elm", [("oak", 0), ("elm", 5)]),
        ("oak, elm", "['elm', 'oak']", [("elm", 5), ("oak", 0)]),
        ("du ble\u0301 et du the\u0301", "thé; Blé", [("the\u0301", 14), ("ble\u0301", 3)]),
        ("du blé", unicodedata.normalize("NFD", "blé"), [("blé", 3)]),
        ("船到天津港", "天津", [("天津", 2)]),
    ],
)
def test_values(text, cell, found):
    assert gold([{"text": text, "value": cell}]) == [{"value": found}]


def test_a_column_of_dates_is_an_attribute_only_if_most_are_in_the_texts():
    rows = [{"text": f"Tern, {day}", "ship": "Tern", "year": 1801, "date": day} for day in ("1801", "2 May", "3 May")]
    assert list(gold(rows)[0]) == ["ship", "date"]


def test_a_frame_with_arrays_and_other_things():
    frame = pd.DataFrame({"text": [TEXT], "port": [pd.Series(["Saltby"]).to_numpy()], "box": [[[1, 2]]]})
    assert gold(frame) == [{"port": [("Saltby", 26)]}]


def test_a_lost_value_is_in_the_account():
    collection = read_collection([{"text": TEXT, "ship": "Tern; Wren", "port": "Saltby"}], Layout())
    answered_documents(collection)
    assert '"Wren"' in collection.account.problems.lines("")[0] and collection.label_columns == {"ship", "port"}


@pytest.mark.parametrize("prefix", ["", "predicted_"])
def test_a_models_table_once_corrected(prefix):
    header = ["text", "port", *(prefix + name for name in ("ship", "ship_offsets", "ship_confidence")), "checked"]
    rows = [
        [TEXT, "Saltby", "Tern", "[17, 21)", "0.9", "yes"],
        [TEXT, "Saltby", "Saltby | Tern", "[17, 21)", "0.9", "Yes"],
        [TEXT, "Saltby", "", "[17, 21)", "0.9", "yes"],
        [TEXT, "Saltby", "", "", "0.9", "no"],
        ["- Sea\nHolly", "", "- Sea Holly", "[0, 11)", "0.9", "yes"],
    ]
    assert gold(write("corrected.csv", render(header, rows, "csv"))) == [
        {"ship": [("Tern", 17)]}, {"ship": [("Saltby", 26), ("Tern", 17)]}, {"ship": []}, None,
        {"ship": [("- Sea\nHolly", 0)]},
    ]  # fmt: skip


def test_offsets_that_no_longer_fit_are_a_hint():
    assert locate_with_offsets(ValueFinder(TEXT), "Tern", "[19, 23)").gold == (Span("Tern", 17),)
    assert locate_with_offsets(ValueFinder(TEXT), "Wren", "[17, 21)").gold is None


PIECES = [*(bytes([byte]) for byte in b' \t\r\n#-;09O_"[]{}:,\0\xff'), b"B-", b"-DOCSTART-", b"null", b"9" * 30, b"T1"]
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.sampled_from(PIECES)), max_size=4)
SAMPLES = {
    "a.conll": "-DOCSTART- O\n\nAnn B-P\nLee I-P\nsailed O\n\nCalm O\n",
    "a.tsv": HIPE,
    "a.ann": "T1\tship 17 21\tTern\nT2\tx 0 3;9 12\tThe met\nA1\tSure T1\n",
    **{f"{tool}.jsonl": jsonl([make(TEXT, MARKS), make("Calm.", [])]) for tool, make in TOOLS.items()},
    "flat.jsonl": jsonl([{"context": TEXT, "question": "?a", "answers": {"text": ["Tern"], "answer_start": [4]}}] * 2),
}


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=80)
@given(edits=EDITS)
def test_any_damage_gives_sound_spans_or_the_kits_error(name, edits):
    content = SAMPLES[name].encode()
    for place, cut, piece in edits:
        at = int(place * len(content))
        content = content[:at] + piece + content[at + cut :]
    shutil.rmtree("input", ignore_errors=True)
    write(f"input/{name}", content)
    if name == "a.ann":
        write("input/a.txt", TEXT)
    with suppress(EvalkitError):
        labelled("input")
