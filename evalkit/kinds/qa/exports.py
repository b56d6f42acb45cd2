"""Answers in other tools' formats."""

from collections.abc import Sequence

from evalkit.corpora.squad import encode_squad
from evalkit.files.render import render
from evalkit.kinds.exports import Exports
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document


class QaExports(Exports):
    formats = ("jsonl", "tsv", "squad")

    def encode(self, task: Task, documents: Sequence[Document], format: str) -> bytes:
        if format == "squad":
            return encode_squad(list(documents), task.questions)
        return super().encode(task, documents, format)

    def gold_table(self, task: Task, documents: Sequence[Document]) -> str:
        rows = [[d.id, d.text, *(_cell(d, name) for name in task.questions)] for d in documents]
        return render(["id", "text", *task.questions], rows, "tsv")


def _cell(document: Document, attribute: str) -> str:
    spans = (document.answers or {}).get(attribute)
    return "(no gold)" if spans is None else "; ".join(span.text for span in spans)
