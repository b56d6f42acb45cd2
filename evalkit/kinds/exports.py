"""How a split is written in other tools' formats."""

from collections.abc import Sequence

from evalkit.errors import UsageError
from evalkit.files.render import render
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, encode_documents


class Exports:
    formats: Sequence[str] = ("jsonl", "tsv")

    def encode(self, task: Task, documents: Sequence[Document], format: str) -> bytes:
        if format not in self.formats:
            raise UsageError(f"{task.name} cannot be exported as {format}; use {' or '.join(self.formats)}.")
        if format == "jsonl":
            return encode_documents(documents)
        if not any(document.has_gold for document in documents):
            return render(["id", "text"], [[document.id, document.text] for document in documents], "tsv").encode()
        return self.gold_table(task, documents).encode()

    def gold_table(self, task: Task, documents: Sequence[Document]) -> str:
        return render(["id", "text", "label"], [[d.id, d.text, d.label] for d in documents], "tsv")
