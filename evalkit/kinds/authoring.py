"""How a user's documents become a task of some kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evalkit.corpora.splits import Splits
from evalkit.corpora.user_files import Collection
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document


@dataclass(frozen=True, kw_only=True)
class Request:
    """What an organiser says about the labels of a new task."""

    step: int = 1
    periods: Mapping[str, tuple[int, int]] | None = None
    questions: Mapping[str, str] | None = None
    many: Sequence[str] | None = None


@dataclass(frozen=True)
class Labelled:
    """Documents with their gold, and the kind's fields of the task's definition, `primary` among them."""

    documents: list[Document]
    fields: dict[str, object]
    questions: dict[str, str] = field(default_factory=dict)


class Flaw(NamedTuple):
    """An error makes scores wrong or misleading; anything else is for the organiser to weigh."""

    is_error: bool
    message: str


class Authoring(ABC):
    @abstractmethod
    def label(self, collection: Collection, request: Request) -> Labelled:
        """Read the gold from a user's columns."""

    @abstractmethod
    def asks(self, task: Task) -> str:
        """What the task asks for, in a sentence for its card."""

    def scorable(self, task: Task, splits: Splits, source: str) -> Splits:
        """The splits without the documents that can teach, but cannot be scored."""
        return splits

    def flaws(self, task: Task, splits: Splits) -> Iterator[Flaw]:
        """What `task check` finds in the gold."""
        yield from ()

    def clues(self, task: Task, document: Document) -> list[str]:
        """The words that would tell a document's gold, if they stood in its id or in a column. None without gold."""
        return [] if document.label is None else [document.label]

    def rough_gold(self, task: Task, document: Document) -> str | None:
        """One of a few classes, by which the gate sees that an id or a column follows the gold."""
        return document.label

    def tells(self, task: Task, hidden: Document, public: Document) -> bool:
        """Whether the gold that another copy of the text is published with gives this task's away."""
        return hidden.label is not None and hidden.label == public.label

    def legend(self, task: Task) -> tuple[list[str], list[list[str | int]]]:
        """The header and rows of the table of labels or questions that `task show` prints."""
        return ["label"], [[label] for label in task.definition.labels]
