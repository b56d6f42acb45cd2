"""What a kind of task is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from evalkit.errors import UsageError
from evalkit.files.source import Source
from evalkit.metrics.base import AnyMetric
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.submission import Submission

if TYPE_CHECKING:
    from evalkit.kinds.authoring import Authoring
    from evalkit.kinds.columns import AnyColumns
    from evalkit.kinds.exports import Exports
    from evalkit.kinds.figures import Figures
    from evalkit.kinds.items import AnyItems
    from evalkit.metrics.calibration import Calibration

Schema = dict[str, object]
FrameRow = dict[str, object]


class Kind(ABC):
    """A kind needs `items`, `labels` and `authoring`. The rest suits one whose gold is a document's `label`.

    The last four methods give the parts that a score does without, and import them only when they are asked for.
    """

    name: str
    metrics: Mapping[str, AnyMetric]
    summary: Sequence[str]  # the metrics that stand beside the primary one in tables

    @abstractmethod
    def items(self, task: Task, split: str, documents: Sequence[Document]) -> "AnyItems":
        """What a run on these documents must answer."""

    @abstractmethod
    def labels(self, task: Task) -> Sequence[str]:
        """What the task's gold is counted by, in order: its classes, or its attributes."""

    def labels_of(self, task: Task, document: Document) -> Sequence[str]:
        """Those of the `labels` that a document has."""
        return [] if document.label is None else [document.label]

    def with_label(self, task: Task, document: Document, label: object) -> Document:
        """The document as gold for a value of the `label` column of `rows`."""
        if str(label) not in self.labels(task):
            raise UsageError(f"{label!r} is not a label of {task.name}.")
        return Document(document.id, document.text, label=str(label))

    def rows(self, task: Task, document: Document) -> list[FrameRow]:
        """A document's rows in `load_frame`, without the group and the metadata."""
        gold: FrameRow = {} if document.label is None else {"label": document.label}
        return [{"id": document.id, "text": document.text} | gold]

    def schema(self, task: Task) -> Schema:
        """The `properties` of a line of a run, and what else its JSON Schema says."""
        return {"properties": {"prediction": {"enum": list(self.labels(task))}}, "required": ["id", "prediction"]}

    def document_id(self, item_id: str) -> str:
        return item_id

    def gold_file(self, source: Source, encoding: str, as_run: Callable[[], Submission]) -> "list[AnyItems] | None":
        """The items of an official scorer's gold file; None where the file is not of this kind."""
        return None

    @abstractmethod
    def authoring(self) -> "Authoring":
        """How a user's documents become a task."""

    def exports(self) -> "Exports":
        """How a split is written in other tools' formats."""
        from evalkit.kinds.exports import Exports

        return Exports()

    def figures(self) -> "Figures":
        """What a board's site shows of such a task."""
        from evalkit.kinds.figures import Figures

        return Figures()

    def columns(self, model: object, task: Task, calibration: "Calibration | None" = None) -> "AnyColumns":
        """What a model adds to a user's table."""
        raise UsageError(f"Models of the kind {self.name} make runs only; use `evalkit baseline run`.")
