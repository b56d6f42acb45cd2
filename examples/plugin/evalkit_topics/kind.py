"""The kind `topics`: each document has one class, from its column `label`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalkit.corpora.user_files import Collection
from evalkit.errors import FileError, quoted
from evalkit.kinds.authoring import Authoring, Labelled, Request
from evalkit.kinds.base import Kind
from evalkit.kinds.items import Items, Origin, Refused, Verdict
from evalkit.kinds.labels import group_of, with_text
from evalkit.metrics.base import Array, Metric, mean_of, ratio
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document
from evalkit.tasks.submission import Prediction


class TopicOutcomes(NamedTuple):
    """What the metrics read: the number of each document's gold class, and whether the run has it."""

    classes: int
    gold: Array
    is_right: Array


METRICS = {
    "accuracy": Metric[TopicOutcomes]("Share with the right class", lambda o: mean_of(o.is_right), ratio, (0, 1))
}


@dataclass(frozen=True, eq=False)
class TopicItems(Items[str, str, TopicOutcomes]):
    classes: Sequence[str]

    def parse(self, prediction: Prediction, position: int) -> str:
        if str(prediction.value) not in self.classes:
            raise Refused(f"{quoted(prediction.value)} is not a class of {self.name} ({', '.join(self.classes)})")
        return str(prediction.value)

    def outcomes(self, values: Sequence[str | None]) -> TopicOutcomes:
        gold = self.gold or []
        is_right = [value == label for value, label in zip(values, gold, strict=True)]
        return TopicOutcomes(len(self.classes), np.array(list(map(self.classes.index, gold))), np.array(is_right))

    def verdicts(self, values: Sequence[str | None], outcomes: TopicOutcomes) -> list[Verdict]:
        pairs = zip(self.gold or [], values, strict=True)
        return [Verdict(gold, value or "", gold != value, "wrong class" * (gold != value)) for gold, value in pairs]


class TopicAuthoring(Authoring):
    def label(self, collection: Collection, request: Request) -> Labelled:
        documents = []
        for source in with_text(collection):
            label = str(source.fields.get("label") or "").strip()
            documents.append(Document(source.id, source.text, group=group_of(source), label=label or None))
        classes = sorted({document.label for document in documents if document.label})
        if not classes:
            raise FileError.at(collection.name, None, 'no document has a class; give them in a column "label"')
        return Labelled(documents, {"labels": classes, "primary": "accuracy"})

    def asks(self, task: Task) -> str:
        return f"Give each document its class: {', '.join(task.definition.labels)}."


class Topics(Kind):
    name = "topics"
    metrics = METRICS
    summary = ("accuracy",)

    def items(self, task: Task, split: str, documents: Sequence[Document]) -> TopicItems:
        scored = [document for document in documents if document.label] or documents
        ids = [document.id for document in scored]
        gold = [document.label for document in scored if document.label] or None
        unlabelled = frozenset(document.id for document in documents).difference(ids)
        return TopicItems(Origin.of(self, task, split), ids, scored, gold, self.labels(task), passed_over=unlabelled)

    def labels(self, task: Task) -> Sequence[str]:
        return task.definition.labels

    def authoring(self) -> Authoring:
        return TopicAuthoring()


TOPICS = Topics()
