"""From documents with answers to a task."""

from collections.abc import Iterator

from evalkit.corpora.splits import Splits
from evalkit.corpora.user_files import Collection
from evalkit.errors import some, unknown
from evalkit.files.cells import key_of
from evalkit.kinds.authoring import Authoring, Flaw, Labelled, Request
from evalkit.kinds.qa.labels import answered_documents, attribute_names, is_in_place
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, Span, question_id


class QaAuthoring(Authoring):
    reads = ("questions", "many")

    def label(self, collection: Collection, request: Request) -> Labelled:
        """`questions` chooses the attributes. Without it, they are all that the documents answer."""
        questions = {key_of(attribute): question for attribute, question in (request.questions or {}).items()}
        documents = answered_documents(collection, {attribute: attribute for attribute in questions} or None)
        found = dict.fromkeys(attribute for document in documents for attribute in document.answers or ())
        if absent := [attribute for attribute in questions if attribute not in found]:
            raise unknown("attribute with gold", absent[0], found)
        if not questions:
            questions = {attribute: _question(collection, attribute) for attribute in found}
        if request.many is None:
            many = [attribute for attribute in questions if any(_has_several(d, attribute) for d in documents)]
        else:
            many = [key_of(attribute) for attribute in request.many]
        if absent := [attribute for attribute in many if attribute not in questions]:
            raise unknown("attribute", absent[0], questions)
        return Labelled(documents, {"primary": "f1", "normaliser": "historical", "many": many}, questions)

    def label_for(self, task: Task, collection: Collection) -> list[Document]:
        return answered_documents(collection, attribute_names(task))

    def asks(self, task: Task) -> str:
        return f"Find in each document: {', '.join(task.questions)}."

    def can_score(self, task: Task, document: Document) -> bool:
        return not task.questions.keys().isdisjoint(document.answers or ())

    def flaws(self, task: Task, splits: Splits) -> Iterator[Flaw]:
        for name, documents in splits.items():
            if wrong := [key for document in documents for key in _misplaced(document)]:
                yield Flaw(True, f"{len(wrong):,} spans of {name} do not match their text ({some(wrong)})")
            attributes = {attribute for document in documents for attribute in document.answers or ()}
            if strange := sorted(attributes - set(task.questions)):
                yield Flaw(True, f"{name} has answers to attributes that the task does not ask ({some(strange)})")
        if "train" in splits:
            answered = {name for d in splits["train"] for name, spans in (d.answers or {}).items() if spans}
            if absent := [attribute for attribute in task.questions if attribute not in answered]:
                yield Flaw(False, f"{len(absent):,} attributes are absent from train ({some(absent)})")

    def clues(self, task: Task, document: Document) -> list[str]:
        return [span.text for spans in (document.answers or {}).values() for span in spans]

    def tells(self, task: Task, hidden: Document, public: Document) -> bool:
        """That an attribute has no answer is gold too."""
        return not set(hidden.answers or ()).isdisjoint(public.answers or ())

    def legend(self, task: Task) -> tuple[list[str], list[list[str | int]]]:
        many = task.definition.many
        rows: list[list[str | int]] = [
            [attribute, "several" if attribute in many else "one", question]
            for attribute, question in task.questions.items()
        ]
        return ["attribute", "values", "question"], rows


def _question(collection: Collection, attribute: str) -> str:
    return collection.questions.get(attribute) or f"What is the {attribute.replace('_', ' ')}?"


def _has_several(document: Document, attribute: str) -> bool:
    """One value that stands twice in a text is not several."""
    spans = (document.answers or {}).get(attribute, ())
    return len(spans) > 1 and len({key_of(span.text) for span in spans}) > 1


def _misplaced(document: Document) -> Iterator[str]:
    for attribute, spans in (document.answers or {}).items():
        if not all(_matches(span, document.text) for span in spans):
            yield question_id(document.id, attribute)


def _matches(span: Span, text: str) -> bool:
    return span.text in text if span.start is None else is_in_place(span, text)
