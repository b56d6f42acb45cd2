"""Hugging Face's flat SQuAD: a record for each question, with the answers as two parallel lists."""

import json
from collections.abc import Iterator
from itertools import zip_longest

import msgspec

from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import RecordStream, shown
from evalkit.corpora.formats.squad_json import AskedText, documents_of
from evalkit.corpora.squad import Answer, Question
from evalkit.files.cells import key_of

NAME = "flat SQuAD"

_OF_THE_QUESTION = ("id", "context", "question", "answers", "attribute", "is_impossible", "text")


def recognises(records: RecordStream) -> bool:
    first = records.sample[0] if records.sample else {}
    is_plain_table = "answers" not in first and not {"answer", "text", "transcription"}.isdisjoint(map(key_of, first))
    return "context" in first and "question" in first and not is_plain_table


def read(records: RecordStream, intake: Intake) -> Iterator[SourceDocument]:
    passages = []
    name = ""
    for name, line, record in records:
        try:
            answers = _answers(record.get("answers"))
        except (ValueError, TypeError, OverflowError, RecursionError, msgspec.ValidationError):
            intake.fault(name, line, 'the answers should read {"text": [...], "answer_start": [...]}')
            continue
        question = Question(shown(record.get("id")), shown(record.get("question")), answers)
        columns = {header: shown(value) for header, value in record.items() if header not in _OF_THE_QUESTION}
        passages.append(AskedText(line, shown(record.get("context")), [question], columns))
    intake.account.remark(f"The {len(passages):,} questions of {name} are counted by their texts.")
    return documents_of(name, passages, intake)


def _answers(given: object) -> tuple[Answer, ...] | None:
    if given is None:
        return None
    if isinstance(given, str):
        given = json.loads(given)
    if isinstance(given, dict):  # a DataFrame holds NumPy's arrays and integers
        if isinstance(given.get("text"), str | None):
            raise TypeError
        pairs = zip_longest(given["text"], given.get("answer_start", ()))
        given = [{"text": text, "answer_start": None if start is None else int(start)} for text, start in pairs]
    return msgspec.convert(given, tuple[Answer, ...])
