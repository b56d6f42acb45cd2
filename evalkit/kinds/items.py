"""What a run must answer: the items of one split, with their gold where this copy has it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec

from evalkit.errors import UsageError
from evalkit.kinds.base import Kind
from evalkit.metrics.base import Array, Outcomes
from evalkit.metrics.breakdown import Breakdown
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.submission import Prediction

Gold = TypeVar("Gold")
Value = TypeVar("Value")

Confusion = dict[str, dict[str, int]]  # gold label -> predicted label -> documents


class Refused(Exception):
    """Raised by `Items.parse`, with what is wrong in a prediction and how to mend it."""


class Verdict(NamedTuple):
    """How a run did on one item, in words. `error` is the type of error, and is empty where the item is right."""

    gold: str
    prediction: str
    loss: float
    error: str


class Origin(NamedTuple):
    """Where items come from: a task's split or, with no `task`, a gold file."""

    kind: Kind
    name: str
    version: str
    split: str
    primary: str
    task: Task | None = None

    @classmethod
    def of(cls, kind: Kind, task: Task, split: str) -> "Origin":
        return cls(kind, task.name, task.definition.version, split, task.definition.primary, task)


@dataclass(frozen=True, eq=False, repr=False)
class Items(ABC, Generic[Gold, Value, Outcomes]):
    """Parallel lists, with an entry for each item. A kind says how a prediction is read, and how it is judged.

    A run's `values` are what `parse` gives, in the order of the items, with None where a prediction is missing.
    """

    origin: Origin
    ids: list[str]
    documents: Sequence[Document]  # the one that each item asks about
    gold: list[Gold] | None
    passed_over: frozenset[str] = field(default=frozenset(), kw_only=True)  # ids that are asked and have no gold

    can_abstain: ClassVar[bool] = False  # whether a run may give probabilities of no answer

    @abstractmethod
    def parse(self, prediction: Prediction, position: int) -> Value:
        """A prediction's value. Raises `Refused`."""

    @abstractmethod
    def outcomes(self, values: Sequence[Value | None]) -> Outcomes:
        """What the kind's metrics read."""

    @abstractmethod
    def verdicts(self, values: Sequence[Value | None], outcomes: Outcomes) -> list[Verdict]:
        """One for each item."""

    def notices(self, values: Sequence[Value | None]) -> list[str]:
        """What is valid in a run, but unlikely to be meant."""
        return []

    def may_answer(self, predictions: Sequence[Prediction]) -> bool:
        """Whether a run is for these items, where a gold file has several sets of them."""
        return True

    def shown_metrics(self) -> list[str]:
        """Those of the kind's metrics that a result has."""
        return list(self.origin.kind.metrics)

    def breakdown_metrics(self) -> Sequence[str]:
        return self.origin.kind.summary

    def breakdowns(self, outcomes: Outcomes) -> dict[str, Breakdown]:
        """The kind's own, which every result has."""
        return {}

    def site_breakdowns(self, outcomes: Outcomes, is_gold_hidden: bool) -> dict[str, Breakdown]:
        """Those that a board adds. While the gold is hidden, no item's gold may follow from them."""
        return {}

    def open_bins(self) -> tuple[str, list[str], Array] | None:
        """Bins that anyone can tell from the inputs: what they go by, their names, and each item's bin."""
        return None

    def confusion(self, outcomes: Outcomes) -> Confusion | None:
        return None

    def extras(
        self, values: Sequence[Value | None], outcomes: Outcomes, probabilities: Array | None
    ) -> dict[str, float | None]:
        """Figures that are no metrics, such as counts."""
        return {}

    def abstaining(self, outcomes: Outcomes, abstains: Array) -> Outcomes:
        """The outcomes, had the run given no answer on these items."""
        raise UsageError(f"{self.name} takes no threshold for no answer.")

    def signature(self) -> dict[str, str]:
        """What a score depends on, beside the gold."""
        return {}

    def gold_content(self) -> list[object]:
        """What the gold's digest is taken of."""
        return [self.gold]

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def version(self) -> str:
        return self.origin.version

    @property
    def split(self) -> str:
        return self.origin.split

    @property
    def primary(self) -> str:
        return self.origin.primary

    @property
    def task(self) -> Task | None:
        return self.origin.task

    @property
    def has_gold(self) -> bool:
        return self.gold is not None

    @cached_property
    def groups(self) -> list[str]:
        return [document.group or document.id for document in self.documents]

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    @cached_property
    def digest(self) -> str:
        """Of a MessagePack array of the parts, which are encoded one at a time to save memory."""
        parts = [self.ids, self.groups, *self.gold_content()]
        digest = sha256(bytes([0x90 + len(parts)]))
        for part in parts:
            digest.update(msgspec.msgpack.encode(part))
        return digest.hexdigest()


AnyItems = Items[Any, Any, Any]  # the three types are each kind's own business
