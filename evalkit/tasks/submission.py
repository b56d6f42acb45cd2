"""A run: its predictions, and the record of how it was made."""

import math
from dataclasses import dataclass
from typing import Any, SupportsFloat

import msgspec

from evalkit.errors import Fault

ABSENT = msgspec.UNSET

SettingsTable = dict[str, Any]  # as TOML or JSON gives it; each method checks its own


class Prediction(msgspec.Struct, gc=False):
    """One line of a run, as it was written. It is checked when it meets its task."""

    id: str
    value: object = ABSENT
    task: str | None = None
    start: object = None
    end: object = None
    no_answer_probability: object = None
    line: int = 0


def plain_value(value: object) -> object:
    """A numpy number or array as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def as_number(value: object) -> float:
    """An offset or a probability as people write it; NaN for anything else."""
    if isinstance(value, bool) or not isinstance(value, str | float | int | SupportsFloat):
        return math.nan
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


class Columns(tuple[str, ...]):
    """The value of a row that gives a label at several granularities, as official DaDoEval runs may."""


class RunInfo(msgspec.Struct, frozen=True, kw_only=True):
    """How a baseline made its predictions for one task."""

    recipe: str
    method: str
    model: str | None = None
    settings: SettingsTable = {}
    seed: int = 0
    task_version: str | None = None
    split: str = "test"
    train_task: str | None = None
    train_split: str | None = None
    train_size: int | None = None
    train_labels: str | None = None
    added_documents: int = 0  # the user's own labelled documents that joined the training set
    transductive: bool = False
    saw_gold: bool = False  # whether it learnt from labelled documents of the split that it predicts
    device: str = "cpu"
    train_seconds: float = 0.0
    predict_seconds: float = 0.0
    versions: dict[str, str] = {}


class RunRecord(msgspec.Struct, frozen=True):
    """The file `<run>.meta.json`. It speaks only for the run whose digest it holds."""

    format: int
    sha256: str
    tasks: dict[str, RunInfo]


@dataclass(frozen=True)
class Submission:
    """A run, for one task or several. `faults` are the lines that could not be read."""

    name: str
    predictions: list[Prediction]
    info: dict[str, RunInfo] | None = None
    faults: tuple[Fault, ...] = ()
    title_lines: frozenset[int] = frozenset()  # lines that are a title, unless their first cell proves to be an id

    def __repr__(self) -> str:
        return f"Submission({self.name!r}, {len(self.predictions):,} predictions)"
