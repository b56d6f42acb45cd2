"""Writing a run as JSON Lines, with the record of how it was made beside it."""

from pathlib import Path

import msgspec

from evalkit.errors import FileError
from evalkit.files.outputs import check_output, write_output
from evalkit.files.source import PathLike
from evalkit.files.stored import format_of, json_bytes
from evalkit.files.write import is_stream
from evalkit.submissions.read import RunLike, read_submission, record_path, run_digest
from evalkit.tasks.submission import ABSENT, Prediction, RunRecord, Submission


def encode_submission(submission: Submission, *, offsets_only: bool = False) -> bytes:
    return msgspec.json.Encoder().encode_lines(_line(prediction, offsets_only) for prediction in submission.predictions)


def write_submission(submission: RunLike, path: PathLike, *, offsets_only: bool = False) -> None:
    """With `offsets_only`, the file holds no corpus text and no probabilities. A name in `.gz` is compressed."""
    submission = read_submission(submission)
    if submission.faults:
        raise FileError(submission.faults)
    data = encode_submission(submission, offsets_only=offsets_only)
    if Path(path).suffix == ".gz":
        import gzip

        data = gzip.compress(data, mtime=0)
    has_record = bool(submission.info) and not is_stream(Path(path))
    if has_record:
        check_output(record_path(path))
    write_output(path, data)
    if has_record:
        record = RunRecord(format_of(RunRecord), run_digest(data), submission.info or {})
        write_output(record_path(path), json_bytes(record))


def _line(prediction: Prediction, offsets_only: bool) -> dict[str, object]:
    line: dict[str, object] = (
        {"task": prediction.task, "id": prediction.id} if prediction.task else {"id": prediction.id}
    )
    has_offsets = prediction.start is not None
    if prediction.value is not ABSENT and not (offsets_only and has_offsets):
        line["prediction"] = prediction.value
    if has_offsets:
        line |= {"start": prediction.start, "end": prediction.end}
    if prediction.no_answer_probability is not None and not offsets_only:
        line["no_answer_probability"] = prediction.no_answer_probability
    return line
