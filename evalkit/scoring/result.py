"""A score."""

import msgspec

from evalkit.kinds.items import Confusion
from evalkit.kinds.registry import metric_in_use
from evalkit.metrics.breakdown import Breakdown
from evalkit.tasks.submission import RunInfo


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """One run's score on one task. Only results with equal signatures can be ranked together."""

    task: str
    kind: str = ""
    version: str
    split: str
    n: int
    primary: str
    metrics: dict[str, int | float | None]
    intervals: dict[str, tuple[float, float]]
    signature: str
    run: str
    groups: int
    missing: int = 0
    breakdowns: dict[str, Breakdown] = {}
    confusion: Confusion | None = None
    notices: list[str] = []
    info: RunInfo | None = None
    format: int = 1

    @property
    def value(self) -> float:
        """The primary metric."""
        return float(self.metrics[self.primary] or 0)

    def to_dict(self) -> dict[str, object]:
        return dict(msgspec.to_builtins(self))


def figure(name: str, value: float | None) -> str:
    """A metric's value to the digits that it is always shown with."""
    if value is None:
        return "-"
    if isinstance(value, int):
        return str(value)
    metric = metric_in_use(name)
    return f"{value:z.{metric.digits if metric else 3}f}"


def marks(info: RunInfo | None) -> list[str]:
    """What a reader must know about a run before setting it beside others."""
    if info is None:
        return []
    found = ["transductive"] if info.transductive else []
    if info.saw_gold:
        found.append("saw the gold")
    if info.train_labels not in (None, "spans"):
        found.append(f"trained on {info.train_labels}")
    if info.added_documents:
        found.append(f"{info.added_documents:,} added training documents")
    return found
