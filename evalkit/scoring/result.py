"""A score."""

from typing import Any

import msgspec

from evalkit.metrics.base import Metric
from evalkit.metrics.dating import DATING_METRICS
from evalkit.metrics.qa import qa_metrics
from evalkit.tasks.definition import Kind, Normaliser
from evalkit.tasks.submission import RunInfo

ALL_METRICS: dict[str, Metric] = DATING_METRICS | qa_metrics("squad") | qa_metrics("historical")

Breakdown = dict[str, dict[str, float | None]]  # row -> column -> figure


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """One run's score on one task. Only results with equal signatures can be ranked together."""

    task: str
    version: str
    split: str
    n: int
    primary: str
    metrics: dict[str, float | None]
    intervals: dict[str, tuple[float, float]]
    signature: str
    run: str
    groups: int
    missing: int = 0
    breakdowns: dict[str, Breakdown] = {}
    confusion: dict[str, dict[str, int]] | None = None  # gold label -> predicted label -> documents
    notices: list[str] = []
    info: RunInfo | None = None
    format: int = 1

    @property
    def value(self) -> float:
        """The primary metric."""
        return float(self.metrics[self.primary] or 0)

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)


def metrics_of(kind: Kind, normaliser: Normaliser) -> dict[str, Metric]:
    return DATING_METRICS if kind == "dating" else qa_metrics(normaliser)


def ranking_metrics(kind: Kind, normaliser: Normaliser) -> list[str]:
    return [name for name, metric in metrics_of(kind, normaliser).items() if metric.better]


def figure(name: str, value: float | None) -> str:
    """A metric's value to the digits that it is always shown with."""
    if value is None:
        return "-"
    return (
        str(value) if isinstance(value, int) else f"{value:z.{ALL_METRICS[name].digits if name in ALL_METRICS else 3}f}"
    )


def marks(info: RunInfo | None) -> list[str]:
    """What a reader must know about a run before setting it beside others."""
    if info is None:
        return []
    trained = f"trained on {info.train_labels}" if info.train_labels not in (None, "spans") else ""
    return list(filter(None, ["transductive" if info.transductive else "", trained]))
