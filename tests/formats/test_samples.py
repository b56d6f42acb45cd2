"""Inputs as people keep them, beside the corpora's mirror, each with its right reading."""

import json
import os
from pathlib import Path

import pytest

from evalkit import FileError
from evalkit.corpora.user_files import Layout, read_collection
from evalkit.kinds.dating.labels import dated_documents
from evalkit.kinds.labels import with_text
from evalkit.kinds.qa.labels import answered_documents

pytestmark = pytest.mark.data

FOLDER = Path(os.environ.get("EVALKIT_MIRROR", "absent")).resolve().parent / "documents"
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes()) if FOLDER.is_dir() else {}

# What each refusal must name.
CAUSES = {
    "brat/shifted-offsets": ["h1.ann:1:", '"Petrel" does not stand at its offsets', "h1.txt"],
    "dates/day-numbers.csv": ['"-3650" is not a plausible year', "day numbers"],
    "dates/scan-date-and-written.csv": ["date (", "written (", "disagree", "--year-column"],
    "dates/truncated-year.csv": [':4: "182" lies far outside the other years'],
    "squad/one-off-questions.json": ["one-offs", "the same ones of every document"],
    "workbooks/formulas-without-values.xlsx": ['"B3", "B4" have no saved values', "save it"],
    "workbooks/same-ids-on-two-sheets.xlsx": ['"h1" stands twice', "[Harbour]", "[Parish]"],
    "workbooks/year-in-date-cell.xlsx": [":3:", ":5:", "the year 1824, typed into a cell with a date's format"],
}


def folded(text):
    return " ".join(text.split())


def described(document):
    found = {"text": folded(document.text)}
    if document.answers is not None:
        assert all(document.text.startswith(s.text, s.start) for spans in document.answers.values() for s in spans)
        return found | {"answers": {name: [folded(s.text) for s in spans] for name, spans in document.answers.items()}}
    if document.years is None:
        return found | {"undated": True}
    return found | {key: getattr(document, key) for key in ("year", "earliest", "latest") if getattr(document, key)}


def test_all_are_there():
    assert len(EXPECTED) >= 48


@pytest.mark.parametrize("name", [name for name in EXPECTED if "documents" in EXPECTED[name]])
def test_read(name):
    expected = EXPECTED[name]["documents"]
    for one in expected:
        one["text"] = folded(one["text"])
        for spans in one.get("answers", {}).values():
            spans[:] = map(folded, spans)
    collection = read_collection(FOLDER / name, Layout(), find_labels=True)
    if all("undated" in one for one in expected):  # no task can be made of these alone
        assert not any(entry.fields.get("year") for entry in collection.entries)
        assert [folded(entry.text) for entry in with_text(collection)] == [one["text"] for one in expected]
        return
    label = answered_documents if EXPECTED[name]["kind"] == "qa" else dated_documents
    assert list(map(described, label(collection))) == expected
    account = collection.account
    assert account.read == len(expected) == account.seen - account.left_out.counts.total()


@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" in EXPECTED[name]])
def test_refused(name):
    label = answered_documents if EXPECTED[name]["kind"] == "qa" else dated_documents
    with pytest.raises(FileError) as raised:
        label(read_collection(FOLDER / name, Layout(), find_labels=True))
    assert [words for words in CAUSES[name] if words not in str(raised.value)] == [], str(raised.value)
