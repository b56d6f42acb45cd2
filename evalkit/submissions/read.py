"""A run from a file or from memory, in whatever shape it was saved."""

import os
import re
from hashlib import sha256
from itertools import repeat
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple, Union

import msgspec

from evalkit.errors import Fault, FileError, UsageError, quoted, some
from evalkit.files.json_records import Record
from evalkit.files.records import InMemory, Records, file_records, first_key, memory_records
from evalkit.files.source import RECORD_SUFFIX, PathLike, Source, folder_files, read_source
from evalkit.files.stored import read_stored
from evalkit.files.tables import HEADER_WITHIN, Row, cell_text, key_of
from evalkit.notices import notify
from evalkit.tasks.submission import ABSENT, Columns, Prediction, RunInfo, RunRecord, Submission, plain_value

if TYPE_CHECKING:
    from pandas import DataFrame, Series

RunLike = Union[PathLike, Submission, InMemory, "Series"]

SUFFIXES = (".jsonl", ".json", ".tsv", ".csv", ".xlsx", ".gz", ".zip")
ID_KEYS = ("id", "qid", "question_id", "doc_id", "document_id", "file", "filename", "file_name", "document", "doc")
ANSWER_KEYS = ("prediction", "prediction_text", "predictions", "predicted", "pred")
LABEL_KEYS = ("year", "class", "period", "slice", "decade", "date")  # a run may have several of these
_VALUE_KEYS = {*ANSWER_KEYS, *LABEL_KEYS, "answer", "label", "start", "end"}


class OfficialName(NamedTuple):
    """What a name such as `1_team_2` says."""

    number: int
    team: str
    run: str


def official_name(name: str) -> OfficialName | None:
    match = re.fullmatch(
        r"(\d)_(.+)_(?:run)?(\d+)(?i:\.(?:tsv|csv|txt|jsonl?|xlsx|zip|gz))*",
        PurePosixPath(name.replace("\\", "/")).name,
    )
    return OfficialName(int(match[1]), match[2], match[3]) if match else None


def run_files(folder: Path) -> list[Path]:
    """The files of a folder that may be runs. Raises FileError if there are none."""
    files = [file for file in folder_files(folder, "*") if official_name(file.name) or file.suffix.lower() in SUFFIXES]
    if runs := [file for file in files if not file.name.endswith(RECORD_SUFFIX)]:
        return runs
    raise FileError.at(folder, None, f"the folder holds no runs ({', '.join(SUFFIXES)})")


def record_path(run: PathLike) -> Path:
    return Path(f"{run}{RECORD_SUFFIX}")


def run_digest(data: bytes) -> str:
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # git on Windows rewrites line ends


def read_submission(run: RunLike, *, encoding: str = "utf-8") -> Submission:
    """A run from a path (`-` is standard input), records, a DataFrame, a Series or an `{id: prediction}` mapping."""
    if isinstance(run, Submission):
        return run
    if isinstance(run, str | os.PathLike):
        stored = read_source(run)
        return parse_submission(stored.unpacked(), encoding, run_info(stored))
    faults: list[Fault] = []
    records = _series_as_frame(run) if hasattr(run, "to_frame") else run
    predictions = _predictions("<records>", memory_records(records, "prediction"), faults)
    for prediction in predictions:
        prediction.value = plain_value(prediction.value)
    return Submission("<records>", predictions, None, tuple(faults))


def _series_as_frame(series: "Series") -> "DataFrame":
    """A Series has its ids in its index."""
    if type(series.index).__name__ == "RangeIndex":
        raise UsageError('The Series is numbered, and has no ids; make it as Series(predictions, index=frame["id"]).')
    if repeated := list(series.index[series.index.duplicated()].unique()):
        twice = f"{len(repeated):,} ids stand twice in its index ({some(repeated)}); keep one"
        raise FileError.at("<series>", None, twice)
    return series.rename_axis("id").to_frame("prediction")


def parse_submission(source: Source, encoding: str, info: dict[str, RunInfo] | None = None) -> Submission:
    source.check_counts()
    if encoding == "utf-8" and (answers := _plain_answers(source.data)):
        return Submission(source.name, answers, info)
    faults: list[Fault] = []
    titles: set[int] = set()
    records = file_records(
        source, faults, encoding=encoding, value_key="prediction", is_header=_is_header,
        without_header=lambda rows: _by_position(rows, titles),
    )  # fmt: skip
    predictions = _predictions(source.name, records, faults)
    return Submission(source.name, predictions, info, tuple(faults), frozenset(titles))


def _plain_answers(data: bytes) -> list[Prediction] | None:
    """A sound `{id: answer}` object, on one line or with a line for each, read at once. None for any other file."""
    try:
        answers = msgspec.json.decode(data, type=dict[str, str])
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return None
    ids = list(answers)
    quotes = 4 * len(ids) + "".join(ids).count('"') + "".join(answers.values()).count('"')
    is_whole = data.count(b'"') == quotes and b"\\u0022" not in data  # or a repeated id has been dropped
    breaks = data.count(b"\n", 0, data.rindex(b"}"))
    is_record = any(key.lower() in ("id", "text", "prediction") for key in ids[:50])
    if (
        not is_whole
        or is_record
        or breaks not in (0, len(ids) + 1)
        or "" in answers
        or list(map(str.strip, ids)) != ids
    ):
        return None
    lines = range(2, len(ids) + 2) if breaks else repeat(1)
    nothing = [repeat(None)] * 4
    return list(map(Prediction, ids, answers.values(), *nothing, lines))


def run_info(source: Source) -> dict[str, RunInfo] | None:
    path = record_path(source.name)
    if not path.is_file():
        return None
    record = read_stored(path, RunRecord)
    if record.sha256 == run_digest(source.data):
        return record.tasks
    notify(f"{path} describes another file, and is not used.")
    return None


def _is_header(keys: list[str]) -> bool:
    named = [key for key in keys if key and not key.startswith("unnamed")]
    return len(named) > 1 and (
        named[0] in ID_KEYS or not (set(named).isdisjoint(ID_KEYS) or _VALUE_KEYS.isdisjoint(named))
    )


def _by_position(rows: list[Row], titles: set[int]) -> Records:
    """Rows without a known header: an id, then one to three labels."""
    numbered = [cell for cell in rows[0].cells if cell]
    if len(rows) > 1 and len(numbered) > 1 and numbered == list(map(str, range(len(numbered)))):
        rows = rows[1:]  # pandas' header for columns without names
    for row in rows[:HEADER_WITHIN]:
        if any(map(str.strip, row.cells[1:])):
            if _VALUE_KEYS.intersection(map(key_of, row.cells[1:])):
                titles.add(row.line)  # a header, with a name of its own for the ids
            break
        titles.add(row.line)
    used = _used_columns([row.cells for row in rows if row.line not in titles])
    for line, cells in rows:
        key, *values = (cells[n] if n < len(cells) else "" for n in used)
        yield line, {"id": key, "prediction": Columns(values) if len(values) > 1 else "".join(values)}


def _used_columns(body: list[list[str]]) -> list[int]:
    """Those that have any cell, without pandas' index."""
    used = sorted({n for cells in body for n, cell in enumerate(cells) if cell}) or [0]
    is_numbered = all(cells[0] == str(n) for n, cells in enumerate(body))
    ids_follow = len({tuple(cells[1:2]) for cells in body}) == len(body)
    return used[1:] if len(used) > 2 and is_numbered and ids_follow else used


def _predictions(name: str, records: Records, faults: list[Fault]) -> list[Prediction]:
    predictions = []
    tasks: dict[str, str] = {}  # one string a task, not one a line
    for line, record in records:
        if type(record.get("id")) is not str or "prediction" not in record:
            record = _standard(record)
        key, task, get = record.get("id"), record.get("task") or None, record.get
        if not isinstance(key, str) or not (key := key.strip()):
            faults.append(Fault(name, line, f"{quoted(key)} is not an id" if key else 'the record has no "id"'))
        elif task is not None and not isinstance(task, str):
            faults.append(Fault(name, line, f"{quoted(task)} is not the name of a task"))
        else:
            task = task and tasks.setdefault(task, task.strip())
            value, probability = get("prediction", ABSENT), get("no_answer_probability")
            predictions.append(Prediction(key, value, task, get("start"), get("end"), probability, line))
    return predictions


def _standard(record: Record) -> Record:
    """A record with its id and prediction under those names."""
    record = {key_of(key): value for key, value in record.items()}
    key = record.get(first_key(record, ID_KEYS) or "")
    record["id"] = cell_text(key) if type(key) in (int, float) and key == key else key
    if values := [record[name] for name in _prediction_keys(record)]:
        record["prediction"] = values[0] if len(values) == 1 else Columns(map(cell_text, values))
    return record


def _prediction_keys(record: Record) -> list[str]:
    """A table may hold the gold too, so a column that is called a prediction comes before `answer` or `year`."""
    if key := first_key(record, ANSWER_KEYS):
        return [key]
    if prefixed := [key for key in record if key.startswith(("pred_", "predicted_"))]:
        return prefixed
    if key := first_key(record, ("answer", "label")):
        return [key]
    return [key for key in LABEL_KEYS if key in record]
