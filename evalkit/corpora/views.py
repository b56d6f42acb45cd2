"""A part holds the gold of every task on its corpus. Each task sees its own."""

from collections.abc import Sequence

from msgspec.structs import replace

from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document


def seen_by(task: Task, documents: list[Document]) -> list[Document]:
    """The documents without the gold that only other tasks read."""
    own = (task.definition.gold, set(task.questions))
    if all((other.definition.gold, set(other.questions)) == own for other in task.siblings()):
        return documents
    return with_gold_of([task], documents)


def with_gold_of(tasks: Sequence[Task], documents: list[Document]) -> list[Document]:
    """The documents with the gold that some of these tasks read, and no other."""
    if not all(task.definition.gold for task in tasks):
        return documents
    fields = {field for task in tasks for field in task.definition.gold}
    attributes = {attribute for task in tasks for attribute in task.questions}
    seen = []
    for document in documents:
        if "years" not in fields and document.years:
            document = replace(document, year=None, earliest=None, latest=None)
        if "label" not in fields and document.label is not None:
            document = replace(document, label=None)
        if "answers" not in fields and document.answers is not None:
            document = replace(document, answers=None)
        if document.answers and not attributes.issuperset(document.answers):
            answers = {name: spans for name, spans in document.answers.items() if name in attributes}
            document = replace(document, answers=answers or None)
        seen.append(document)
    return seen
