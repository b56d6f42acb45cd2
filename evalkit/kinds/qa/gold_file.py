"""Gold from SQuAD JSON, with no task defined."""

from collections import Counter
from pathlib import PurePath

import numpy as np

from evalkit.corpora.squad import squad_articles
from evalkit.errors import FileError, quoted
from evalkit.files.source import Source
from evalkit.kinds.base import Kind
from evalkit.kinds.items import Origin
from evalkit.kinds.qa.items import QaItems
from evalkit.tasks.document import Document


def squad_items(kind: Kind, source: Source, encoding: str) -> QaItems | None:
    """Each paragraph is a document, and a group of its own. None where the file is not SQuAD JSON."""
    articles = squad_articles(source, encoding)
    if articles is None:
        return None
    ids: list[str] = []
    documents: list[Document] = []
    gold: list[tuple[str, ...]] = []
    for number, paragraph in enumerate(paragraph for article in articles for paragraph in article.paragraphs):
        documents += [Document(str(number), paragraph.context)] * len(paragraph.qas)
        for question in paragraph.qas:
            ids.append(str(question.id))
            if question.answers:
                gold.append(tuple({answer.text: None for answer in question.answers}))
            elif question.answers is not None:
                gold.append(())
    if not ids or len(gold) < len(ids):
        raise FileError.at(source.name, None, 'this is not gold: it has no questions, or some lack their "answers"')
    if "" in ids:
        raise FileError.at(source.name, None, 'a question has no "id", by which a run could answer it')
    if repeated := _repeated(ids):
        raise FileError.at(source.name, None, f"the id {quoted(repeated)} stands twice; keep one")
    return QaItems(Origin(kind, PurePath(source.name).name, "file", "gold", "f1"), ids, documents, gold)


def _repeated(ids: list[str]) -> str | None:
    """Sorted hashes rule out repeats in an eighth of the memory of a set."""
    hashes = np.sort(np.fromiter(map(hash, ids), np.int64, len(ids)))
    if (hashes[1:] != hashes[:-1]).all():
        return None
    key, count = Counter(ids).most_common(1)[0]
    return key if count > 1 else None
