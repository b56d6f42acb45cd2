"""How a user's documents become a task of some kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evalkit.corpora.splits import Splits
from evalkit.corpora.user_files import Collection
from evalkit.tasks.definition import Task, TaskDefinition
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
    """A kind needs `label` and `asks`. The rest suits one whose gold is a document's `label`."""

    reads: tuple[str, ...] = ()  # the fields of `Request` that `label` reads; the options for the others are refused

    @abstractmethod
    def label(self, collection: Collection, request: Request) -> Labelled:
        """Read the gold from a user's columns. A document without gold is kept."""

    @abstractmethod
    def asks(self, task: Task) -> str:
        """What the task asks for, in a sentence for its card."""

    def label_for(self, task: Task, collection: Collection) -> list[Document]:
        """The gold of a user's documents, for a task that exists."""
        return self.label(collection, Request()).documents

    def widened(self, definition: TaskDefinition, labelled: Labelled) -> dict[str, object]:
        """The fields that a new version changes, so that its documents fit and every earlier label is still one."""
        found = [document.label for document in labelled.documents if document.label is not None]
        return {"labels": list(dict.fromkeys([*definition.labels, *found]))} if definition.labels else {}

    def sources(self, documents: list[Document]) -> list[Document]:
        """Ungrouped documents, with a group for those that seem to come from one source."""
        return documents

    def can_score(self, task: Task, document: Document) -> bool:
        """Whether a document has gold that a run can be scored against."""
        return document.label is not None

    def check_gold(self, task: Task, documents: Sequence[Document], source: str) -> None:
        """Refuse a definition that does not suit the gold of the task's documents."""
        return

    def flaws(self, task: Task, splits: Splits) -> Iterator[Flaw]:
        """What `task check` finds in the gold."""
        yield from ()

    def clues(self, task: Task, document: Document) -> list[str]:
        """The words that would tell a document's gold, if they stood in its id or in a column."""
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
