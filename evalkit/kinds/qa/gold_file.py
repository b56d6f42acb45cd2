"""Gold from SQuAD JSON, with no task defined."""

from collections import Counter
from pathlib import PurePath

from evalkit.corpora.squad import read_squad
from evalkit.errors import FileError, quoted
from evalkit.files.source import Source
from evalkit.kinds.base import Kind
from evalkit.kinds.items import Origin
from evalkit.kinds.qa.items import QaItems
from evalkit.tasks.document import Document


def squad_items(kind: Kind, source: Source, encoding: str) -> QaItems | None:
    """Each paragraph is a document, and a group of its own. None where the file is not SQuAD JSON."""
    squad = read_squad(source, encoding)
    if squad is None:
        return None
    paragraphs = [paragraph for article in squad.data for paragraph in article.paragraphs]
    questions = [question for paragraph in paragraphs for question in paragraph.qas]
    gold = [tuple([answer.text for answer in q.answers]) for q in questions if q.answers is not None]
    if not questions or len(gold) < len(questions):
        raise FileError.at(source.name, None, 'this is not gold: it has no questions, or some lack their "answers"')
    documents: list[Document] = []
    for number, paragraph in enumerate(paragraphs):
        documents += [Document(str(number), paragraph.context)] * len(paragraph.qas)
    origin = Origin(kind, PurePath(source.name).name, "file", "gold", "f1")
    items = QaItems(origin, [str(question.id) for question in questions], documents, gold)
    if len(items.positions) < len(items.ids):
        repeated, _ = Counter(items.ids).most_common(1)[0]
        raise FileError.at(source.name, None, f"the id {quoted(repeated)} stands twice; keep one")
    return items
