"""The kind of attribute QA."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from evalkit.errors import DataError, UsageError
from evalkit.files.source import Source
from evalkit.kinds.base import FrameRow, Kind, Schema
from evalkit.kinds.items import AnyItems, Origin
from evalkit.kinds.qa.items import QaItems
from evalkit.kinds.qa.metrics import QA_METRICS
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, question_id
from evalkit.tasks.submission import Submission

if TYPE_CHECKING:
    from evalkit.kinds.authoring import Authoring
    from evalkit.kinds.columns import AnyColumns
    from evalkit.kinds.exports import Exports
    from evalkit.kinds.figures import Figures
    from evalkit.metrics.calibration import Calibration


class Qa(Kind):
    name = "qa"
    metrics = QA_METRICS
    summary = ("f1", "exact", "HasAns_f1", "empty_f1")

    def items(self, task: Task, split: str, documents: Sequence[Document]) -> QaItems:
        """An item for each document and attribute. Where the split has gold, one without is asked and not scored."""
        has_gold = any(document.answers is not None for document in documents)
        ids, owners, attributes, gold, passed_over = [], [], [], [], []
        asked = task.questions
        if not asked:
            raise DataError(f"{task.name} needs its questions under `questions.{task.language}` in its definition.")
        for document in documents:
            answers = document.answers or {}
            for attribute in asked:
                if has_gold and attribute not in answers:
                    passed_over.append(question_id(document.id, attribute))
                    continue
                ids.append(question_id(document.id, attribute))
                owners.append(document)
                attributes.append(attribute)
                gold.append(tuple([span.text for span in answers.get(attribute, ())]))
        return QaItems(
            Origin.of(self, task, split),
            ids,
            owners,
            gold if has_gold else None,
            passed_over=frozenset(passed_over),
            attributes=attributes,
            many=frozenset(task.definition.many),
            normaliser=task.definition.normaliser,
            language=task.language,
        )

    def labels(self, task: Task) -> Sequence[str]:
        return list(task.questions)

    def labels_of(self, task: Task, document: Document) -> Sequence[str]:
        return [attribute for attribute, spans in (document.answers or {}).items() if spans]

    def with_label(self, task: Task, document: Document, label: object) -> Document:
        raise UsageError(f"{task.name} has answers, and no label for a text; score them with `evalkit.Scorer`.")

    def rows(self, task: Task, document: Document) -> list[FrameRow]:
        """A row for each question, with the columns of Hugging Face's `squad_v2`."""
        rows = []
        for attribute, question in task.questions.items():
            row: FrameRow = {
                "id": question_id(document.id, attribute),
                "title": document.id,
                "context": document.text,
                "question": question,
            }
            if document.answers is not None:
                if attribute not in document.answers:
                    continue
                spans = document.answers[attribute]
                starts = [document.text.find(span.text) if span.start is None else span.start for span in spans]
                row["answers"] = {"text": [span.text for span in spans], "answer_start": starts}
            rows.append(row | {"attribute": attribute})
        return rows

    def schema(self, task: Task) -> Schema:
        attributes = "|".join(map(re.escape, task.questions))
        return ANSWER_SCHEMA | {
            "properties": {"id": {"type": "string", "pattern": f"^.+:({attributes})$"}, **ANSWER_PROPERTIES}
        }

    def document_id(self, item_id: str) -> str:
        return item_id.rpartition(":")[0]

    def gold_file(self, source: Source, encoding: str, as_run: Callable[[], Submission]) -> list[AnyItems] | None:
        from evalkit.kinds.qa.gold_file import squad_items

        items = squad_items(self, source, encoding)
        return None if items is None else [items]

    def authoring(self) -> "Authoring":
        from evalkit.kinds.qa.authoring import QaAuthoring

        return QaAuthoring()

    def exports(self) -> "Exports":
        from evalkit.kinds.qa.exports import QaExports

        return QaExports()

    def figures(self) -> "Figures":
        from evalkit.kinds.qa.figures import QaFigures

        return QaFigures()

    def columns(self, model: object, task: Task, calibration: "Calibration | None" = None) -> "AnyColumns":
        from evalkit.kinds.qa.columns import QaColumns
        from evalkit.kinds.qa.extraction import Extracts

        if not isinstance(model, Extracts):
            return super().columns(model, task)
        return QaColumns(model, task, calibration)


_OFFSETS = {
    "type": ["integer", "array"],
    "minimum": 0,
    "items": {"type": "integer", "minimum": 0},
    "description": "In Unicode code points; `end` is exclusive. Lists give several values",
}
ANSWER_PROPERTIES: Schema = {
    "prediction": {"type": ["string", "array", "null"], "items": {"type": "string"}},
    "start": _OFFSETS,
    "end": _OFFSETS,
    "no_answer_probability": {"type": "number"},
}
ANSWER_SCHEMA: Schema = {"required": ["id"], "anyOf": [{"required": ["prediction"]}, {"required": ["start", "end"]}]}
