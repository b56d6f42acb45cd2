"""JSON Lines, read a line at a time, and a JSON array or object."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from evalkit.corpora.formats.dialects import read_records
from evalkit.corpora.formats.input_file import InputFile
from evalkit.corpora.formats.protocol import Intake, SourceDocument
from evalkit.corpora.formats.records import PlacedRecord
from evalkit.files.json_records import is_json, json_values, not_a_record

NAME = "JSON"


def recognises(file: InputFile) -> bool:
    if file.suffix == ".txt":  # a transcription may well open with a bracket
        return bool(re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', file.opening))
    return is_json(file.name, file.opening) and bool(file.opening.strip())


def read(file: InputFile, intake: Intake) -> Iterator[SourceDocument]:
    return read_records(file_records(file, intake, "text"), intake)


def file_records(file: InputFile, intake: Intake, value_key: str) -> Iterator[PlacedRecord]:
    is_array = re.match(r"\s*\[\s*\{", file.opening)  # which may be one line, longer than a line may be
    content = [file.text()] if is_array else file.lines()
    for line, value in _unwrapped(json_values(file.name, content, intake.faults, value_key), value_key):
        if _is_pair(value):
            value = {"text": value[0], "ents": value[1]["entities"]}
        if isinstance(value, dict):
            yield PlacedRecord(file.name, line, value)
        else:
            intake.fault(file.name, line, not_a_record(value, value_key))


def _is_pair(value: object) -> bool:
    """spaCy's form for training: `[text, {"entities": [...]}]`."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict) and "entities" in value[1]


def _unwrapped(values: Iterator[tuple[int, Any]], value_key: str) -> Iterable[tuple[int | None, Any]]:
    """The records in `{"version": ..., "data": [...]}` and the like, whose members come as ids with their values."""
    first = list(islice(values, 10))
    members = [value[value_key] for _, value in first if isinstance(value, dict) and value.keys() == {"id", value_key}]
    lists = [one for one in members if isinstance(one, list) and one and (isinstance(one[0], dict) or _is_pair(one[0]))]
    if len(members) == len(first) < 10 and len(lists) == 1:
        return ((None, record) for record in lists[0])
    return chain(first, values)
