"""How a kind's documents are written in other tools' formats, and shown in a preview."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from evalkit.errors import UsageError
from evalkit.files.render import render
from evalkit.kinds.items import AnyItems
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, encode_documents
from evalkit.tasks.submission import Prediction

JsonObject = dict[str, object]


class Exports:
    """As it stands, it suits a kind whose gold is a document's `label`."""

    formats: Sequence[str] = ("jsonl", "tsv", "label-studio")

    def encode(self, task: Task, documents: Sequence[Document], format: str, model: str | None = None) -> bytes:
        """`model` names the run whose predictions the documents hold in place of gold."""
        if format not in self.formats:
            raise UsageError(f"{task.name} cannot be exported as {format}; use {' or '.join(self.formats)}.")
        if format == "label-studio":
            return self._label_studio(task, documents, model)
        if format == "jsonl":
            return encode_documents(documents)
        if not any(document.has_gold for document in documents):
            return render(["id", "text"], [[document.id, document.text] for document in documents], "tsv").encode()
        return self.gold_table(task, documents).encode()

    def gold_table(self, task: Task, documents: Sequence[Document]) -> str:
        return render(["id", "text", "label"], [[d.id, d.text, d.label] for d in documents], "tsv")

    def predicted(self, items: AnyItems, values: Sequence[object], given: Sequence[Prediction]) -> list[Document]:
        """The items' documents, which have no gold, with a run's predictions in its place."""
        by_id = {prediction.id: str(prediction.value) for prediction in given}
        return [msgspec.structs.replace(document, label=by_id.get(document.id)) for document in items.documents]

    def in_words(self, document: Document) -> str:
        """A document's gold, on one line."""
        return document.label or ""

    def tally(self, documents: Sequence[Document]) -> dict[str, int]:
        """What a preview draws as bars."""
        return dict(Counter(document.label for document in documents if document.label).most_common(20))

    def label_studio_controls(self, task: Task) -> str:
        """The tags of a project's labelling interface that `label_studio_results` fill."""
        return '<TextArea name="label" toName="text" editable="true" maxSubmissions="1"/>'

    def label_studio_results(self, document: Document) -> list[JsonObject]:
        return [typed_result("label", self.in_words(document))]

    def side_columns(self, task: Task, document: Document) -> dict[str, str]:
        """What must travel with a document through an annotation tool, to read back as it was."""
        return {} if document.group is None else {"group": document.group}

    def _label_studio(self, task: Task, documents: Sequence[Document], model: str | None) -> bytes:
        from evalkit.corpora.formats.label_studio import GOLD_VERSION

        version = GOLD_VERSION if model is None else f"run {model}"
        tasks = []
        for document in documents:
            one: JsonObject = {"data": {"id": document.id, "text": document.text} | self.side_columns(task, document)}
            if document.has_gold:
                one["predictions"] = [{"model_version": version, "result": self.label_studio_results(document)}]
            tasks.append(msgspec.json.encode(one))
        return b"[\n" + b",\n".join(tasks) + b"\n]\n"


def typed_result(name: str, words: str) -> JsonObject:
    """What Label Studio stores of a box to type in."""
    return {"from_name": name, "to_name": "text", "type": "textarea", "value": {"text": [words]}}
