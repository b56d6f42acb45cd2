"""Running a bundle's scoring program before it is written, and holding it to what `evalkit score` gives."""

import math
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from evalkit.bundles.rounds import Round
from evalkit.bundles.samples import fair_run
from evalkit.errors import EvalkitError
from evalkit.files.write import write_file
from evalkit.scoring.score import score

RUN = "run.jsonl"
_STRANGER = b'{"id": "no such id", "prediction": ""}\n'


class WorkerReply(NamedTuple):
    """What a platform's worker makes of a run: its scores, or None and the log of its failure."""

    scores: dict[str, float] | None
    log: str


class Rehearsal(NamedTuple):
    """The score that the bundle and `evalkit score` both gave a trial run."""

    task: str
    phase: str
    metric: str
    value: float


def rehearse(one: Round, scratch: Path, send: Callable[[Path], WorkerReply]) -> Rehearsal:
    """`send` hands a run's file to the unpacked bundle, as the platform would."""
    run = scratch / RUN
    content = fair_run(one)
    write_file(run, content)
    (result,) = score(run, one.task, split=one.phase.split)
    expected = one.scoring.figures(result)
    found, log = send(run)
    if found is None:
        raise _failure(one, f"it failed on a valid run: {log}")
    if found.keys() != expected.keys() or not all(math.isclose(found[n], expected[n], abs_tol=1e-9) for n in found):
        raise _failure(one, f"it gave {found}, where `evalkit score` gives {expected}")
    write_file(run, content + _STRANGER)
    found, log = send(run)
    if found is not None or "no such id" not in log:
        raise _failure(one, f"it did not refuse an invalid run with the cause: {log}")
    return Rehearsal(one.task.name, one.phase.name, result.primary, expected[result.primary])


def run_python(arguments: list[str], folder: Path, home: Path) -> subprocess.CompletedProcess[str]:
    """In a process that sees none of this one's tasks, cache or PYTHONPATH."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("EVALKIT_")}
    environment |= {"EVALKIT_HOME": str(home), "EVALKIT_PYTHON": sys.executable}
    command = [sys.executable, "-I", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")


def _failure(one: Round, cause: str) -> EvalkitError:
    program = f"The scoring program of {one.task.name} ({one.phase.name})"
    return EvalkitError(f"{program} failed its rehearsal, so nothing was written; {cause}")
