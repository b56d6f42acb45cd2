"""Scoring on a platform's worker. A participant reads all that this prints, returns or raises."""

from contextlib import chdir
from pathlib import Path

import msgspec

from evalkit.errors import FileError, some
from evalkit.files.source import RECORD_SUFFIX, folder_files
from evalkit.files.stored import read_stored, write_stored
from evalkit.scoring.result import Result
from evalkit.scoring.score import score
from evalkit.submissions.read import SUFFIXES
from evalkit.tasks.registry import read_tasks

SCORING = "scoring.json"
SCORES = "scores.json"


class Scoring(msgspec.Struct, frozen=True):
    """The file beside the gold that says what to give out. With `digits`, figures are rounded."""

    split: str
    metrics: list[str]
    digits: int | None
    is_sealed: bool

    def figures(self, result: Result) -> dict[str, float]:
        """An undefined metric is left out, since neither platform takes a null."""
        figures = {}
        for name in self.metrics:
            value = result.metrics.get(name)
            if value is not None:
                figures[name] = value if self.digits is None else round(value, self.digits)
        return figures


def score_for_platform(reference: Path, run: Path, output: Path) -> str:
    """Write the scores of a run, or of the one in a folder. Returns a line for the participant's log."""
    scoring = read_stored(reference / SCORING, Scoring)
    (task,) = read_tasks(reference)
    file = _only_run(run) if run.is_dir() else run
    try:
        with chdir(file.parent):  # messages then name the file as its sender knows it
            (result,) = score(f"./{file.name}" if file.name == "-" else file.name, task, split=scoring.split)
    except FileError as error:
        raise _without_options(error) from None
    write_stored(output / SCORES, scoring.figures(result))
    return f"{file.name} is valid: {result.n:,} predictions for {task.name} ({scoring.split})."


def _only_run(folder: Path) -> Path:
    """Codabench adds a file called `metadata` to those of the participant's zip."""
    files = [path for path in folder_files(folder) if path.name != "metadata" and not path.name.endswith(RECORD_SUFFIX)]
    if len(files) > 1:
        files = [path for path in files if path.suffix.lower() in SUFFIXES] or files  # a README may come along
    if len(files) != 1:
        listed = f" ({some([path.name for path in files])})" if files else ""
        raise FileError.at("the zip", None, f"it holds {len(files)} files{listed}; it must hold one run")
    return files[0]


def _without_options(error: FileError) -> FileError:
    """No option can be given on a platform."""
    faults = [fault._replace(message=fault.message.partition(", or give --")[0]) for fault in error.faults]
    return FileError(faults)
