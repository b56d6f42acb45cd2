"""Records, with their line numbers, from JSON Lines, a JSON array or an `{id: value}` object."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from evalkit.errors import Fault, FileError, quoted
from evalkit.files.source import MAX_LINES, check_lines

Record = dict[str, Any]

_OPENING = re.compile(r"""\s*(\{\s*(["'}]|\Z)|\[\s*([\[\]{"]|\Z))""")
_SECOND_RECORD = re.compile(r"\s*\{[^\r\n]*[\r\n]\s*\{")
_SECOND_PAIR = re.compile(r'\s*\["[^\r\n]*\][ \t]*[\r\n]\s*\["')
_GAP = re.compile(r"[\s,:]*")


class _RepeatedKey(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise _RepeatedKey(f"the key {quoted(key)} stands twice in one record; keep one")
    return record


_STRICT = json.JSONDecoder(object_pairs_hook=_object)
_PAIRS = json.JSONDecoder(object_pairs_hook=tuple)


def is_json(name: str, text: str) -> bool:
    return bool(_OPENING.match(text)) or (name.endswith((".json", ".jsonl")) and "\t" not in text[:500])


def json_records(name: str, text: str, faults: list[Fault], value_key: str) -> Iterator[tuple[int, Record]]:
    """Yield (line, record). A bad line is added to `faults`, and reading goes on.

    The members of an `{id: value}` object come as `{"id": id, value_key: value}`.
    """
    if _SECOND_RECORD.match(text):
        lines = text.split("\n" if "\n" in text else "\r")  # not splitlines(): U+2028 may stand in a string
        check_lines(name, lines)
        values = _lines(name, lines, faults)
    else:
        values = _document(name, text, faults, value_key)
    for line, value in values:
        if isinstance(value, dict):
            yield line, value
        else:
            faults.append(Fault(name, line, not_a_record(value, value_key)))


def json_values(name: str, content: Iterable[str], faults: list[Fault], value_key: str) -> Iterator[tuple[int, Any]]:
    """The same from lines with their ends, for values of any type. JSON Lines are held one at a time."""
    rest = iter(content)
    first: list[str] = []
    filled = 0
    while filled < 2 and (line := next(rest, "")):
        first.append(line)
        filled += not line.isspace()
    opening = "".join(first)
    if _SECOND_RECORD.match(opening) or _SECOND_PAIR.match(opening):
        return _lines(name, chain(first, rest), faults)
    return _document(name, "".join(chain(first, rest)), faults, value_key)


def not_a_record(value: object, value_key: str) -> str:
    return f'{quoted(value)} is not a record such as {{"id": ..., "{value_key}": ...}}'


def _lines(name: str, lines: Iterable[str], faults: list[Fault]) -> Iterator[tuple[int, Any]]:
    failed: tuple[int, Exception] | None = None  # its cause depends on whether another line follows
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            continue
        if failed:
            faults.append(Fault(name, failed[0], _cause(failed[1], is_last=False)))
            failed = None
        try:
            value, end = _STRICT.raw_decode(line)
            if end < len(line):
                raise json.JSONDecodeError("more follows the record", line, end)
        except (ValueError, RecursionError) as error:
            failed = number, error
        else:
            yield number, value
    if failed:
        faults.append(Fault(name, failed[0], _cause(failed[1], is_last=True)))


def _document(name: str, text: str, faults: list[Fault], value_key: str) -> Iterator[tuple[int, Any]]:
    try:
        whole = _PAIRS.decode(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise FileError.at(name, line, _cause(error, is_last=line > text.rstrip().count("\n"))) from None
    if isinstance(whole, list | tuple) and len(whole) > MAX_LINES:
        raise FileError.at(name, None, f"the file is over the limit of {MAX_LINES:,} records; split it")
    is_record = isinstance(whole, tuple) and any(key.lower() in ("id", "text", value_key) for key, _ in whole[:50])
    if isinstance(whole, tuple) and not is_record:
        is_one_line = text.find("\n") in (-1, len(text) - 1)
        lines = [1] * len(whole) if is_one_line else [line for line, _ in _parts(text, 2 * len(whole))][::2]
        for line, (key, value) in zip(lines, whole, strict=True):
            yield line, {"id": key, value_key: _with_dicts(value) if isinstance(value, tuple | list) else value}
        return
    parts = _parts(text, len(whole)) if isinstance(whole, list) else [(1, len(text) - len(text.lstrip()))]
    for line, start in parts:
        try:
            yield line, _STRICT.raw_decode(text, start)[0]
        except (_RepeatedKey, RecursionError) as error:
            faults.append(Fault(name, line, _cause(error, is_last=False)))


def _with_dicts(value: object, depth: int = 20) -> object:
    """An object was decoded as a tuple of pairs, so that a repeated id is not lost."""
    if isinstance(value, tuple) and depth:
        return {key: _with_dicts(inner, depth - 1) for key, inner in value}
    return [_with_dicts(inner, depth - 1) for inner in value] if isinstance(value, list) and depth else value


def _parts(text: str, count: int) -> Iterator[tuple[int, int]]:
    """The line and offset of each top-level key and value in a document that is known to be valid."""
    line, counted, position = 1, 0, len(text) - len(text.lstrip()) + 1
    for _ in range(count):
        start = _GAP.match(text, position).end()  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        yield line, start
        position = _PAIRS.raw_decode(text, start)[1]


def _cause(error: Exception, *, is_last: bool) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is over the limit of nesting; a record needs three levels at most"
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    if is_last and (error.pos >= len(error.doc.rstrip()) or not error.doc.rstrip().endswith(("}", "]", "},"))):
        return "the last line is cut off; write or copy the file again"
    return f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at').lower()}"
