"""Arthur Schnitzler's diary and his own letters, from the TEI files of their digital editions."""

import re
from collections.abc import Iterator

from evalkit.corpora.download import download
from evalkit.corpora.formats.tei import body_text
from evalkit.corpora.splits import Splits, opaque_id, split_documents, without_repeats
from evalkit.files.safe_xml import Element, parse_xml
from evalkit.files.source import Source
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document

FIRST_YEAR, LAST_YEAR = 1889, 1931
LEAST_WORDS = 60
SCHNITZLER = "#pmb2121"  # his key in the editions' register of people
LEFT_OUT = frozenset({"note", "date", "dateline", "stamp", "address", "del", "fw"})

DIARY_SHARES = {"diary-train": 60.0, "diary-dev": 10.0, "diary-test": 30.0}
LETTER_SHARES = {"letters-dev": 40.0, "letters-test": 60.0}


def read(task: Task, part: str) -> Splits:
    sources = task.corpus.sources
    diary = _documents("diary", _entries(download(sources["diary"])))
    letters = _documents("letters", _letters(download(sources["letters"])))
    return without_repeats(split_documents(diary, DIARY_SHARES) | split_documents(letters, LETTER_SHARES))


def _entries(archive: Source) -> Iterator[tuple[str, Element]]:
    for match, root in _files(archive, r"editions/entry__(\d{4}-\d\d)-\d\d\.xml"):
        yield match[1], root


def _letters(archive: Source) -> Iterator[tuple[str, Element]]:
    """Those that he alone sent, on a known day."""
    for _, root in _files(archive, r"data/editions/L[^/]*\.xml"):
        sending = root.find(".//{*}correspAction[@type='sent']")
        if sending is None:
            continue
        senders = [name.get("ref") for name in sending.iterfind("{*}persName")]
        date = sending.find("{*}date[@when]")
        if senders == [SCHNITZLER] and date is not None:
            yield date.get("when", "")[:7], root


def _files(source: Source, pattern: str) -> Iterator[tuple[re.Match[str], Element]]:
    """One file at a time, since each archive unpacks to over 100 MB."""
    with source.archive() as archive:
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
            if match := re.fullmatch(f"[^/]+/{pattern}", entry.filename):
                with archive.open(entry) as stream:
                    yield match, parse_xml(Source(entry.filename, stream.read(entry.file_size)))


def _documents(genre: str, files: Iterator[tuple[str, Element]]) -> list[Document]:
    """`files` has each file's month, as `1893-09`, and its root."""
    documents = {}
    for month, root in files:
        year = int(month[:4])
        if not FIRST_YEAR <= year <= LAST_YEAR:
            continue
        words = body_text(root, LEFT_OUT).split()
        if len(words) >= LEAST_WORDS:
            text = " ".join(words)
            documents[text] = Document(opaque_id(text), text, year, group=f"{genre} {month}")
    return list(documents.values())
