"""The dating kind."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from evalkit.errors import DataError, UsageError
from evalkit.files.source import Source
from evalkit.kinds.base import FrameRow, Kind, Schema
from evalkit.kinds.dating.items import DatingItems
from evalkit.kinds.dating.metrics import DATING_METRICS
from evalkit.kinds.items import AnyItems, Origin
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.scale import YEAR_MARGIN
from evalkit.tasks.submission import Submission

if TYPE_CHECKING:
    from evalkit.kinds.authoring import Authoring
    from evalkit.kinds.columns import AnyColumns
    from evalkit.kinds.exports import Exports
    from evalkit.kinds.figures import Figures
    from evalkit.metrics.calibration import Calibration


class Dating(Kind):
    name = "dating"
    metrics = DATING_METRICS
    summary = ("macro_f1", "accuracy", "date_error", "within_5")

    def items(self, task: Task, split: str, documents: Sequence[Document]) -> DatingItems:
        """Where the split has gold, a document whose date is unknown, or fits no one label, is asked and not scored."""
        origin, scale = Origin.of(self, task, split), task.dating_scale
        dates = {years for document in documents if (years := document.years)}
        if not dates:
            return DatingItems(origin, [document.id for document in documents], documents, None, scale)
        fitting = {years for years in dates if scale.code_of_years(years) is not None}
        if not fitting:
            raise DataError(f"{task.name} cannot be scored on {split}: the years there fit no one label.")
        scored = [document for document in documents if document.years in fitting]
        gold = [years for document in scored if (years := document.years)]
        unscored = frozenset(document.id for document in documents if document.years not in fitting)
        return DatingItems(origin, [document.id for document in scored], scored, gold, scale, passed_over=unscored)

    def labels(self, task: Task) -> Sequence[str]:
        return task.dating_scale.labels

    def labels_of(self, task: Task, document: Document) -> Sequence[str]:
        """A date that fits no one label stands for itself."""
        if document.years is None:
            return []
        code = task.dating_scale.code_of_years(document.years)
        return ["-".join(map(str, document.years)) if code is None else str(task.dating_scale.label(code))]

    def with_label(self, task: Task, document: Document, label: object) -> Document:
        """A document keeps its exact date where that lies within the label."""
        scale = task.dating_scale
        if (code := scale.code(label)) is None:
            raise UsageError(f"{scale.refusal(label, task.name)}.")
        if document.years and scale.code_of_years(document.years) == code:
            return document
        earliest, latest = scale.span(code)
        return Document(document.id, document.text, earliest=earliest, latest=latest)

    def rows(self, task: Task, document: Document) -> list[FrameRow]:
        row: FrameRow = {"id": document.id, "text": document.text}
        if document.years is None:
            return [row]
        code = task.dating_scale.code_of_years(document.years)
        return [] if code is None else [row | {"label": task.dating_scale.label(code), "year": document.year}]

    def schema(self, task: Task) -> Schema:
        scale = task.dating_scale
        if not scale.is_years:
            return super().schema(task)
        years = {"type": "integer", "minimum": scale.first - YEAR_MARGIN, "maximum": scale.last + YEAR_MARGIN}
        return super().schema(task) | {"properties": {"prediction": years}}

    def gold_file(self, source: Source, encoding: str, as_run: Callable[[], Submission]) -> list[AnyItems]:
        from evalkit.kinds.dating.gold_file import table_items

        return list(table_items(self, source.name, as_run()))

    def authoring(self) -> "Authoring":
        from evalkit.kinds.dating.authoring import DatingAuthoring

        return DatingAuthoring()

    def exports(self) -> "Exports":
        from evalkit.kinds.dating.exports import DatingExports

        return DatingExports()

    def figures(self) -> "Figures":
        from evalkit.kinds.dating.figures import DatingFigures

        return DatingFigures()

    def columns(self, model: object, task: Task, calibration: "Calibration | None" = None) -> "AnyColumns":
        from evalkit.kinds.dating.columns import DatingColumns
        from evalkit.kinds.dating.evidence import GivesEvidence

        if not isinstance(model, GivesEvidence):
            raise UsageError("This model gives labels only; ordinal-dater gives a year, a range and the evidence.")
        return DatingColumns(model, task)
