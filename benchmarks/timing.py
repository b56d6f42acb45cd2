"""What the benchmarks share: timing whole processes and calls, and printing a table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from evalkit.files.render import render

EVALKIT = str(Path(sys.executable).with_name("evalkit"))
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss} {usage.ru_utime + usage.ru_stime}")
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float


def cost(*command: object) -> Cost:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)], capture_output=True, text=True, env=environment
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, kilobytes, cpu_seconds = map(float, figures.split())
    return Cost(seconds, kilobytes / 1000, output, cpu_seconds)


def side_by_side(commands: Sequence[Sequence[object]], repeats: int) -> list[Cost]:
    """The median cost of each command. They take turns, so that noise falls on all alike."""
    rounds = [[cost(*command) for command in commands] for _ in range(repeats)]
    return [sorted(costs, key=lambda one: one.cpu_seconds)[repeats // 2] for costs in zip(*rounds, strict=True)]


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - started, result


@contextmanager
def scratch() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


def show(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    cells = [
        [f"{c:,.{3 if c < 1 else 2 if c < 10 else 1}f}" if isinstance(c, float) else c for c in row] for row in rows
    ]
    print(render(header, cells, "markdown"), flush=True)
