"""What a model adds to a user's table, and to the page on which she checks it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

from evalkit.errors import UsageError
from evalkit.files.render import Cell
from evalkit.metrics.calibration import Calibration
from evalkit.tasks.document import Document

SEPARATOR = " | "

Finding = TypeVar("Finding")


class Earlier(NamedTuple):
    """A row of a table that comes round again: a model's cells by their plain names, and the parts that are checked."""

    cells: dict[str, str]
    checked: set[str]
    is_started: bool


class Kept(NamedTuple, Generic[Finding]):
    """A finding with the user's earlier work. `lost` has those of her values that it cannot hold."""

    finding: Finding
    checked: set[str]
    is_started: bool = False
    lost: Sequence[str] = ()


class ModelColumns(ABC, Generic[Finding]):
    """A model, bound to what it is asked. A `Finding` is all that it says of one text, in a form that JSON holds."""

    finding_type: type[Finding]
    script: str  # the template with the kind's part of the review page
    calibration: Calibration | None = None
    source_ids: Mapping[str, str] = MappingProxyType({})  # the user's own id of each training document, where known

    @abstractmethod
    def find(self, texts: Sequence[str]) -> list[Finding]:
        """What the model says of each text. None of them is empty."""

    @abstractmethod
    def doubt(self, finding: Finding) -> float:
        """How much a model would learn if this were checked. It orders documents, and has no unit."""

    @abstractmethod
    def with_checks(self, finding: Finding, text: str, earlier: Earlier) -> Kept[Finding]:
        """The finding with what was checked or changed in an earlier table."""

    @abstractmethod
    def parts(self) -> dict[str, list[str]]:
        """Each thing that is checked as one, with every column that a model may add for it."""

    @abstractmethod
    def cells(self, text: str, finding: Finding) -> dict[str, Cell]:
        """A document's cells, by their columns' names."""

    def names(self) -> list[str]:
        """The columns of this table, once all documents have been `noted`."""
        return [name for names in self.parts().values() for name in names]

    def note(self, text: str, finding: Finding) -> None:
        """See a document on its way into the table."""

    def long_names(self) -> list[str]:
        raise UsageError("This model gives one value for each document; leave out --long.")

    def long_cells(self, text: str, finding: Finding) -> list[dict[str, Cell]]:
        """A row for each value, with the columns of `long_names`."""
        raise NotImplementedError

    def calibrate(self, held_out: Sequence[Document]) -> Calibration | None:
        """A calibration on labelled documents that the model has not learnt from, if they are enough."""
        return None

    @abstractmethod
    def caveat(self) -> str:
        """What a reader must know to judge the model's figures."""

    def page_settings(self) -> dict[str, object]:
        """What the `script` needs to know."""
        return {}


AnyColumns = ModelColumns[Any]
