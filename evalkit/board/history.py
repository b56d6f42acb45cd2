"""What `init` and `update` have done to a board: the file `history.json`. The organisers' own edits go in the rules."""

from datetime import date
from pathlib import Path

import msgspec

from evalkit.authoring.stages import Stage
from evalkit.files.stored import read_stored
from evalkit.files.swap import recover

HISTORY = "history.json"


class Move(msgspec.Struct, frozen=True):
    """A run whose rank changed. None is no rank."""

    phase: str
    key: str
    label: str
    before: int | None
    after: int | None


class Correction(msgspec.Struct, frozen=True, kw_only=True):
    """A task's step to another version. Counts are by split. Ranks that were still sealed are not in `moves`."""

    task: str
    day: date
    before: str
    after: str
    changed_labels: dict[str, int]
    changed_texts: dict[str, int] = {}
    added: dict[str, int] = {}
    removed: dict[str, int] = {}
    reason: str = ""
    moves: list[Move] = []


class History(msgspec.Struct, frozen=True, kw_only=True):
    """Each task's version, how much of the tasks the board's copies hold, and the corrections so far."""

    format: int
    versions: dict[str, str]
    stage: Stage = "test"
    corrections: list[Correction] = []


def read_history(board: Path) -> History | None:
    """None for a board of 0.1.0, which kept none, and for a plain folder of runs."""
    recover(board)
    return read_stored(board / HISTORY, History) if (board / HISTORY).is_file() else None
