"""From documents with answers to a task."""

from collections.abc import Iterator

from evalkit.corpora.splits import Splits
from evalkit.corpora.user_files import Collection
from evalkit.errors import some, unknown
from evalkit.files.tables import key_of
from evalkit.kinds.authoring import Authoring, Flaw, Labelled, Request
from evalkit.kinds.qa.labels import answered_documents, is_in_place
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document


class QaAuthoring(Authoring):
    def label(self, collection: Collection, request: Request) -> Labelled:
        """`questions` chooses the attributes. Without it, they are all that the documents answer."""
        questions = {key_of(attribute): question for attribute, question in (request.questions or {}).items()}
        documents = answered_documents(collection, {attribute: attribute for attribute in questions} or None)
        found = dict.fromkeys(attribute for document in documents for attribute in document.answers or ())
        if absent := [attribute for attribute in questions if attribute not in found]:
            raise unknown("attribute with gold", absent[0], found)
        if not questions:
            questions = {a: collection.questions.get(a) or f"What is the {a.replace('_', ' ')}?" for a in found}
        if request.many is None:
            many = [attribute for attribute in questions if any(_has_several(d, attribute) for d in documents)]
        else:
            many = [key_of(attribute) for attribute in request.many]
        if absent := [attribute for attribute in many if attribute not in questions]:
            raise unknown("attribute", absent[0], questions)
        return Labelled(documents, {"primary": "f1", "normaliser": "historical", "many": many}, questions)

    def asks(self, task: Task) -> str:
        return f"Find in each document: {', '.join(task.questions)}."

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

    def flaws(self, task: Task, splits: Splits) -> Iterator[Flaw]:
        answered = set()
        for name, documents in splits.items():
            answers = [(d, attribute, spans) for d in documents for attribute, spans in (d.answers or {}).items()]
            answered |= {attribute for _, attribute, spans in answers if spans and name == "train"}
            if wrong := [
                f"{d.id}:{a}"
                for d, a, spans in answers
                if not all(is_in_place(s, d.text) or (s.start is None and s.text in d.text) for s in spans)
            ]:
                yield Flaw(True, f"{len(wrong):,} spans of {name} do not match their text ({some(wrong)})")
            if strange := sorted({attribute for _, attribute, _ in answers} - set(task.questions)):
                yield Flaw(True, f"{name} has answers to attributes that the task does not ask ({some(strange)})")
        if absent := [attribute for attribute in task.questions if attribute not in answered and "train" in splits]:
            yield Flaw(False, f"{len(absent):,} attributes are absent from train ({some(absent)})")


def _has_several(document: Document, attribute: str) -> bool:
    """One value that stands twice in a text is not several."""
    spans = (document.answers or {}).get(attribute, ())
    return len({key_of(span.text) for span in spans}) > 1
